// C entry points of kiln/scan.h.
#include "core/abi.hpp"
#include "scan/arguments.hpp"
#include "scan/batch.hpp"
#include "scan/locate/finder.hpp"
#include "scan/presence.hpp"

using namespace kiln;
using namespace kiln::impl;
using namespace kiln::impl::scan;

struct kiln_scan_rules {
  std::shared_ptr<const Rules> shared;
};

struct kiln_scan_session {
  [[nodiscard]] Context& context() const { return shared->context(); }

  std::shared_ptr<Sessions> shared;
};

struct kiln_scan_stream {
  [[nodiscard]] Context& context() const { return session->context(); }

  // Returns the state after these bytes.
  [[nodiscard]] StreamState Continued(std::string_view bytes, bool is_last) const {
    StreamState next(session->rules());
    session->Run(bytes.size(), context().control(),
                 [&](Session& scanner) { next = scanner.Continue(state, bytes, is_last); });
    return next;
  }

  std::shared_ptr<Sessions> session;
  StreamState state;
};

struct kiln_scan_finder {
  [[nodiscard]] Context& context() const { return finder.context(); }

  // The finder is open again only if the caller says so, which a failure keeps it from doing.
  Finder& Take() {
    context().RequireUsable();
    if (!std::exchange(is_open, false)) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "the finder has finished or failed; create another");
    }
    return finder;
  }

  Finder finder;
  bool is_open = true;
};

namespace {

// Only the filter's answer says whether a rule occurs.
const std::shared_ptr<Sessions>& ForPresence(const kiln_scan_session* session) {
  if (!Required(session, "session").shared->rules().source.is_filtered) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "these rules have KILN_SCAN_UNFILTERED, so they give only spans");
  }
  return session->shared;
}

}  // namespace

kiln_status kiln_scan_compile(const kiln_scan_patterns* patterns, kiln_scan_rules** rules) {
  return Guard([&] {
    kiln_scan_rules*& created = ClearedOutput(rules, "rules");
    const kiln_scan_patterns given = ReadStruct(patterns, "patterns");
    const auto compiled = std::make_shared<Rules>();
    compiled->source = SourceOf(given);
    compiled->tables = TablesFor(given, compiled->source);
    created = new kiln_scan_rules{compiled};
  });
}

void kiln_scan_rules_destroy(kiln_scan_rules* rules) { delete rules; }

uint64_t kiln_scan_row_words(const kiln_scan_rules* rules) {
  return rules != nullptr ? rules->shared->row_words() : 0;
}

kiln_status kiln_scan_session_create(kiln_context* context, const kiln_scan_rules* rules,
                                     kiln_scan_session** session) {
  return Guard([&] {
    kiln_scan_session*& created = ClearedOutput(session, "session");
    created = new kiln_scan_session{std::make_shared<Sessions>(Required(context, "context").lineup,
                                                               Required(rules, "rules").shared)};
  });
}

void kiln_scan_session_destroy(kiln_scan_session* session) { Destroy(session); }

kiln_status kiln_scan_session_get_provider(kiln_scan_session* session, uint32_t* provider) {
  return Guard(
      [&] { Required(provider, "provider") = Required(session, "session").shared->provider(); });
}

kiln_status kiln_scan_run(kiln_scan_session* session, const kiln_scan_batch* batch,
                          uint64_t* set_bits) {
  return Guard([&] {
    Sessions& scanner = *ForPresence(session);
    const kiln_scan_batch given = ReadStruct(batch, "batch");
    const size_t row_words = scanner.rules().row_words();
    const std::span presence =
        CheckedBitmap(given.presence, given.presence_words, given.region_count, row_words);
    Batch(scanner, given).WriteBitmap(presence);

    uint64_t total = 0;
    for (size_t region = 0; region < given.region_count; ++region) {
      const uint64_t before = total;
      for (const uint32_t word : presence.subspan(region * row_words, row_words)) {
        if (word != 0) total += static_cast<uint64_t>(std::popcount(word));
      }
      if (given.admitted != nullptr) given.admitted[region] = total != before ? 1 : 0;
    }
    if (set_bits != nullptr) *set_bits = total;
  });
}

kiln_status kiln_scan_list(kiln_scan_session* session, const kiln_scan_batch* batch,
                           kiln_scan_pairs_callback report, void* user_data) {
  return Guard([&] {
    const auto give = Calling(report, user_data, "report");
    std::vector<kiln_scan_pair> pairs;
    for (const auto [region, rule] :
         Batch(*ForPresence(session), ReadStruct(batch, "batch")).Pairs()) {
      pairs.push_back({.region = region, .pattern = rule});
    }
    give(pairs);
  });
}

kiln_status kiln_scan_find(kiln_scan_session* session, const kiln_scan_batch* batch,
                           kiln_scan_spans_callback report, void* user_data) {
  return Guard([&] {
    const auto give = Calling(report, user_data, "report");
    give(Batch(*Required(session, "session").shared, ReadStruct(batch, "batch")).Find());
  });
}

