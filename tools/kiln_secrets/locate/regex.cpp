#include "kiln_secrets/locate/regex.hpp"

#include <re2/re2.h>
#include <re2/set.h>

#include <functional>
#include <mutex>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "core/text.hpp"
#include "kiln_secrets/locate/repaired.hpp"
#include "kiln_secrets/locate/rewrite.hpp"

namespace kiln::impl::tools::secrets {
namespace {

RE2::Options Re2Options() {
  RE2::Options options;
  options.set_log_errors(false);
  // This bounds RE2's caches. With less, gitleaks' generic rule keeps emptying them.
  options.set_max_mem(64 * kMiB);
  return options;
}

std::unique_ptr<RE2> CompileWithRe2(const std::string& pattern, bool prefers_longest) {
  RE2::Options options = Re2Options();
  options.set_longest_match(prefers_longest);
  auto compiled = std::make_unique<RE2>(pattern, options);
  if (!compiled->ok()) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "RE2 cannot use the regex {}: {}", Quote(pattern),
         Printable(compiled->error()));
  }
  return compiled;
}

re2::StringPiece AsPiece(std::string_view text) {
  // With a null text, RE2 could not tell an empty group from an absent one.
  return {text.empty() ? "" : std::to_address(text.begin()), text.size()};
}

Span SpanOf(re2::StringPiece part, re2::StringPiece text) {
  if (part.data() == nullptr) return {};
  const auto start = static_cast<uint64_t>(part.data() - text.data());
  return {.start = start, .end = start + part.size()};
}

std::optional<Span> FirstMatch(const RE2& regex, re2::StringPiece text, size_t start) {
  re2::StringPiece match;
  if (!regex.Match(text, start, text.size(), RE2::UNANCHORED, &match, 1)) return std::nullopt;
  return SpanOf(match, text);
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

// A quicker regex that tells how far to skip.
struct Scout {
  std::unique_ptr<RE2> core{};  // This is null if the regex has no quicker form.
  size_t most_lead_bytes = 0;
};

}  // namespace

struct Regex::Forms {
  std::string pattern;
  // Each Ending has its own compiled regex.
  std::array<Lazy<std::unique_ptr<RE2>>, 2> compiled;
  std::array<Lazy<Scout>, 2> scouts;

  static std::unique_ptr<RE2> Compile(const std::string& whole, Ending ending) {
    if (ending == Ending::kWhole) return CompileWithRe2(whole, false);
    return CompileWithRe2(OpenEnded(whole), HasEmptyLoop(whole));
  }

  const RE2& Compiled(Ending ending = Ending::kWhole) {
    return *compiled.at(static_cast<size_t>(ending)).Get([&] { return Compile(pattern, ending); });
  }

  const Scout& ScoutFor(Ending ending) {
    return scouts.at(static_cast<size_t>(ending)).Get([&] {
      const std::optional<Core> core = WithoutLead(pattern);
      if (!core) return Scout{};
      return Scout{.core = Compile(core->pattern, ending),
                   .most_lead_bytes = core->most_lead_bytes};
    });
  }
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

bool Regex::IsFoundIn(std::string_view bytes) const {
  return RE2::PartialMatch(AsPiece(Repaired(bytes).text()), forms_->Compiled());
}

std::vector<Span> Regex::GroupsIn(std::string_view bytes) const {
  std::vector<re2::StringPiece> parts(1 + GroupCount());
  if (parts.size() == 1) return {};
  Repaired repaired(bytes);
  const re2::StringPiece text = AsPiece(repaired.text());
  if (!forms_->Compiled().Match(text, 0, text.size(), RE2::UNANCHORED, parts.data(),
                                static_cast<int>(parts.size()))) {
    return {};
  }
  std::vector<Span> groups;
  for (const re2::StringPiece part : std::span(parts).subspan(1)) {
    const auto [start, end] = SpanOf(part, text);
    groups.push_back({.start = repaired.ToOriginal(start), .end = repaired.ToOriginal(end)});
  }
  return groups;
}

std::optional<Span> Regex::Find(std::string_view text, size_t start, Ending ending) const {
  if (const Scout& scout = forms_->ScoutFor(ending); scout.core) {
    const std::optional<Span> core = FirstMatch(*scout.core, AsPiece(text), start);
    if (!core) return std::nullopt;
    if (core->start > start + scout.most_lead_bytes) start = core->start - scout.most_lead_bytes;
  }
  const RE2& compiled = forms_->Compiled(ending);
  const std::optional<Span> found = FirstMatch(compiled, AsPiece(text), start);
  // The longest match shows only that every attempt has ended, and not which of them is preferred.
  if (compiled.options().longest_match() && found && found->end < text.size()) {
    return FirstMatch(forms_->Compiled(), AsPiece(text), found->start);
  }
  return found;
}

}  // namespace kiln::impl::tools::secrets
