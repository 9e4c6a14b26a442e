// Every family on a device that breaks down: each call gives the host's result, or an error.
#include "runtime/workloads.hpp"
#include "shims/opencl_breakdown.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

using Broken = Breakdown::Kind;

struct Subject {
  const char* name;
  Workload workload;
  bool repeats;       // Its work, after a fault.
  uint64_t commands;  // How many of a round's launches or reads to strike, one at a time.
};

constexpr std::array kSubjects{
    Subject{.name = "labels", .workload = Labelling, .repeats = true, .commands = 2},
    Subject{.name = "AdamW", .workload = Training, .repeats = false, .commands = 4},
    Subject{.name = "scan", .workload = Scanning, .repeats = true, .commands = 4},
    Subject{.name = "trace", .workload = TracingToHost, .repeats = true, .commands = 2},
    Subject{.name = "Global", .workload = TracingGlobally, .repeats = true, .commands = 7},
    Subject{.name = "queued trace", .workload = TracingToBuffer, .repeats = false, .commands = 2},
    Subject{.name = "commit", .workload = Committing, .repeats = true, .commands = 5}};
constexpr std::array kBreakdowns{Broken::kZeros, Broken::kSkipped, Broken::kStale, Broken::kLost,
                                 Broken::kCutShort};
constexpr uint32_t kRounds = 3;

struct BreakingDevice {
  ~BreakingDevice() { BreakDown({}); }

  static UniqueContext OpenSmall() {
    auto options = Sized<kiln_context_options>();
    options.memory_limit = 1 << 18;
    return Open(VariantUnderTest(), options);
  }

  // Returns false if it ended in an error. The breakdown begins before round `from`, or at the
  // start.
  static bool Survives(Workload workload, const Breakdown& breakdown, uint32_t from) {
    const UniqueContext host = Open("host");
    const Round expected = workload(host.get());
    const UniqueContext context = OpenSmall();
    BreakDown(from == 0 ? breakdown : Breakdown{});
    try {
      const Round actual = workload(context.get());
      // A shape that makes few reads needs more rounds to reach the command that is to be struck.
      const auto is_yet_to_strike = [&](uint32_t round) {
        return StrikesSoFar() == 0 && round <= from + breakdown.after;
      };
      for (uint32_t round = 0; round < kRounds || is_yet_to_strike(round); ++round) {
        if (round == from && from != 0) BreakDown(breakdown);
        BOOST_TEST(actual(round) == expected(round), "round " << round);
      }
    } catch (const Failure& failure) {
      BOOST_TEST(failure.status() == KILN_ERROR_DEVICE, failure.what());
      return false;
    }
    BOOST_TEST(StrikesSoFar() != 0U);
    return true;
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(runtime_breakdowns, BreakingDevice)

BOOST_AUTO_TEST_CASE(a_lasting_breakdown_is_an_error_from_the_start_or_from_mid_run) {
  for (const auto& [name, workload, repeats, commands] : kSubjects) {
    for (const Broken kind : kBreakdowns) {
      for (const uint32_t from : {0U, 1U}) {
        BOOST_TEST_INFO_SCOPE(name << ", kind " << static_cast<int>(kind) << ", from round "
                                   << from);
        BOOST_TEST(!Survives(workload, {.kind = kind}, from));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(one_bad_command_is_repeated_or_else_reported) {
  for (const auto& [name, workload, repeats, commands] : kSubjects) {
    for (const Broken kind : kBreakdowns) {
      // Only a sample can catch some labels that are wrong once: see docs/trust.md.
      if (workload == Labelling && kind == Broken::kCutShort) continue;
      for (uint64_t after = 0; after < commands; ++after) {
        BOOST_TEST_INFO_SCOPE(name << ", kind " << static_cast<int>(kind) << ", command " << after);
        const bool survived = Survives(workload, {.kind = kind, .after = after, .strikes = 1}, 1);
        BOOST_TEST((survived || !repeats));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_repeat_does_not_hide_a_fault_of_earlier_queued_work) {
  const UniqueContext context = OpenSmall();
  const Round scan = Scanning(context.get());
  const UniqueBuffer buffer = MakeBuffer(context.get(), 4);
  const kiln_optim_array array{
      .buffer = buffer.get(), .offset = 0, .count = 1, .type = KILN_FLOAT32, .reserved = 0};
  Check(kiln_optim_scale(context.get(), &array, 1, 2));
  BreakDown({.kind = Broken::kSkipped, .strikes = 1});
  Check(kiln_optim_scale(context.get(), &array, 1, 2));
  BOOST_CHECK_THROW(scan(0), Failure);
  BOOST_CHECK_NO_THROW(scan(0));
}

BOOST_AUTO_TEST_CASE(three_faults_drop_the_device_for_every_family_unless_they_are_far_apart) {
  const UniqueContext context = OpenSmall();
  const Round trace = TracingToHost(context.get());
  trace(0);
  for (const int clean_calls : {64, 64, 64, 0, 0, 0}) {
    BreakDown({.kind = Broken::kSkipped, .strikes = 1});
    trace(0);
    for (int call = 0; call < clean_calls; ++call) trace(0);
  }
  for (const Subject& subject : kSubjects) {
    BOOST_CHECK_EXCEPTION(subject.workload(context.get())(0), Failure, [](const Failure& failure) {
      return Contains(failure.what(), "no longer used");
    });
  }
}

BOOST_AUTO_TEST_SUITE_END()
