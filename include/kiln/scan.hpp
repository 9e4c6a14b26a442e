// Which regexes occur in which regions of a text, and where: the classes for scan.h.
//
//   kiln::scan::Session session(context, kiln::scan::Rules({"a+b", "key"}));
//   for (auto [region, pattern] : session.Scan({"aab", "a key"})) ...
#pragma once

#include <bit>
#include <exception>

#include "kiln/context.hpp"
#include "kiln/scan.h"

namespace kiln::scan {

// A pattern that occurs in a region. Both fields are indexes.
struct Match {
  uint64_t region;
  uint64_t pattern;

  bool operator==(const Match&) const = default;
};

// A match, with its `region`, `pattern`, `start` and `end`.
using Span = kiln_scan_span;

// A text to put in place of every match, or one for each pattern.
class Replacements {
 public:
  Replacements(const char* text) : texts_{text} {}
  Replacements(std::string_view text) : texts_{std::string(text)} {}
  Replacements(std::string text) : texts_{std::move(text)} {}
  Replacements(std::initializer_list<std::string> texts) : texts_(texts) {}
  Replacements(std::vector<std::string> texts) : texts_(std::move(texts)) {}

  [[nodiscard]] const std::vector<std::string>& texts() const { return texts_; }

 private:
  std::vector<std::string> texts_;
};

// Regions that lie one after another. Each runs from its start to the next one's.
struct Regions {
  template <typename Texts = std::initializer_list<std::string_view>>
  static Regions Of(const Texts& texts) {
    Regions regions;
    for (const std::string_view text : texts) {
      regions.starts.push_back(regions.haystack.size());
      regions.haystack += text;
    }
    return regions;
  }

  [[nodiscard]] size_t size() const { return starts.size(); }
  std::string_view operator[](size_t region) const {
    const size_t end = region + 1 < size() ? starts[region + 1] : haystack.size();
    return std::string_view(haystack).substr(starts[region], end - starts[region]);
  }

  std::string haystack;
  std::vector<uint64_t> starts;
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
  bool unfiltered = false;  // See KILN_SCAN_UNFILTERED.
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

// Texts as the C API takes them.
class TextList {
 public:
  template <typename Texts>
  explicit TextList(const Texts& texts) {
    for (const std::string_view text : texts) {
      pointers_.push_back(text.empty() ? "" : text.data());
      sizes_.push_back(text.size());
    }
  }

  template <typename Struct>
  [[nodiscard]] Struct In() const {
    auto given = Sized<Struct>();
    given.texts = pointers_.data();
    given.sizes = sizes_.data();
    given.count = sizes_.size();
    return given;
  }

 private:
  std::vector<const char*> pointers_;
  std::vector<uint64_t> sizes_;
};

// Gives a callback's parts to a function, and keeps its exceptions out of the library.
template <typename Item>
struct Receiver {
  static int32_t Call(void* self, const Item* items, uint64_t count) noexcept {
    auto& receiver = *static_cast<Receiver*>(self);
    try {
      receiver.receive({items, count});
      return 0;
    } catch (...) {
      receiver.thrown = std::current_exception();
      return 1;
    }
  }

  void Rethrow() {
    if (thrown) std::rethrow_exception(std::exchange(thrown, nullptr));
  }

