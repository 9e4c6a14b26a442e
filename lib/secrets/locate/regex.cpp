#include "secrets/locate/regex.hpp"

#include <re2/re2.h>
#include <re2/set.h>

#include <functional>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "core/text.hpp"
#include "secrets/locate/repaired.hpp"

namespace kiln::impl::secrets {
namespace {

RE2::Options Re2Options() {
  RE2::Options options;
  options.set_log_errors(false);
  // With less, a long list of stop words would not compile.
  options.set_max_mem(64 * kMiB);
  return options;
}

// Removes the names of groups, which Go and RE2 restrict in different ways, and \Q, which may be
// left open.
std::string Normalised(const std::string& pattern) {
  static const RE2 kToken(R"((?s)\\Q(.*?)(?:\\E|\z)|(\()\?P?<\w+>)"
                          R"(|(\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*\]|\\.|[^\\\[(]+|.))",
                          RE2::Latin1);
  if (pattern.find('<') == std::string::npos && pattern.find("\\Q") == std::string::npos)
    return pattern;
  std::string normal, quoted, bracket, other;
  for (re2::StringPiece rest = pattern; RE2::Consume(&rest, kToken, &quoted, &bracket, &other);) {
    normal += RE2::QuoteMeta(quoted);
    normal += bracket;
    normal += other;
  }
  return normal;
}

std::unique_ptr<RE2> CompileWithRe2(const std::string& pattern) {
  auto compiled = std::make_unique<RE2>(pattern, Re2Options());
  if (!compiled->ok()) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "RE2 cannot use the regex {}: {}", Quote(pattern),
         Printable(compiled->error()));
  }
  return compiled;
}

struct OnHost {
  scan::Session session;
  bool is_filtered;
};

OnHost CompileWithKiln(const std::string& pattern) {
  const auto compile = [&](bool is_filtered) -> OnHost {
    const scan::Rules rules({pattern}, {.utf8 = true, .cache_dir = "", .unfiltered = !is_filtered});
    return {.session = {Context::OnHost(), rules}, .is_filtered = is_filtered};
  };
  try {
    return compile(true);
  } catch (const scan::RefusedPatterns&) {
    return compile(false);
  }
}

// A value that is made once, by the first thread that needs it.
template <typename Value>
class Lazy {
 public:
  const Value& Get(const std::function<Value()>& make) {
    const std::scoped_lock lock(mutex_);
    if (!value_) value_ = make();
    return *value_;
  }

 private:
  std::mutex mutex_;
  std::optional<Value> value_;
};

// Finding groups is slow, and logs and histories repeat their matches.
class RecentGroups {
 public:
  std::vector<Span> Of(std::string_view match, const std::function<std::vector<Span>()>& find) {
    constexpr size_t kLongestMatch = 512;
    constexpr size_t kMostMatches = 4096;
    if (match.size() > kLongestMatch) return find();
    std::string key(match);
    std::unique_lock lock(mutex_);
    if (const auto known = groups_.find(key); known != groups_.end()) return known->second;
    lock.unlock();
    std::vector<Span> groups = find();
    lock.lock();
    if (groups_.size() == kMostMatches) groups_.clear();
    groups_.emplace(std::move(key), groups);
    return groups;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::vector<Span>> groups_;
};

std::vector<Span> GroupsOf(const std::vector<scan::Span>& parts) {
  if (parts.front().start == KILN_SCAN_NOWHERE) return {};
  std::vector<Span> groups;
  for (const scan::Span& part : std::span(parts).subspan(1)) {
    groups.push_back(part.start == KILN_SCAN_NOWHERE ? Span{}
                                                     : Span{.start = part.start, .end = part.end});
  }
  return groups;
}

}  // namespace

struct Regex::Forms {
  const RE2& Compiled() {
    return *of_re2.Get([&] { return CompileWithRe2(pattern); });
  }
  const OnHost& Hosted() {
    return of_kiln.Get([&] { return CompileWithKiln(pattern); });
  }

  std::string pattern;
  Lazy<std::unique_ptr<RE2>> of_re2;
  Lazy<OnHost> of_kiln;
  RecentGroups recent;
};

Regex::Regex(std::string pattern) : forms_(std::make_shared<Forms>()) {
  forms_->pattern = std::move(pattern);
}

Regex Regex::Parse(const std::string& pattern) {
  Regex regex(Normalised(pattern));
  // A set parses what is added to it, and compiles nothing yet.
  std::string error;
  if (RE2::Set(Re2Options(), RE2::UNANCHORED).Add(regex.pattern(), &error) < 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{}", Quote(error));
  }
  return regex;
}

Regex Regex::AnyOf(std::span<const Regex> choices) {
  std::string pattern;
  for (const Regex& choice : choices) {
    pattern += fmt::format("{}(?:{})", pattern.empty() ? "" : "|", choice.pattern());
  }
  return Regex(pattern);
}

Regex Regex::AnyWord(std::span<const std::string> words) {
  if (words.empty()) return Regex(R"([^\s\S])");
  std::string pattern;
  for (const std::string& word : words) {
    pattern += (pattern.empty() ? "(?i)" : "|") + RE2::QuoteMeta(word);
  }
  return Regex(pattern);
}

const std::string& Regex::pattern() const { return forms_->pattern; }

size_t Regex::GroupCount() const { return forms_->Compiled().NumberOfCapturingGroups(); }

std::set<std::string> Regex::LiteralWords() const {
  std::set<std::string> words;
  std::string word;
  const std::string text = Lower(pattern()) + " ";
  for (size_t at = 0; at < text.size(); ++at) {
    if (IsLetterOrDigit(text[at])) {
      word += text[at];
      continue;
    }
    if (!word.empty()) words.insert(std::exchange(word, {}));
    // Escapes, classes, counts and flags have letters that are no words.
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == '[' || text[at] == '{') {
      at = std::min(text.find(text[at] == '[' ? ']' : '}', at), text.size());
    } else if (text.substr(at, 2) == "(?") {
      at = text.find_first_of(":)", at);
    }
  }
  return words;
}

bool Regex::IsFoundIn(std::string_view bytes) const {
  const Repaired repaired(bytes);
  return RE2::PartialMatch({std::to_address(repaired.text().begin()), repaired.text().size()},
                           forms_->Compiled());
}

std::vector<Span> Regex::GroupsIn(std::string_view bytes) const {
  return forms_->recent.Of(bytes, [&] { return GroupsOf(session().Groups(0, bytes)); });
}

const scan::Session& Regex::session() const { return forms_->Hosted().session; }

bool Regex::is_filtered() const { return forms_->Hosted().is_filtered; }

}  // namespace kiln::impl::secrets
