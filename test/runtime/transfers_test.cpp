// Bytes on their way to and from a card with memory of its own, through OpenCL or CUDA.
#include <csignal>
#include <numeric>
#include <random>
#include <thread>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "core/clock.hpp"
#include "core/os/system.hpp"
#include "core/sizes.hpp"
#include "kiln/kiln.hpp"
#include "runtime/work/staging.hpp"
#include "shims/opencl_breakdown.hpp"
#include "shims/opencl_faults.hpp"
#include "support/cuda_client.hpp"
#include "support/setting.hpp"
#include "support/support.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct CardOnABus {
  ~CardOnABus() { BreakDown({}); }

  // How many bytes the driver itself moves to or from this pinned memory during `call`.
  [[nodiscard]] uint64_t BytesMovedInPlace(std::span<const uint32_t> memory,
                                           const std::function<void()>& call) const {
    const auto so_far = [&] {
      uint64_t bytes = CallsSeen().bytes_of_memory;
      if (is_cuda) CallCuda("cuStandinBytesCopied", &bytes, memory.data());
      return bytes;
    };
    CountTransfersOf(std::as_bytes(memory));
    const uint64_t before = so_far();
    call();
    return so_far() - before;
  }

  bool is_cuda = VariantUnderTest() != "gpu";
  kiln::Context card{0, {.variant = VariantUnderTest()}};
};

#ifdef __linux__
// Holds up the first thread that touches some memory until a second one does too.
class Meeting {
 public:
  explicit Meeting(std::span<std::byte> bytes) {
    place_ = bytes;
    arrived_ = 0;
    struct sigaction action{};
    action.sa_handler = Arrive;
    sigaction(SIGSEGV, &action, &earlier_);
    mprotect(bytes.data(), bytes.size(), PROT_NONE);
  }
  Meeting(const Meeting&) = delete;
  Meeting& operator=(const Meeting&) = delete;
  ~Meeting() { sigaction(SIGSEGV, &earlier_, nullptr); }

  static bool took_place() { return arrived_ >= 2; }

 private:
  static void Arrive(int /*signal*/) {
    ++arrived_;
    for (const Stopwatch waited; !took_place() && waited.seconds() < 20;) Nap(1e-3);
    mprotect(place_.data(), place_.size(), PROT_READ | PROT_WRITE);
  }

  static inline std::span<std::byte> place_;
  static inline std::atomic<int> arrived_;
  struct sigaction earlier_{};
};
#endif

}  // namespace

BOOST_FIXTURE_TEST_SUITE(transfers, CardOnABus)

#ifdef __linux__
BOOST_AUTO_TEST_CASE(ordinary_memory_is_copied_by_several_threads_in_both_directions,
                     *boost::unit_test::precondition([](auto) { return ProcessorCount() > 1; })) {
  const Pages pages(9 * kMiB);
  const std::span bytes(pages.data(), 9 * kMiB);
  std::ranges::fill(bytes, std::byte{7});
  const kiln::Buffer<std::byte> buffer(card, bytes.size());
  for (const bool writes : {true, false}) {
    const Meeting meeting(bytes);
    writes ? buffer.Write(bytes) : buffer.ReadInto(bytes);
    BOOST_TEST(Meeting::took_place());
  }
}
#endif

BOOST_AUTO_TEST_CASE(pinned_memory_is_copied_by_none) {
  const Pinned<uint32_t> pinned(card, (41 << 18) + 5);
  BOOST_TEST(std::ranges::count(pinned, 0U) == std::ssize(pinned));
  const std::span part = std::span(pinned).subspan(3);
  const kiln::Buffer<uint32_t> buffer(card, part.size());
  std::iota(part.begin(), part.end(), 1);
  const std::vector expected(part.begin(), part.end());
  BOOST_TEST(BytesMovedInPlace(pinned, [&] { buffer.Write(part); }) == part.size_bytes());
  std::ranges::fill(part, 9);
  BOOST_TEST(BytesMovedInPlace(pinned, [&] { buffer.ReadInto(part); }) == part.size_bytes());
  BOOST_TEST(std::ranges::equal(part, expected));
}

BOOST_AUTO_TEST_CASE(any_part_of_any_memory_arrives_whole) {
  constexpr uint64_t kSize = 14 * kMiB;
  const Pinned<uint8_t> pinned(card, kSize);
  const Pinned<uint8_t> of_another(kiln::Context(0, {.variant = VariantUnderTest()}), kSize);
  Bytes ordinary(kSize);
  const std::array<std::span<uint8_t>, 3> memories{pinned, of_another, ordinary};
  const kiln::Buffer<uint8_t> buffer(card, kSize);
  Bytes model(kSize);
  std::mt19937_64 random(30);
  const auto any_part = [&](uint64_t size) {
    return memories.at(random() % 3).subspan(random() % (kSize - size), size);
  };
  for (int round = 0; round < 30; ++round) {
    const uint64_t size = 1 + (random() % ((kSize - 1) >> (random() % 10)));
    const uint64_t offset = random() % (kSize - size);
    const std::span source = any_part(size);
    // Zeros and marks look like a transfer that was skipped.
    const std::array<uint8_t, 3> fills{0, std::to_integer<uint8_t>(Staging::kMark), 1};
    std::ranges::fill(source, fills.at(random() % 3));
    for (uint64_t dots = random() % 4; dots != 0; --dots) source[random() % size] = 77;
    buffer.Write(source, offset);
    std::ranges::copy(source, &model[offset]);
    const std::span back = any_part(size);
    const uint64_t from = random() % (kSize - size);
    buffer.ReadInto(back, from);
    BOOST_TEST(std::memcmp(back.data(), &model[from], size) == 0);
  }
  BOOST_TEST((buffer.Read() == model));
}