  std::function<void(std::span<const Item>)> receive;
  std::exception_ptr thrown{};
};

// Returns all that `call` reports to the callback and the pointer that it is given.
template <typename Item, typename List = std::vector<Item>>
List Collect(const auto& call, List list = {}) {
  Receiver<Item> receiver{[&](std::span<const Item> part) {
    list.insert(list.end(), part.data(), part.data() + part.size());
  }};
  const kiln_status status = call(Receiver<Item>::Call, &receiver);
  receiver.Rethrow();
  Check(status);
  return list;
}

inline kiln_scan_batch BatchOf(std::string_view haystack, std::span<const uint64_t> region_starts) {
  auto batch = Sized<kiln_scan_batch>();
  batch.haystack = haystack.data();
  batch.haystack_size = haystack.size();
  batch.region_starts = region_starts.data();
  batch.region_count = region_starts.size();
  return batch;
}

template <typename Byte>
  requires(sizeof(Byte) == 1)
kiln_scan_batch BatchOf(const Buffer<Byte>& haystack, std::span<const uint64_t> region_starts) {
  kiln_scan_batch batch = BatchOf(std::string_view(), region_starts);
  batch.haystack_buffer = haystack.get();
  batch.haystack_size = haystack.size();
  return batch;
}

// `call` takes the replacement and the place for the new starts.
inline Regions Replaced(const kiln_scan_batch& batch, const Replacements& with, const auto& call) {
  const TextList texts(with.texts());
  std::vector<uint64_t> starts;
  starts.reserve(batch.region_count + 1);  // Many callers will append the end.
  starts.resize(batch.region_count);
  std::string room;
  room.reserve(batch.haystack_size + (batch.haystack_size / 8));
  std::string haystack = Collect<char>(
      [&](kiln_scan_text_callback write, void* receiver) {
        auto replacement = texts.In<kiln_scan_replacement>();
        replacement.write = write;
        replacement.user_data = receiver;
        return call(&replacement, starts.data());
      },
      std::move(room));
  return {std::move(haystack), std::move(starts)};
}

}  // namespace detail

// Compiled patterns, which belong to no device.
class Rules {
 public:
  explicit Rules(std::span<const std::string_view> patterns, const RuleOptions& options = {}) {
    const detail::TextList texts(patterns);
    auto given = texts.In<kiln_scan_patterns>();
    given.refused = [](void* list, uint64_t pattern, uint64_t column, const char* reason) noexcept {
      static_cast<std::vector<BadPattern>*>(list)->push_back(
          {.pattern = pattern, .column = column, .reason = reason});
    };
    given.user_data = &skipped_;
    given.flags = (options.utf8 ? KILN_SCAN_UTF8 : 0) |
                  (options.skip_refused ? KILN_SCAN_SKIP_REFUSED : 0) |
                  (options.unfiltered ? KILN_SCAN_UNFILTERED : 0);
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

// Rules that are resident on a provider. Matches come in order of region, and then of pattern.
class Session {
 public:
  Session(Context context, Rules rules)
      : context_(std::move(context)),
        rules_(std::move(rules)),
        handle_(kiln::detail::Create<UniqueScanSession>(kiln_scan_session_create, context_.get(),
                                                        rules_.get())) {}

  // These take a haystack and the offsets where its regions start. It is a std::string_view, or a
  // Buffer of bytes, which are on the device already.
  template <typename Haystack = std::string_view>
  [[nodiscard]] std::vector<Match> Scan(const Haystack& haystack,
                                        std::span<const uint64_t> region_starts) const {
    const kiln_scan_batch batch = detail::BatchOf(haystack, region_starts);
    std::vector<Match> matches;
    for (const auto [region, pattern] :
         detail::Collect<kiln_scan_pair>(std::bind_front(kiln_scan_list, get(), &batch))) {
      matches.push_back({.region = region, .pattern = pattern});
    }
    return matches;
  }

  // Returns every match, in order of region and then of start.
  template <typename Haystack = std::string_view>
  [[nodiscard]] std::vector<Span> Find(const Haystack& haystack,
                                       std::span<const uint64_t> region_starts) const {
    const kiln_scan_batch batch = detail::BatchOf(haystack, region_starts);
    return detail::Collect<Span>(std::bind_front(kiln_scan_find, get(), &batch));
  }

  // Matches that overlap are replaced as one, by the text of the first.
  template <typename Haystack = std::string_view>
  [[nodiscard]] Regions Replace(const Haystack& haystack, std::span<const uint64_t> region_starts,
                                const Replacements& with) const {
    const kiln_scan_batch batch = detail::BatchOf(haystack, region_starts);
    return detail::Replaced(batch, with, std::bind_front(kiln_scan_replace, get(), &batch));
  }

  // In these, each text is a region. They are first copied together.
  template <typename Texts = std::initializer_list<std::string_view>>
  [[nodiscard]] std::vector<Match> Scan(const Texts& texts) const {
    const Regions regions = Regions::Of(texts);
    return Scan(regions.haystack, regions.starts);
  }
  template <typename Texts = std::initializer_list<std::string_view>>
  [[nodiscard]] std::vector<Span> Find(const Texts& texts) const {
    const Regions regions = Regions::Of(texts);
    return Find(regions.haystack, regions.starts);
  }
  template <typename Texts = std::initializer_list<std::string_view>>
  [[nodiscard]] Regions Replace(const Texts& texts, const Replacements& with) const {
    const Regions regions = Regions::Of(texts);
    return Replace(regions.haystack, regions.starts, with);
  }

  // Returns a pattern's first match from `start` on, and then its groups: see kiln_scan_groups.
  [[nodiscard]] std::vector<Span> Groups(uint64_t pattern, std::string_view text,
                                         uint64_t start = 0) const {
    const void* const bytes = std::to_address(text.begin());
    return detail::Collect<Span>(
        std::bind_front(kiln_scan_groups, get(), pattern, bytes, text.size(), start));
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
  Context context_;  // Holding the context keeps its log callback alive.
  Rules rules_;
  std::shared_ptr<kiln_scan_session> handle_;
};

// Replaces spans that you have chosen, which are in order of region and start.
inline Regions ReplaceSpans(std::string_view haystack, std::span<const uint64_t> region_starts,
                            std::span<const Span> spans, const Replacements& with) {
  const kiln_scan_batch batch = detail::BatchOf(haystack, region_starts);
  return detail::Replaced(
      batch, with, std::bind_front(kiln_scan_replace_spans, &batch, spans.data(), spans.size()));
}

// Finds or replaces the matches in one region of any length, which comes in pieces. Write and
// Finish call the function for what has become certain, and pass on its exceptions.
class Finder {
 public:
  Finder(Session session, std::function<void(std::span<const Span>)> report)
      : session_(std::move(session)) {
    receivers_->spans.receive = std::move(report);
    handle_ = kiln::detail::Create<UniqueScanFinder>(kiln_scan_finder_create, session_.get(),
                                                     detail::Receiver<Span>::Call,
                                                     &receivers_->spans, nullptr);
  }

  Finder(Session session, const Replacements& with, std::function<void(std::string_view)> write)
      : session_(std::move(session)) {
    receivers_->text.receive = [write = std::move(write)](std::span<const char> part) {
      write({part.data(), part.size()});
    };
    const detail::TextList texts(with.texts());
    auto replacement = texts.In<kiln_scan_replacement>();
    replacement.write = detail::Receiver<char>::Call;
    replacement.user_data = &receivers_->text;
    handle_ = kiln::detail::Create<UniqueScanFinder>(kiln_scan_finder_create, session_.get(),
                                                     nullptr, nullptr, &replacement);
  }

  // Returns the offset before which no further match will start.
  uint64_t Write(std::string_view piece) {
    uint64_t decided = 0;
    CheckCall(kiln_scan_finder_write(get(), piece.data(), piece.size(), &decided));
    return decided;
  }
  void Finish() { CheckCall(kiln_scan_finder_finish(get())); }

  [[nodiscard]] kiln_scan_finder* get() const { return handle_.get(); }

 private:
  struct Receivers {
    detail::Receiver<Span> spans;
    detail::Receiver<char> text;
  };

  void CheckCall(kiln_status status) {
    receivers_->spans.Rethrow();
    receivers_->text.Rethrow();
    Check(status);
  }

  Session session_;
  std::unique_ptr<Receivers> receivers_ = std::make_unique<Receivers>();
  UniqueScanFinder handle_;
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
