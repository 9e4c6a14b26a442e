// C entry points of kiln/scan.h.
#include "core/abi.hpp"
#include "scan/arguments.hpp"
#include "scan/sessions.hpp"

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
  [[nodiscard]] StreamState Continued(std::span<const std::byte> bytes, bool is_last) const {
    StreamState next(session->rules());
    session->Run(bytes, context().control(),
                 [&](Session& scanner) { next = scanner.Continue(state, bytes, is_last); });
    return next;
  }

  std::shared_ptr<Sessions> session;
  StreamState state;
};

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
    Sessions& scanner = *Required(session, "session").shared;
    const kiln_scan_batch given = ReadStruct(batch, "batch");
    const MemoryView haystack = CheckedHaystack(scanner.context(), given);
    const size_t row_words = scanner.rules().row_words();
    const std::span presence =
        CheckedBitmap(given.presence, given.presence_words, given.region_count, row_words);
    const std::vector<uint32_t> bounds = CheckedBounds(given);
    const Control control(ControlOf(given.control).get(), &scanner.context().control());
    const auto scan = [&](Session& chosen) {
      if (!presence.empty()) chosen.Scan(haystack, bounds, presence, control);
    };
    if (haystack.buffer) {
      scan(scanner.On(scanner.context(), control));
    } else {
      scanner.Run(haystack.host_bytes(), control, scan);
    }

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

kiln_status kiln_scan_stream_create(kiln_scan_session* session, kiln_scan_stream** stream) {
  return Guard([&] {
    kiln_scan_stream*& created = ClearedOutput(stream, "stream");
    const std::shared_ptr<Sessions>& owner = Required(session, "session").shared;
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
    stream->state =
        stream->Continued({&Required(static_cast<const std::byte*>(piece), "piece"), size}, false);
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
