#include "trace/family.hpp"

#include <cstring>

#include "cl/embedded.hpp"
#include "core/error.hpp"
#include "koalabear/field.hpp"
#include "runtime/faults/calls.hpp"
#include "trace/device.hpp"
#include "trace/global/reference.hpp"
#include "trace/reference.hpp"

namespace kiln::impl::trace {

using namespace koalabear;

namespace {

struct KnownAnswer {
  uint32_t chip, trace;
  uint64_t count;
  uint32_t seed;
  uint64_t digest;
};

// The digests are from SP1's own kernels, as in test/data/trace.json. Together they use every kind
// of column.
constexpr std::array kKnownAnswers{
    KnownAnswer{KILN_CHIP_CONVERT, KILN_TRACE_PREPROCESSED, 4099, 0x82810d0d, 0xc281ff059e70dfe5},
    KnownAnswer{KILN_CHIP_BASE_ALU, KILN_TRACE_PREPROCESSED, 4099, 0x5610c46b, 0x580f44d7a04c86ca},
    KnownAnswer{KILN_CHIP_SBOX, KILN_TRACE_MAIN, 4099, 0x8647413b, 0xa5cd4d5745689c9b},
    KnownAnswer{KILN_CHIP_POSEIDON2_WIDE, KILN_TRACE_PREPROCESSED, 4099, 0x3a4d75ed,
                0x0503cddee55f9d70},
    KnownAnswer{KILN_CHIP_POSEIDON2_WIDE, KILN_TRACE_MAIN, 4099, 0xe8fee90f, 0x2685874ae6b5972c}};

const Layout& LayoutOf(const KnownAnswer& answer) {
  return Layouts()[(2 * answer.chip) + answer.trace];
}

std::vector<uint32_t> RecordsOf(const KnownAnswer& answer, const Layout& layout) {
  std::vector<uint32_t> words(answer.count * layout.record_words);
  uint32_t x = answer.seed;
  for (size_t i = 0; i < words.size(); ++i) {
    x ^= x << 13;
    x ^= x >> 17;
    x ^= x << 5;
    const bool is_selector =
        layout.selector_mask != 0 && i % layout.record_words == layout.selector_word;
    words[i] = is_selector ? x & (~layout.selector_mask | layout.largest_selector) : x % kPrime;
  }
  return words;
}

uint64_t Fnv1a(std::span<const uint32_t> words) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const std::byte byte : std::as_bytes(words))
    hash = (hash ^ std::to_integer<uint64_t>(byte)) * 0x100000001b3;
  return hash;
}

kiln_trace_request RequestFor(const KnownAnswer& answer) {
  auto request = Sized<kiln_trace_request>();
  request.chip = answer.chip;
  request.trace = answer.trace;
  request.count = answer.count;
  return request;
}

// The records go into a buffer, so that the device checks them. The trace is empty if it refuses
// one.
std::vector<uint32_t> TraceOf(Context& context, const KnownAnswer& answer,
                              std::span<const uint32_t> records) {
  kiln_buffer buffer = NewBuffer(context, records.size_bytes());
  buffer.shared->Write(0, records.data(), records.size_bytes());
  kiln_trace_request request = RequestFor(answer);
  std::vector<uint32_t> words(CheckedDimensions(request).words());
  request.records_buffer = &buffer;
  request.check = 1;
  request.output = words.data();
  request.output_words = words.size();
  try {
    Generate(context, CheckedRequest(context, request), context.control());
  } catch (const Failure& failure) {
    if (failure.status() == KILN_ERROR_INVALID_ARGUMENT) return {};
    throw;
  }
  return words;
}

bool GivesKnownAnswer(Context& context, const KnownAnswer& answer, const Layout& layout) {
  return Fnv1a(TraceOf(context, answer, RecordsOf(answer, layout))) == answer.digest;
}

bool AgreesWithHost(Context& context, KnownAnswer answer, const Layout& layout, uint32_t round) {
  // The trace has a whole tile of the CPU shape, a part of one, and padding.
  constexpr uint64_t kHeight = 96;
  answer.count = 69;
  answer.seed += round;
  const std::vector<uint32_t> records = RecordsOf(answer, layout);
  std::vector<uint32_t> expected(kHeight * layout.width);
  GenerateOnHost(layout, std::as_bytes(std::span(records)), kHeight, expected.data());
  return TraceOf(context, answer, records) == expected;
}

bool RefusesBadRecord(Context& context) {
  KnownAnswer answer = kKnownAnswers.front();
  answer.count = 69;
  std::vector<uint32_t> records = RecordsOf(answer, LayoutOf(answer));
  records[records.size() - LayoutOf(answer).record_words] = kPrime;
  return TraceOf(context, answer, records).empty();
}

void SelfTest(Context& context, TestRound round) {
  const auto require = [&](bool is_right) {
    if (is_right) return;
    Fail(KILN_ERROR_DEVICE, "{} fails the known answers for traces; do not use it",
         context.title());
  };
  const bool has_digests = round.depth == TestRound::Depth::kThorough && round.number == 0;
  for (const KnownAnswer& answer : kKnownAnswers) {
    const Layout& layout = LayoutOf(answer);
    require(has_digests ? GivesKnownAnswer(context, answer, layout)
                        : AgreesWithHost(context, answer, layout, round.number));
  }
  require(RefusesBadRecord(context));
}

void RunOnHost(const Request& request, const Control& control) {
  const std::span records = request.records.host_bytes();
  auto* const output = reinterpret_cast<uint32_t*>(request.output.host);
  if (!request.is_global()) {
    GenerateOnHost(request.layout(), records, request.height, output, control);
    return;
  }
  const kiln_trace_global_summary summary =
      global::GenerateOnHost(records, request.height, output, control);
  if (request.summary.size != 0) std::memcpy(request.summary.host, &summary, sizeof summary);
}

}  // namespace

const Family kFamily{.name = "trace",
                     .self_test = SelfTest,
                     .cpu_source = &embedded::trace_cpu,
                     .gpu_source = &embedded::trace_gpu,
                     .cuda_image = &embedded::trace_cuda};

void Generate(Context& context, const Request& request, const Control& control) {
  if (request.check && request.records.device == nullptr)
    CheckOnHost(request.layout(), request.records.host_bytes());
  // The kernel that checks records is in the recursion chips' program, whatever the chip.
  if (request.check && request.records.device != nullptr) PrepareProgram(context, kFamily, control);
  const Family& family = request.is_global() ? global::kFamily : kFamily;
  auto& device = context.State<Device>();
  const auto work = [&] {
    if (request.words() == 0 && request.summary.size == 0) return;
    if (context.queues_on_host()) {
      RunOnHost(request, control);
    } else {
      device.Generate(request);
    }
  };
  // A queued trace cannot be repeated: by the next wait, other work may have used or changed it.
  if (request.output.host == nullptr && request.summary.host == nullptr) {
    RunOnce(context, family, control, work);
  } else {
    RunUntilRight(context, family, control, request.output.host_bytes(), work);
  }
}

}  // namespace kiln::impl::trace
