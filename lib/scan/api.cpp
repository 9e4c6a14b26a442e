// C entry points of kiln/scan.h.
#include "core/abi.hpp"
#include "core/sizes.hpp"
#include "kiln/scan.h"
#include "runtime/driver_life.hpp"
#include "scan/engine.hpp"

using namespace kiln;
using namespace kiln::scan;

struct kiln_scan_rules {
  std::shared_ptr<const Rules> shared;
};

struct kiln_scan_session {
  [[nodiscard]] bool is_on_device() const { return !provider.is_host(); }

  Context& context;
  std::shared_ptr<const Rules> rules;
  std::unique_ptr<Engine> engine{};
  const Provider& provider = context.provider();
};

struct kiln_scan_stream {
  // Works on a copy, which replaces the state only if all goes well.
  [[nodiscard]] StreamState After(std::span<const uint8_t> bytes, bool is_last) const {
    constexpr size_t kPiece = 64 * kMiB;
    StreamState next = state;
    session.context.queue().TakeTurn([&] {
      do {
        const size_t size = std::min(bytes.size(), kPiece);
        session.engine->Continue({.bytes = bytes.data(), .size = static_cast<uint32_t>(size)},
                                 is_last, next);
        next.begun = true;
        bytes = bytes.subspan(size);
      } while (!bytes.empty());
    });
    return next;
  }

  kiln_scan_session& session;
  StreamState state;
};

namespace {

constexpr uint64_t kMostBitmapWords = uint64_t{1} << 26;

std::vector<std::string_view> TextsOf(const kiln_scan_patterns& patterns) {
  if (patterns.count > kMostPatterns) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "there are {} patterns; the limit is {}", patterns.count,
         kMostPatterns);
  }
  std::vector<std::string_view> texts;
  for (uint64_t i = 0; i < patterns.count; ++i) {
    const char* const text = (&Required(patterns.texts, "patterns.texts"))[i];
    if (text == nullptr) Fail(KILN_ERROR_INVALID_ARGUMENT, "patterns.texts[{}] is null", i);
    texts.emplace_back(text, patterns.sizes != nullptr ? patterns.sizes[i] : std::strlen(text));
  }
  return texts;
}

Haystack CheckedHaystack(const Context& context, const kiln_scan_batch& batch) {
  const uint64_t limit = std::min(KILN_SCAN_MAX_BATCH_BYTES, context.largest_buffer());
  if (batch.haystack_size > limit) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "batch.haystack_size is {}; the limit is {}, so split the batch or use a stream",
         batch.haystack_size, limit);
  }
  Haystack haystack{.bytes = static_cast<const uint8_t*>(batch.haystack),
                    .size = static_cast<uint32_t>(batch.haystack_size)};
  if (batch.haystack_buffer == nullptr && batch.haystack_offset == 0) {
    if (haystack.size != 0) Required(haystack.bytes, "batch.haystack");
    return haystack;
  }
  if (batch.haystack != nullptr || batch.haystack_buffer == nullptr) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "give either batch.haystack, or haystack_buffer and haystack_offset");
  }
  const auto buffer = CheckedRange(context, batch.haystack_buffer, batch.haystack_offset,
                                   haystack.size, 1, Access::kRead, "the haystack");
  if (buffer->on_host)
    haystack.bytes =
        reinterpret_cast<const uint8_t*>(buffer->on_host->data()) + batch.haystack_offset;
  haystack.memory = buffer->on_device.get();
  haystack.offset = batch.haystack_offset;
  return haystack;
}

std::span<uint32_t> CheckedBitmap(uint32_t* presence, uint64_t capacity, uint64_t regions,
                                  uint64_t row_words) {
  if (regions > kMostBitmapWords / row_words) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "batch.region_count is {}; with these rules the limit is {}",
         regions, kMostBitmapWords / row_words);
  }
  if (capacity < regions * row_words) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "presence_words is {}; {} rows of {} words need {}", capacity,
         regions, row_words, regions * row_words);
  }
  if (regions != 0) Required(presence, "presence");
  return {presence, regions * row_words};
}

