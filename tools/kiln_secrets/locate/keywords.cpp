#include "kiln_secrets/locate/keywords.hpp"

#include <re2/set.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/sizes.hpp"

namespace kiln::impl::tools::secrets {

struct KeywordFilter::Compiled {
  static RE2::Options Options() {
    RE2::Options options;
    options.set_max_mem(256 * kMiB);
    return options;
  }

  RE2::Set set{Options(), RE2::UNANCHORED};
};

KeywordFilter::KeywordFilter(const Config& config) : compiled_(std::make_unique<Compiled>()) {
  for (const auto& [id, rule] : config.rules) {
    if (rule.keywords.empty()) continue;
    compiled_->set.Add(Regex::AnyWord(rule.keywords).pattern(), nullptr);
    owners_.push_back(&rule);
    // The capital or small form of a letter may take three times as many bytes.
    for (const std::string& word : rule.keywords) {
      most_keyword_bytes_ = std::max(most_keyword_bytes_, 3 * word.size());
    }
  }
  if (!compiled_->set.Compile())
    Fail(KILN_ERROR_INVALID_ARGUMENT, "the config has too many keywords");
}

KeywordFilter::~KeywordFilter() = default;

void KeywordFilter::Narrow(std::vector<const Rule*>& rules, const Text& text) const {
  std::set<const Rule*> with_keyword;
  std::vector<char> buffer;
  std::vector<int> found;
  for (uint64_t at = 0; at < text.size() && !owners_.empty(); at += kMiB) {
    const std::string_view piece =
        text.Read({.start = at, .end = at + kMiB + most_keyword_bytes_}, buffer);
    RE2::Set::ErrorInfo error{};
    compiled_->set.Match({std::to_address(piece.begin()), piece.size()}, &found, &error);
    if (error.kind != RE2::Set::kNoError)
      Fail(KILN_ERROR_OUT_OF_MEMORY, "RE2 cannot look for the keywords");
    for (const int pattern : found) with_keyword.insert(owners_[pattern]);
  }
  std::erase_if(rules, [&](const Rule* rule) {
    return !rule->keywords.empty() && !with_keyword.contains(rule);
  });
}

}  // namespace kiln::impl::tools::secrets