BOOST_AUTO_TEST_CASE(a_queued_trace_works_on_each_piece_and_has_left_its_records_when_it_returns) {
  constexpr uint64_t kEvents = 800'001;
  const kiln::trace::Generator generator(card, kiln::trace::Chip::kBaseAlu,
                                         kiln::trace::Part::kMain);
  const kiln::trace::Generator on_host(kiln::Context("host"), kiln::trace::Chip::kBaseAlu,
                                       kiln::trace::Part::kMain);
  const Pinned<uint32_t> pinned(card, 3 * kEvents);
  std::vector<uint32_t> ordinary(pinned.size());
  std::iota(ordinary.begin(), ordinary.end(), 5);
  const kiln::trace::Matrix expected = on_host.Generate(ordinary);
  std::ranges::copy(ordinary, pinned.begin());
  const kiln::Buffer<kiln_felt> output(card, expected.words.size());
  generator.GenerateInto(std::span(ordinary).first(3), output);

  for (const std::span<uint32_t> records : {std::span<uint32_t>(pinned), std::span(ordinary)}) {
    const uint64_t in_place =
        BytesMovedInPlace(pinned, [&] { generator.GenerateInto(records, output); });
    std::ranges::fill(records, 0);
    BOOST_TEST(in_place == (records.data() == pinned.data() ? records.size_bytes() : 0));
    if (!is_cuda) BOOST_TEST(CallsSeen().bytes_beside_kernels == records.size_bytes() - (4 * kMiB));
    BOOST_TEST((output.Read() == expected.words));
  }
}