kiln_status kiln_scan_replace(kiln_scan_session* session, const kiln_scan_batch* batch,
                              const kiln_scan_replacement* replacement, uint64_t* new_starts) {
  return Guard([&] {
    Sessions& scanner = *Required(session, "session").shared;
    const kiln_scan_batch given = ReadStruct(batch, "batch");
    Replacement with = ReplacementOf(replacement, scanner.rules().source.patterns.size());
    Batch texts(scanner, given);
    const std::string_view haystack = texts.WholeText();
    ReplaceSpans(haystack, {given.region_starts, given.region_count}, texts.Find(), std::move(with),
                 new_starts);
  });
}

kiln_status kiln_scan_replace_spans(const kiln_scan_batch* batch, const kiln_scan_span* spans,
                                    uint64_t count, const kiln_scan_replacement* replacement,
                                    uint64_t* new_starts) {
  return Guard([&] {
    const kiln_scan_batch given = ReadStruct(batch, "batch");
    const std::string_view haystack =
        CheckedText(given.haystack, given.haystack_size, "batch.haystack");
    const std::span starts = CheckedStarts(given);
    Replacement with = ReplacementOf(replacement, std::nullopt);
    const std::span checked = CheckedSpans(spans, count, given, with.texts.size());
    ReplaceSpans(haystack, starts, checked, std::move(with), new_starts);
  });
}

kiln_status kiln_scan_groups(kiln_scan_session* session, uint64_t pattern, const void* text,
                             uint64_t size, uint64_t start, kiln_scan_spans_callback report,
                             void* user_data) {
  return Guard([&] {
    Sessions& scanner = *Required(session, "session").shared;
    const auto give = Calling(report, user_data, "report");
    const size_t patterns = scanner.rules().source.patterns.size();
    if (pattern >= patterns || start > size) {
      Fail(KILN_ERROR_INVALID_ARGUMENT,
           "pattern is {} and start is {}, but there are {} patterns and {} bytes", pattern, start,
           patterns, size);
    }
    scanner.context().RequireUsable();
    give(scanner.locator().Groups(static_cast<uint32_t>(pattern), CheckedText(text, size, "text"),
                                  start, scanner.context().control()));
  });
}

kiln_status kiln_scan_stream_create(kiln_scan_session* session, kiln_scan_stream** stream) {
  return Guard([&] {
    kiln_scan_stream*& created = ClearedOutput(stream, "stream");
    const std::shared_ptr<Sessions>& owner = ForPresence(session);
    created = new kiln_scan_stream{.session = owner, .state = StreamState(owner->rules())};
  });
}

void kiln_scan_stream_destroy(kiln_scan_stream* stream) { Destroy(stream); }

kiln_status kiln_scan_stream_move(kiln_scan_stream* stream, kiln_scan_session* session) {
  return Guard([&] {
    const std::shared_ptr<Sessions>& to = Required(session, "session").shared;
    if (&to->rules() != &Required(stream, "stream").session->rules()) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "the session has other rules than the stream");
    }
    stream->session = to;
  });
}

kiln_status kiln_scan_stream_write(kiln_scan_stream* stream, const void* piece, uint64_t size) {
  return Guard([&] {
    Required(stream, "stream");
    if (size == 0) return;
    stream->state = stream->Continued(CheckedText(piece, size, "piece"), false);
  });
}

kiln_status kiln_scan_stream_finish(kiln_scan_stream* stream, uint32_t* presence,
                                    uint64_t presence_words) {
  return Guard([&] {
    const Rules& rules = Required(stream, "stream").session->rules();
    const std::span row = CheckedBitmap(presence, presence_words, 1, rules.row_words());
    std::ranges::copy(stream->Continued({}, true).row, row.begin());
    stream->state = StreamState(rules);
  });
}

kiln_status kiln_scan_finder_create(kiln_scan_session* session, kiln_scan_spans_callback report,
                                    void* user_data, const kiln_scan_replacement* replacement,
                                    kiln_scan_finder** finder) {
  return Guard([&] {
    kiln_scan_finder*& created = ClearedOutput(finder, "finder");
    const std::shared_ptr<Sessions>& owner = Required(session, "session").shared;
    Finder::Outputs outputs;
    if (report != nullptr || replacement == nullptr)
      outputs.report = Calling(report, user_data, "report");
    if (replacement != nullptr)
      outputs.replacement = ReplacementOf(replacement, owner->rules().source.patterns.size());
    created = new kiln_scan_finder{Finder(owner, std::move(outputs))};
  });
}

void kiln_scan_finder_destroy(kiln_scan_finder* finder) { Destroy(finder); }

kiln_status kiln_scan_finder_write(kiln_scan_finder* finder, const void* piece, uint64_t size,
                                   uint64_t* decided) {
  return Guard([&] {
    Required(finder, "finder").Take().Write(CheckedText(piece, size, "piece"));
    finder->is_open = true;
    if (decided != nullptr) *decided = finder->finder.decided();
  });
}

kiln_status kiln_scan_finder_finish(kiln_scan_finder* finder) {
  return Guard([&] { Required(finder, "finder").Take().Finish(); });
}
