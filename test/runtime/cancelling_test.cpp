// Every family's calls can be cancelled. One that is not shows as the suite's timeout.
#include <future>
#include <thread>

#include "runtime/devices/lineup.hpp"
#include "runtime/workloads.hpp"
#include "scan/engine.hpp"
#include "scan/locate/locator.hpp"
#include "shims/opencl_breakdown.hpp"
#include "shims/opencl_faults.hpp"
#include "support/setting.hpp"
#include "trace/global/reference.hpp"
#include "trace/reference.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

bool IsCancellation(const Failure& failure) { return failure.status() == KILN_ERROR_CANCELLED; }

// While this lives, the driver's compiler stalls, and the control is cancelled as soon as it does.
class StalledCompiler {
 public:
  StalledCompiler(const fs::path& gate, kiln_control* control)
      : gate_(gate), canceller_(std::async(std::launch::async, [gate, control] {
          while (!fs::exists(gate)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
          kiln_control_cancel(control);
        })) {
    StallNextBuild(gate);
  }
  StalledCompiler(const StalledCompiler&) = delete;
  StalledCompiler& operator=(const StalledCompiler&) = delete;
  ~StalledCompiler() {
    canceller_.wait();
    fs::remove(gate_);
  }

 private:
  fs::path gate_;
  std::future<void> canceller_;
};

struct Cancelling : TemporaryDirectory {
  ~Cancelling() {
    Inject({});
    BreakDown({});
  }

  UniqueContext OpenSteered(const std::string& variant) {
    kiln_context_options options = log.options();
    options.control = control.get();
    options.cache_dir = cache.c_str();
    return Open(variant, options);
  }

  void CancelAfter(const char* kernel, size_t buffer_argument) const {
    Inject({});
    SpoilAfter(kernel, buffer_argument, [&](auto, auto) { kiln_control_cancel(control.get()); });
  }

  std::string cache = (root / "cache").string();
  Log log;
  UniqueControl control = MakeControl();
};

struct ScanJob {
  ScanJob(const UniqueContext& context, size_t bytes)
      : session(MakeScanSession(context.get(), rules.get())),
        text(std::string(bytes, ' ') + "needle") {}

  kiln_status Run(kiln_control* control) {
    const uint64_t start = 0;
    auto batch = Sized<kiln_scan_batch>();
    batch.haystack = text.data();
    batch.haystack_size = text.size();
    batch.region_starts = &start;
    batch.region_count = 1;
    batch.presence = &presence;
    batch.presence_words = 1;
    batch.control = control;
    return kiln_scan_run(session.get(), &batch, nullptr);
  }

  UniqueScanRules rules = CompileRules(std::array<std::string_view, 1>{"needle"});
  UniqueScanSession session;
  std::string text;
  uint32_t presence = 0;
};

struct TraceJob {
  explicit TraceJob(uint64_t count) : events(count), trace(241 * count) {
    for (uint32_t i = 0; i < count; ++i) events[i].message[0] = i;
    request.chip = KILN_CHIP_GLOBAL;
    request.trace = KILN_TRACE_MAIN;
    request.count = count;
    request.records = events.data();
    request.output = trace.data();
    request.output_words = trace.size();
  }

  kiln_status Generate(const UniqueContext& context, kiln_control* control = nullptr) {
    request.control = control;
    return kiln_trace_generate(context.get(), &request, nullptr);
  }