// The starts, and then the end of the last region.
std::vector<uint32_t> CheckedBounds(const kiln_scan_batch& batch) {
  if (batch.region_count == 0 && batch.haystack_size != 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "batch.region_count is 0, but the haystack is not empty");
  }
  std::vector<uint32_t> bounds;
  bounds.reserve(batch.region_count + 1);
  for (uint64_t i = 0; i < batch.region_count; ++i) {
    const uint64_t start = (&Required(batch.region_starts, "batch.region_starts"))[i];
    const uint64_t lowest = i == 0 ? 0 : bounds.back();
    const uint64_t highest = i == 0 ? 0 : batch.haystack_size;
    if (start < lowest || start > highest) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "batch.region_starts[{}] is {}; it must be from {} to {}",
           i, start, lowest, highest);
    }
    bounds.push_back(static_cast<uint32_t>(start));
  }
  bounds.push_back(static_cast<uint32_t>(batch.haystack_size));
  return bounds;
}

}  // namespace

kiln_status kiln_scan_compile(const kiln_scan_patterns* patterns, kiln_scan_rules** rules) {
  return Guard([&] {
    kiln_scan_rules*& created = Required(rules, "rules") = nullptr;
    const kiln_scan_patterns given = ReadStruct(patterns, "patterns");
    const auto refused = [&](size_t pattern, const Refusal& refusal) {
      if (given.refused != nullptr)
        given.refused(given.user_data, pattern, refusal.column(), refusal.what());
    };
    created = new kiln_scan_rules{std::make_shared<Rules>(Compile(TextsOf(given), refused))};
  });
}

void kiln_scan_rules_destroy(kiln_scan_rules* rules) { delete rules; }

uint64_t kiln_scan_row_words(const kiln_scan_rules* rules) {
  return rules != nullptr ? rules->shared->row_words() : 0;
}

kiln_status kiln_scan_session_create(kiln_context* context, const kiln_scan_rules* rules,
                                     kiln_scan_session** session) {
  return Guard([&] {
    kiln_scan_session*& created = Required(session, "session") = nullptr;
    auto made = std::make_unique<kiln_scan_session>(
        kiln_scan_session{Required(context, "context"), Required(rules, "rules").shared});
    context->queue().TakeTurn([&] {
      made->engine = context->target() == Target::kHost ? MakeHostEngine(*made->rules)
                                                        : MakeDeviceEngine(*context, *made->rules);
    });
    created = made.release();
  });
}

void kiln_scan_session_destroy(kiln_scan_session* session) { Destroy(session); }

kiln_status kiln_scan_run(kiln_scan_session* session, const kiln_scan_batch* batch,
                          uint64_t* set_bits) {
  return Guard([&] {
    Context& context = Required(session, "session").context;
    const kiln_scan_batch given = ReadStruct(batch, "batch");
    const Haystack haystack = CheckedHaystack(context, given);
    const size_t row_words = session->rules->row_words();
    const std::span presence =
        CheckedBitmap(given.presence, given.presence_words, given.region_count, row_words);
    const std::vector<uint32_t> bounds = CheckedBounds(given);
    if (!presence.empty())
      context.queue().TakeTurn([&] { session->engine->Scan(haystack, bounds, presence); });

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
    kiln_scan_stream*& created = Required(stream, "stream") = nullptr;
    created = new kiln_scan_stream{Required(session, "session"), StreamState(*session->rules)};
  });
}

void kiln_scan_stream_destroy(kiln_scan_stream* stream) { delete stream; }

kiln_status kiln_scan_stream_write(kiln_scan_stream* stream, const void* piece, uint64_t size) {
  return Guard([&] {
    Required(stream, "stream");
    if (size == 0) return;
    stream->state =
        stream->After({&Required(static_cast<const uint8_t*>(piece), "piece"), size}, false);
  });
}

kiln_status kiln_scan_stream_finish(kiln_scan_stream* stream, uint32_t* presence,
                                    uint64_t presence_words) {
  return Guard([&] {
    const Rules& rules = *Required(stream, "stream").session.rules;
    const std::span row = CheckedBitmap(presence, presence_words, 1, rules.row_words());
    std::ranges::copy(stream->After({}, true).row, row.begin());
    stream->state = StreamState(rules);
  });
}