BOOST_AUTO_TEST_CASE(a_global_trace_finds_the_points_of_one_piece_beside_the_next,
                     *boost::unit_test::precondition([](auto) { return IsFullRun(); })) {
  using namespace kiln::trace;
  std::vector<kiln_trace_global_event> events(120'000);
  for (uint32_t i = 0; i < events.size(); ++i) events[i].message[0] = i;
  const Matrix expected =
      Generator(kiln::Context("host"), Chip::kGlobal, Part::kMain).Generate(events);
  const Generator generator(card, Chip::kGlobal, Part::kMain);
  std::ignore = generator.Generate(std::span(events).first(1));
  CountLaunchesOf("find_points");
  BOOST_TEST((generator.Generate(events).words == expected.words));
  if (!is_cuda) BOOST_TEST(CallsSeen().launches_of_kernel >= 2U);
}

BOOST_AUTO_TEST_CASE(bad_sizes_are_refused_and_pinned_memory_outlives_its_context) {
  kiln_pinned* made = nullptr;
  EXPECT_FAILURE(kiln_pinned_create(card.get(), 0, &made), kInvalid, "size is 0");
  EXPECT_FAILURE(kiln_pinned_create(card.get(), kUnlimited, &made), KILN_ERROR_OUT_OF_MEMORY,
                 "allows");
  BOOST_TEST((made == nullptr && kiln_pinned_data(made) == nullptr));
  for (const char* name : {"0", "host"}) {
    const Pinned<char> text(kiln::Context(name), 5);
    BOOST_TEST(std::string(text.begin(), text.end()) == std::string(5, '\0'));
  }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(transfers_of_cuda, CardOnABus)

BOOST_AUTO_TEST_CASE(memory_that_the_client_pinned_is_sent_as_it_is_but_never_written_by_the_card) {
  constexpr size_t kWords = 300'000;
  uint32_t* own = nullptr;
  CallCuda("cuMemAllocHost_v2", &own, 4 * kWords);
  const std::span words(own, kWords);
  std::iota(words.begin(), words.end(), 1);
  const kiln::Buffer<uint32_t> buffer(card, kWords);
  BOOST_TEST(BytesMovedInPlace(words, [&] { buffer.Write(words); }) == words.size_bytes());
  words.back() = 0;
  BOOST_TEST(BytesMovedInPlace(words, [&] { buffer.ReadInto(words); }) == 0U);
  BOOST_TEST(words.back() == kWords);
  CallCuda("cuMemFreeHost", own);
}

BOOST_AUTO_TEST_CASE(a_read_leaves_pinned_memory_alone_until_the_clients_work_on_it_is_done) {
  const Pinned<uint8_t> pinned(card, kMiB);
  const kiln::Buffer<uint8_t> buffer(card, kMiB);
  std::ranges::fill(pinned, 3);
  CallCuda("cuMemcpyHtoDAsync_v2", buffer.cuda_pointer(), pinned.data(), pinned.size(),
           card.cuda_stream());
  buffer.ReadInto(pinned);
  BOOST_TEST(std::ranges::count(pinned, 3) == std::ssize(pinned));
}

BOOST_AUTO_TEST_CASE(traces_of_pinned_records_do_not_wait_for_the_clients_stream) {
  CUstream_st* const stream = NewStream();
  const auto shared = kiln::Context::OnStream(stream);
  const kiln::trace::Generator generator(shared, kiln::trace::Chip::kBaseAlu,
                                         kiln::trace::Part::kMain);
  const Pinned<uint32_t> records(shared, 3 * (6 * kKiB));
  const Pinned<uint32_t> go(shared, 1);
  const kiln::Buffer<kiln_felt> output(shared, records.size());
  std::ranges::fill(records, 4);
  CallCuda("cuStreamWaitValue32_v2", stream, go.data(), 1U, 0U);
  // The card has 256 MiB, so these do not fit if each takes a whole block.
  for (int call = 0; call < 70; ++call) generator.GenerateInto(std::span(records), output);
  std::ranges::fill(records, 0);
  *go.data() = 1;
  BOOST_TEST((output.Read() == std::vector<kiln_felt>(records.size(), 4)));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(transfers_that_fail, CardOnABus)

BOOST_AUTO_TEST_CASE(a_lost_write_of_pinned_memory_shows_whatever_the_bytes) {
  for (const uint8_t fill : {uint8_t{0}, std::to_integer<uint8_t>(Staging::kMark)}) {
    const kiln::Context context(0);
    const Pinned<uint8_t> pinned(context, 2 * kMiB);
    const kiln::Buffer<uint8_t> buffer(context, pinned.size());
    std::ranges::fill(pinned, fill);
    buffer.Write(pinned);
    pinned.data()[1000] = 1;
    BreakDown({.kind = Breakdown::Kind::kLostWrite, .strikes = 1});
    EXPECT_FAILURE(kiln_buffer_write(buffer.get(), 0, pinned.data(), pinned.size()),
                   KILN_ERROR_DEVICE, "skipped queued work");
  }
}

BOOST_AUTO_TEST_CASE(a_skipped_read_into_pinned_memory_is_made_again) {
  const Pinned<uint32_t> pinned(card, 9 << 18);
  std::vector<uint32_t> words(pinned.size());
  std::iota(words.begin(), words.end(), 1);
  const kiln::Buffer buffer(card, words);
  BreakDown({.kind = Breakdown::Kind::kStale, .after = 1, .strikes = 1});
  buffer.ReadInto(pinned);
  BOOST_TEST((StrikesSoFar() == 1U && std::ranges::equal(pinned, words)));
}

BOOST_AUTO_TEST_CASE(a_card_that_may_yet_write_to_pinned_memory_is_not_replaced_in_silence) {
  const kiln::Context context;
  const std::vector<kiln_felt> records(3 * (32 * kKiB), 1);
  std::optional<Pinned<kiln_felt>> output(std::in_place, context, records.size());
  auto request = Sized<kiln_trace_request>();
  request.chip = KILN_CHIP_BASE_ALU;
  request.trace = KILN_TRACE_MAIN;
  request.count = records.size() / 3;
  request.records = records.data();
  request.output = output->data();
  request.output_words = output->size();
  Check(kiln_trace_generate(context.get(), &request, nullptr));
  const Setting limit("KILN_DEVICE_TIMEOUT", "1");
  BreakDown({.kind = Breakdown::Kind::kLateTransfer, .after = 1});
  EXPECT_FAILURE(kiln_trace_generate(context.get(), &request, nullptr), KILN_ERROR_DEVICE,
                 "did not finish");
  output.reset();
  BOOST_TEST(RunLateWork() != 0U);
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(waits)

namespace {

struct CountedFence final : Fence {
  bool Reached() override { return ++polls >= polls_needed || sleeps == sleeps_needed; }
  void Sleep(double /*seconds*/) override {
    if (sleeps++ != 0) return;
    polls_before_sleep = polls;
    has_slept_early = age.seconds() < spin_seconds() || spin_seconds() == 0;
  }

  uint64_t polls_needed = kUnlimited, sleeps_needed = kUnlimited;
  uint64_t polls = 0, sleeps = 0, polls_before_sleep = 0;
  bool has_slept_early = false;
  Stopwatch age;
};

}  // namespace

BOOST_AUTO_TEST_CASE(a_wait_for_finished_or_very_short_work_does_not_sleep) {
  for (const uint64_t polls : {1U, 2U, 20U}) {
    CountedFence fence;
    fence.polls_needed = polls;
    fence.Wait(kUsualPatience);
    BOOST_TEST((fence.polls == polls && !fence.has_slept_early));
  }
}

BOOST_AUTO_TEST_CASE(a_long_wait_goes_on_to_sleep_after_every_poll) {
  CountedFence fence;
  fence.sleeps_needed = 100;
  fence.Wait(kUsualPatience);
  BOOST_TEST(fence.polls == fence.polls_before_sleep + 100);
}

BOOST_AUTO_TEST_SUITE_END()