  std::vector<kiln_trace_global_event> events;
  std::vector<kiln_felt> trace;
  kiln_trace_request request = Sized<kiln_trace_request>();
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(cancelling, Cancelling)

BOOST_AUTO_TEST_CASE(no_family_waits_for_its_compiler_or_leaves_a_marker_behind) {
  for (const Workload workload : kWorkloads) {
    control = MakeControl();
    const UniqueContext context = OpenSteered("cpu");
    const StalledCompiler compiler(root / "gate", control.get());
    BOOST_CHECK_EXCEPTION(workload(context.get())(0), Failure, IsCancellation);
    BOOST_TEST(Snapshot(cache).find("compiling-") == std::string::npos);
  }
}

BOOST_AUTO_TEST_CASE(the_next_call_takes_over_the_compile_that_a_cancelled_one_began) {
  const UniqueContext context = Open("cpu", log.options());
  TraceJob job(32);
  Bytes labels;
  kiln_post_request request = LabelRequest(4, 40, 256, labels);
  {
    const StalledCompiler compiler(root / "gate", control.get());
    BOOST_TEST(job.Generate(context, control.get()) == KILN_ERROR_CANCELLED);
  }
  control = MakeControl();
  request.control = control.get();
  {
    const StalledCompiler compiler(root / "gate", control.get());
    BOOST_TEST(kiln_post_range(context.get(), &request, 0, 39, nullptr) == KILN_ERROR_CANCELLED);
  }
  ExpectHostsResult(TracingGlobally, context.get());
  ExpectHostsResult(Labelling, context.get());
  BOOST_TEST(log.text().find("default plan") == log.text().rfind("default plan"));
}

BOOST_AUTO_TEST_CASE(a_trace_stops_between_launches_and_the_device_is_not_blamed) {
  // The GPU shape splits the first kernel's work for so many events, and only one part signs.
  const UniqueContext context = Open("gpu", log.options());
  TraceJob job(21'024);
  Check(job.Generate(context));
  const std::vector<kiln_felt> expected = job.trace;
  CancelAfter("find_points", 4);
  BOOST_TEST(job.Generate(context, control.get()) == KILN_ERROR_CANCELLED);
  BOOST_TEST(CallsSeen().launches == 1U);
  Check(job.Generate(context));
  BOOST_TEST((job.trace == expected));
  BOOST_TEST(log.text().find("repeating") == std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_scan_stops_between_launches_and_its_session_goes_on) {
  const UniqueContext context = Open("cpu", log.options());
  ScanJob job(context, 129 << 20);
  CancelAfter("find", 4);
  BOOST_TEST(job.Run(control.get()) == KILN_ERROR_CANCELLED);
  BOOST_TEST(CallsSeen().launches == 1U);

  Inject({});
  Check(job.Run(MakeControl().get()));
  BOOST_TEST(job.presence == 1U);
  BOOST_TEST(CallsSeen().launches == 3U);
  BOOST_TEST(log.text().find("repeating") == std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_call_that_can_be_cancelled_queues_only_one_launch_ahead) {
  const UniqueContext context = Open("cpu");
  ScanJob job(context, 129 << 20);
  Inject({});
  BreakDown({.kind = Breakdown::Kind::kLate, .strikes = 1});
  auto call = std::async(std::launch::async, [&] { return job.Run(control.get()); });
  while (CallsSeen().launches < 2) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  std::this_thread::sleep_for(std::chrono::milliseconds(100));  // A third launch has its chance.
  kiln_control_cancel(control.get());
  RunLateWork();
  BOOST_TEST(call.get() == KILN_ERROR_CANCELLED);
  BOOST_TEST(CallsSeen().launches == 2U);
}

// Meson gives pocl two devices.
BOOST_AUTO_TEST_CASE(a_scan_does_not_wait_for_the_compiler_of_a_provider_that_takes_over) {
  const UniqueContext context = MakeContextByName("0,1", log.options());
  ScanJob job(context, 1000);
  BreakDown({.kind = Breakdown::Kind::kSkipped, .strikes = 3});
  const StalledCompiler compiler(root / "gate", control.get());
  BOOST_TEST(job.Run(control.get()) == KILN_ERROR_CANCELLED);
}

BOOST_AUTO_TEST_CASE(a_fault_counts_although_its_repeat_is_cancelled) {
  auto options = Sized<kiln_context_options>();
  options.log_user_data = control.get();
  options.log = [](void* steering, int32_t level, const char* /*message*/) {
    if (level == KILN_LOG_WARNING) kiln_control_cancel(static_cast<kiln_control*>(steering));
  };
  const UniqueContext context = Open("cpu", options);
  ScanJob job(context, 1000);
  BreakDown({.kind = Breakdown::Kind::kSkipped, .strikes = 1});
  BOOST_TEST(job.Run(control.get()) == KILN_ERROR_CANCELLED);
  BOOST_TEST(ContextOf(context.get()).health().faults() == 1U);
}

BOOST_AUTO_TEST_CASE(a_hang_counts_although_the_call_that_began_the_start_was_cancelled) {
  const UniqueContext context = Open("cpu");
  Hashes(Open("cpu").get(), 4, 40);  // The limit is short only once nothing is left to compile.
  const Setting limit("KILN_DEVICE_TIMEOUT", "1");
  Inject({.kind = Fault::Kind::kHung});
  Bytes labels;
  kiln_post_request request = LabelRequest(4, 40, 256, labels);
  request.control = control.get();
  {
    const StalledCompiler compiler(root / "gate", control.get());
    BOOST_TEST(kiln_post_range(context.get(), &request, 0, 39, nullptr) == KILN_ERROR_CANCELLED);
  }
  EXPECT_FAILURE(kiln_post_prepare(context.get(), 4, nullptr), KILN_ERROR_DEVICE, "no longer used");
  BOOST_TEST(FaultsInjected() == 2U);
}

BOOST_AUTO_TEST_CASE(the_hosts_loops_look_at_the_control) {
  impl::Control cancelled;
  cancelled.Cancel();
  TraceJob job(32);
  const std::span records = std::as_bytes(std::span(job.events));
  BOOST_CHECK_EXCEPTION(
      impl::trace::global::GenerateOnHost(records, 32, job.trace.data(), cancelled), Failure,
      IsCancellation);
  BOOST_CHECK_EXCEPTION(impl::trace::GenerateOnHost(impl::trace::Layouts().front(), {}, 32,
                                                    job.trace.data(), cancelled),
                        Failure, IsCancellation);

  const auto rules =
      std::make_shared<impl::scan::Rules>(impl::scan::Compile({.patterns = {"needle"}}));
  const UniqueContext host = Open("host");
  impl::scan::Engine engine(ContextOf(host.get()), rules);
  BOOST_CHECK_EXCEPTION(
      engine.Scan(MemoryView::Of("hay"), {.bounds = std::array{0U, 3U}}, cancelled), Failure,
      IsCancellation);
  const std::array marks{impl::scan::Mark{.region = 0, .rule = 0, .at = 0}};
  BOOST_CHECK_EXCEPTION(
      impl::scan::Locator(*rules).Locate({"hay", std::array{0U, 3U}, marks}, cancelled), Failure,
      IsCancellation);
}

BOOST_AUTO_TEST_CASE(a_cancelled_context_computes_nothing_more_but_gives_its_data_back) {
  for (const char* variant : {"host", "cpu"}) {
    control = MakeControl();
    const UniqueContext context = OpenSteered(variant);
    std::array<float, 1> value{3};
    const UniqueBuffer buffer = MakeBuffer(context.get(), sizeof value);
    WriteBuffer(buffer.get(), std::span<const float>(value));
    const kiln_optim_array array{buffer.get(), 0, 1, KILN_FLOAT32, 0};
    Check(kiln_optim_scale(context.get(), &array, 1, 2));

    kiln_control_cancel(control.get());
    control.reset();
    BOOST_TEST(kiln_optim_scale(context.get(), &array, 1, 2) == KILN_ERROR_CANCELLED);
    BOOST_TEST(kiln_self_test(context.get()) == KILN_ERROR_CANCELLED);
    for (const Workload workload : kWorkloads) {
      BOOST_CHECK_EXCEPTION(workload(context.get())(0), Failure, IsCancellation);
    }
    ReadBuffer(buffer.get(), std::span<float>(value));
    BOOST_TEST(value[0] == 6);
  }
}

BOOST_AUTO_TEST_SUITE_END()
