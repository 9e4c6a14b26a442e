// Which regexes occur in which regions of a text: the classes for scan.h.
//
//   kiln::scan::Session session(context, kiln::scan::Rules({"a+b", "key"}));
//   for (auto [region, pattern] : session.Scan({"aab", "a key"})) ...
#pragma once

#include <bit>

#include "kiln/context.hpp"
#include "kiln/scan.h"

namespace kiln::scan {

// A pattern that occurs in a region. Both fields are indexes.
struct Match {
  uint64_t region;
  uint64_t pattern;

  bool operator==(const Match&) const = default;
};

struct BadPattern {
  uint64_t pattern;
  uint64_t column;  // The column counts bytes from 1.
  std::string reason;
};

// Rules throws this for patterns that it does not accept.
class RefusedPatterns : public Failure {
 public:
  RefusedPatterns(const Failure& failure, std::vector<BadPattern> all)
      : Failure(failure), refusals(std::move(all)) {}

  std::vector<BadPattern> refusals;
};

struct RuleOptions {
  bool utf8 = false;          // Patterns and text are characters, as in Go, and not bytes.
  bool skip_refused = false;  // A refused pattern then never matches, and nothing is thrown.
  const char* cache_dir = nullptr;
};

// Compiled patterns, which belong to no device.
class Rules {
 public:
  explicit Rules(std::span<const std::string_view> patterns, const RuleOptions& options = {}) {
    std::vector<const char*> texts;
    std::vector<uint64_t> sizes;
    for (const std::string_view pattern : patterns) {
      texts.push_back(pattern.empty() ? "" : pattern.data());
      sizes.push_back(pattern.size());
    }
    auto given = Sized<kiln_scan_patterns>();
    given.texts = texts.data();
    given.sizes = sizes.data();
    given.count = texts.size();
    given.refused = [](void* list, uint64_t pattern, uint64_t column, const char* reason) noexcept {
      static_cast<std::vector<BadPattern>*>(list)->push_back(
          {.pattern = pattern, .column = column, .reason = reason});
    };
    given.user_data = &skipped_;
    given.flags =
        (options.utf8 ? KILN_SCAN_UTF8 : 0) | (options.skip_refused ? KILN_SCAN_SKIP_REFUSED : 0);
    given.cache_dir = options.cache_dir;
    try {
      handle_ = kiln::detail::Create<UniqueScanRules>(kiln_scan_compile, &given);
    } catch (const Failure& failure) {
      if (skipped_.empty()) throw;
      throw RefusedPatterns(failure, std::move(skipped_));
    }
  }
  explicit Rules(std::initializer_list<std::string_view> patterns, const RuleOptions& options = {})
      : Rules(std::span(patterns.begin(), patterns.size()), options) {}
  explicit Rules(const std::vector<std::string>& patterns, const RuleOptions& options = {})
      : Rules(std::vector<std::string_view>(patterns.begin(), patterns.end()), options) {}

  [[nodiscard]] const std::vector<BadPattern>& skipped() const { return skipped_; }
  // Returns the number of words in a region's row of the C API's bitmap.
  [[nodiscard]] uint64_t row_words() const { return kiln_scan_row_words(get()); }
  [[nodiscard]] kiln_scan_rules* get() const { return handle_.get(); }

 private:
  std::shared_ptr<kiln_scan_rules> handle_;
  std::vector<BadPattern> skipped_;
};

namespace detail {

inline std::vector<Match> MatchesIn(std::span<const uint32_t> bitmap, uint64_t row_words) {
  std::vector<Match> matches;
  for (size_t word = 0; word < bitmap.size(); ++word) {
    for (uint32_t bits = bitmap[word]; bits != 0; bits &= bits - 1) {
      const auto bit = static_cast<uint64_t>(std::countr_zero(bits));
      matches.push_back({.region = word / row_words, .pattern = (32 * (word % row_words)) + bit});
    }
  }
  return matches;
}

}  // namespace detail

// Rules that are resident on a provider. Matches come in order of region, and then of pattern.
class Session {
 public:
  Session(Context context, Rules rules)
      : context_(std::move(context)),
        rules_(std::move(rules)),
        handle_(kiln::detail::Create<UniqueScanSession>(kiln_scan_session_create, context_.get(),
                                                        rules_.get())) {}

  // A region runs from its start to the next one's.
  [[nodiscard]] std::vector<Match> Scan(std::string_view haystack,
                                        std::span<const uint64_t> region_starts) const {
    auto batch = Sized<kiln_scan_batch>();
    batch.haystack = haystack.data();
    batch.haystack_size = haystack.size();
    return Run(batch, region_starts);
  }

  // Scans text that is on the device already.
  template <typename Byte>
    requires(sizeof(Byte) == 1)
  [[nodiscard]] std::vector<Match> Scan(const Buffer<Byte>& haystack,
                                        std::span<const uint64_t> region_starts) const {
    auto batch = Sized<kiln_scan_batch>();
    batch.haystack_buffer = haystack.get();
    batch.haystack_size = haystack.size();
    return Run(batch, region_starts);
  }

  // Each text is a region. They are first copied together.
  template <typename Texts = std::initializer_list<std::string_view>>
  [[nodiscard]] std::vector<Match> Scan(const Texts& texts) const {
    std::string haystack;
    std::vector<uint64_t> starts;
    for (const std::string_view text : texts) {
      starts.push_back(haystack.size());
      haystack += text;
    }
    return Scan(haystack, starts);
  }

  // Returns the provider of the latest scan of host memory.
  [[nodiscard]] uint32_t provider() const {
    uint32_t id = 0;
    Check(kiln_scan_session_get_provider(get(), &id));
    return id;
  }
  [[nodiscard]] const Context& context() const { return context_; }
  [[nodiscard]] const Rules& rules() const { return rules_; }
  [[nodiscard]] kiln_scan_session* get() const { return handle_.get(); }

 private:
  [[nodiscard]] std::vector<Match> Run(kiln_scan_batch batch,
                                       std::span<const uint64_t> region_starts) const {
    std::vector<uint32_t> bitmap(region_starts.size() * rules_.row_words());
    batch.region_starts = region_starts.data();
    batch.region_count = region_starts.size();
    batch.presence = bitmap.data();
    batch.presence_words = bitmap.size();
    Check(kiln_scan_run(get(), &batch, nullptr));
    return detail::MatchesIn(bitmap, rules_.row_words());
  }

  Context context_;  // Holding the context keeps its log callback alive.
  Rules rules_;
  std::shared_ptr<kiln_scan_session> handle_;
};

// One region of any length, in pieces. A failed call leaves it as it was.
class Stream {
 public:
  explicit Stream(Session session)
      : session_(std::move(session)),
        handle_(kiln::detail::Create<UniqueScanStream>(kiln_scan_stream_create, session_.get())) {}

  void Write(std::string_view piece) {
    Check(kiln_scan_stream_write(get(), piece.data(), piece.size()));
  }

  // Returns the matches, all in region 0. The stream is then ready for another region.
  std::vector<Match> Finish() {
    std::vector<uint32_t> row(session_.rules().row_words());
    Check(kiln_scan_stream_finish(get(), row.data(), row.size()));
    return detail::MatchesIn(row, row.size());
  }

  // Goes on in another session of the same rules, as after a device's failure.
  void MoveTo(const Session& session) {
    Check(kiln_scan_stream_move(get(), session.get()));
    session_ = session;
  }

  [[nodiscard]] kiln_scan_stream* get() const { return handle_.get(); }

 private:
  Session session_;
  UniqueScanStream handle_;
};

}  // namespace kiln::scan
