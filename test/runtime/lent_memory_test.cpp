// A client's host memory, and its CUDA stream and memory.
#include <numeric>
#include <thread>

#include "kiln/trace.h"
#include "runtime/workloads.hpp"
#include "shims/opencl_faults.hpp"
#include "support/cuda_client.hpp"
#include "support/setting.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

kiln_status DoubleFloats(kiln_context* context, std::initializer_list<kiln_buffer*> buffers,
                         uint64_t count) {
  std::vector<kiln_optim_array> arrays;
  for (kiln_buffer* buffer : buffers) arrays.push_back({buffer, 0, count, KILN_FLOAT32, 0});
  return kiln_optim_scale(context, arrays.data(), arrays.size(), 2);
}

// An optimizer whose every array is a buffer of its own.
UniqueOptimizer ScatteredOptimizer(kiln_context* context, size_t tensor_count,
                                   const std::function<UniqueBuffer()>& four_floats) {
  std::vector<UniqueBuffer> buffers;
  std::vector tensors(tensor_count, Sized<kiln_optim_tensor>());
  for (kiln_optim_tensor& tensor : tensors) {
    for (kiln_optim_array* array : {&tensor.p, &tensor.g, &tensor.m, &tensor.v}) {
      *array = {buffers.emplace_back(four_floats()).get(), 0, 4, KILN_FLOAT32, 0};
    }
  }
  return MakeOptimizer(context, tensors);
}

void ClipAndStep(const UniqueOptimizer& optimizer) {
  const kiln_optim_group group = KILN_OPTIM_GROUP_DEFAULTS;
  const kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
  Check(kiln_optim_step(optimizer.get(), &group, 1, &clipping));
}

struct HostLender {
  [[nodiscard]] UniqueBuffer Wrap(size_t first, size_t count) {
    return WrapHost(context.get(), std::span(floats).subspan(first, count), owner);
  }

  std::vector<float> floats = std::vector<float>(3000, 1);
  std::shared_ptr<int> owner = std::make_shared<int>();
  UniqueContext context = Open(VariantUnderTest());
};

// The stand-in ends the process at any call that would wait for the stream while it is held up.
struct CudaLender {
  CudaLender() {
    CallCuda("cuMemAllocHost_v2", &gate, sizeof *gate);
    *gate = 0;
  }

  void HoldStreamUp() const { CallCuda("cuStreamWaitValue32_v2", stream, gate, *gate + 1, 0U); }
  void LetStreamRun() const { ++*gate; }

  [[nodiscard]] UniqueBuffer Wrap(const std::shared_ptr<char>& memory, size_t size) const {
    return WrapCuda(context.get(), std::span(memory.get(), size), memory);
  }

  uint32_t* gate = nullptr;
  CUstream_st* stream = NewStream();
  UniqueContext context = MakeContextOnStream(stream);
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(host_memory, HostLender)

BOOST_AUTO_TEST_CASE(work_is_in_place_at_any_address_and_touches_nothing_else) {
  for (const size_t first : {0U, 1U, 33U, 1025U}) {
    std::ranges::fill(floats, 1);
    const UniqueBuffer buffer = Wrap(first, 100);
    floats[first] = 5;  // After the wrapping, so that a copy would miss it.
    Check(DoubleFloats(context.get(), {buffer.get()}, 100));
    Check(kiln_context_finish(context.get()));
    BOOST_TEST(floats[first] == 10);
    BOOST_TEST(std::accumulate(floats.begin(), floats.end(), 0.0) == 2900 + 10 + (99 * 2));
  }
}

BOOST_AUTO_TEST_CASE(overlap_is_judged_by_address) {
  const UniqueBuffer low = Wrap(0, 10);
  EXPECT_FAILURE(DoubleFloats(context.get(), {low.get(), Wrap(9, 10).get()}, 10), kInvalid,
                 "overlap");
  BOOST_TEST(DoubleFloats(context.get(), {low.get(), Wrap(10, 10).get()}, 10) == KILN_OK);

  const UniqueBuffer output = Wrap(100, 1000);
  auto request = Sized<kiln_trace_request>();
  request.trace = KILN_TRACE_MAIN;
  request.count = 1;
  request.records = &floats[101];
  request.output_buffer = output.get();
  EXPECT_FAILURE(kiln_trace_generate(context.get(), &request, nullptr), kInvalid, "overlap");
}

BOOST_AUTO_TEST_CASE(the_client_is_told_once_the_last_user_has_finished) {
  size_t next = 0;
  UniqueOptimizer optimizer =
      ScatteredOptimizer(context.get(), 1, [&] { return Wrap(4 * next++, 4); });
  ClipAndStep(optimizer);
  Check(kiln_context_finish(context.get()));
  BOOST_TEST(owner.use_count() == 5);
  ClipAndStep(optimizer);
  optimizer.reset();
  Check(kiln_context_finish(context.get()));
  BOOST_TEST(owner.use_count() == 1);

  Check(DoubleFloats(context.get(), {Wrap(0, 4).get()}, 4));
  context.reset();
  BOOST_TEST(owner.use_count() == 1);
}

BOOST_AUTO_TEST_CASE(an_owner_that_holds_only_a_deleter_is_kept_too) {
  bool is_freed = false;
  UniqueBuffer buffer = WrapHost(context.get(), std::span(floats),
                                 std::shared_ptr<void>(nullptr, [&](void*) { is_freed = true; }));
  BOOST_TEST(!is_freed);
  buffer.reset();
  BOOST_TEST(is_freed);
}

BOOST_AUTO_TEST_CASE(with_no_owner_whatever_goes_last_waits_for_the_work) {
  std::vector<float> many(4'000'000, 1);
  {
    const UniqueBuffer buffer = WrapHost(context.get(), std::span(many));
    for (int i = 0; i < 8; ++i) Check(DoubleFloats(context.get(), {buffer.get()}, many.size()));
  }
  BOOST_TEST((many.back() == 256 && std::ranges::count(many, 256.0F) == std::ssize(many)));

  // Here the buffers' handles are gone before the step, which queues behind the same work again.
  size_t next = 0;
  UniqueOptimizer optimizer = ScatteredOptimizer(context.get(), 1, [&] {
    return WrapHost(context.get(), std::span(floats).subspan(4 * next++, 4));
  });
  const UniqueBuffer other = WrapHost(context.get(), std::span(many));
  ClipAndStep(optimizer);
  Check(kiln_context_finish(context.get()));
  const float before = floats[0];
  for (int i = 0; i < 8; ++i) Check(DoubleFloats(context.get(), {other.get()}, many.size()));
  ClipAndStep(optimizer);
  optimizer.reset();
  BOOST_TEST(floats[0] < before);
}

BOOST_AUTO_TEST_CASE(the_callback_may_call_kiln) {
  static int calls = 0;
  const auto release = [](void* same) {
    calls += kiln_context_finish(static_cast<kiln_context*>(same)) == KILN_OK ? 1 : 100;
  };
  kiln_buffer* buffer = nullptr;
  Check(kiln_buffer_wrap_host(context.get(), floats.data(), 4000, 0, release, context.get(),
                              &buffer));
  Check(DoubleFloats(context.get(), {buffer}, 1000));
  kiln_buffer_destroy(buffer);
  Check(kiln_context_finish(context.get()));
  BOOST_TEST(calls == 1);
}

BOOST_AUTO_TEST_CASE(separate_allocations_take_no_more_launches_than_one_tensor) {
  size_t next = 0;
  const auto launches = [&](size_t tensors, const std::function<UniqueBuffer()>& four_floats) {
    const UniqueOptimizer optimizer = ScatteredOptimizer(context.get(), tensors, four_floats);
    Inject({});
    ClipAndStep(optimizer);
    return CallsSeen().launches;
  };
  const auto wrapped = [&] { return Wrap(4 * next++, 4); };
  const uint64_t fewest = launches(1, wrapped);
  BOOST_TEST(launches(148, wrapped) == fewest);
  BOOST_TEST(launches(148, [&] { return MakeBuffer(context.get(), 16); }) == fewest);
}

BOOST_AUTO_TEST_CASE(bad_arguments) {
  kiln_buffer* made = nullptr;
  const auto wrap = [&](void* pointer, uint64_t size) {
    return kiln_buffer_wrap_host(context.get(), pointer, size, 0, nullptr, nullptr, &made);
  };
  EXPECT_FAILURE(wrap(nullptr, 4), kInvalid, "pointer is null");
  EXPECT_FAILURE(wrap(floats.data(), 0), kInvalid, "size is 0");
  EXPECT_FAILURE(wrap(floats.data(), UINT64_MAX), kInvalid, "size is");

  const UniqueBuffer constant = WrapHost(context.get(), std::span<const float>(floats));
  EXPECT_FAILURE(DoubleFloats(context.get(), {constant.get()}, 1), kInvalid, "read-only");
  EXPECT_FAILURE(kiln_buffer_write(constant.get(), 0, "a", 1), kInvalid, "read-only");
  const UniqueBuffer odd =
      WrapHost(context.get(), std::as_writable_bytes(std::span(floats)).subspan(1));
  EXPECT_FAILURE(DoubleFloats(context.get(), {odd.get()}, 1), kInvalid, "not a multiple of 4");
  EXPECT_FAILURE(kiln_buffer_wrap_cuda(context.get(), floats.data(), 4, 0, nullptr, nullptr, &made),
                 kInvalid, "not a CUDA device");
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_FIXTURE_TEST_SUITE(cuda_stream, CudaLender)

BOOST_AUTO_TEST_CASE(there_is_no_opencl_and_every_family_is_right) {
  BOOST_TEST(kiln_provider_count() == 2U);
  for (const Workload workload : kWorkloads) ExpectHostsResult(workload, context.get());
  const Setting without_pools("STANDIN_POOLS", "0");
  ExpectHostsResult(TracingToBuffer, MakeContextOnStream(stream).get());
}

BOOST_AUTO_TEST_CASE(work_runs_in_order_with_the_clients_and_no_call_waits_for_the_stream) {
  const std::shared_ptr<char> memory = NewCudaMemory(4);
  HoldStreamUp();
  CallCuda("cuMemsetD8Async", memory.get(), uint8_t{0x40}, size_t{4}, stream);
  // Even a family's first use, the growth of its memory, and the end of its handles.
  Check(DoubleFloats(context.get(), {Wrap(memory, 4).get()}, 1));
  ClipAndStep(ScatteredOptimizer(context.get(), 3, [&] { return Wrap(NewCudaMemory(16), 16); }));
  for (const uint64_t rows : {32U, 100'000U}) {
    const std::vector<kiln_felt> records(4 * rows);
    const UniqueBuffer output = MakeBuffer(context.get(), 16 * rows);
    auto request = Sized<kiln_trace_request>();
    request.trace = KILN_TRACE_MAIN;
    request.count = rows;
    request.records = records.data();
    request.output_buffer = output.get();
    Check(kiln_trace_generate(context.get(), &request, nullptr));
  }
  BOOST_TEST(memory.use_count() == 2);
  LetStreamRun();
  uint32_t bits = 0;
  CallCuda("cuMemcpyDtoHAsync_v2", &bits, memory.get(), size_t{4}, stream);
  BOOST_TEST(bits == 0x40c04040U);
  Check(kiln_context_finish(context.get()));
  BOOST_TEST(memory.use_count() == 1);
}

BOOST_AUTO_TEST_CASE(a_rank_may_wait_for_its_peers_beyond_the_limit) {
  const Round training = Training(context.get());
  training(0);
  const Setting limit("KILN_DEVICE_TIMEOUT", "1");
  HoldStreamUp();
  const std::jthread slow_peers([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(1500));
    LetStreamRun();
  });
  BOOST_CHECK_NO_THROW(training(1));
}

BOOST_AUTO_TEST_CASE(memory_with_no_owner_may_be_freed_right_after_its_buffer) {
  {
    const std::shared_ptr<char> memory = NewCudaMemory(4);
    const UniqueBuffer buffer = WrapCuda(context.get(), std::span(memory.get(), 4));
    Check(DoubleFloats(context.get(), {buffer.get()}, 1));
  }
  BOOST_TEST(kiln_context_finish(context.get()) == KILN_OK, kiln_last_error());
}

BOOST_AUTO_TEST_CASE(kiln_lends_its_own_stream_and_memory) {
  const UniqueContext own = Open("cuda-only");
  const UniqueBuffer buffer = MakeBuffer(own.get(), 4);
  CUstream_st* lent = nullptr;
  void* pointer = nullptr;
  Check(kiln_context_get_stream(own.get(), &lent));
  Check(kiln_buffer_get_cuda(buffer.get(), &pointer));
  CallCuda("cuMemsetD8Async", pointer, uint8_t{'k'}, size_t{3}, lent);
  std::string text(4, ' ');
  ReadBuffer(buffer.get(), std::span(text));
  BOOST_TEST(text == std::string("kkk\0", 4));
}

BOOST_AUTO_TEST_CASE(the_default_stream_needs_a_current_context) {
  kiln_context* made = nullptr;
  EXPECT_FAILURE(kiln_context_create_on_stream(nullptr, nullptr, &made), kInvalid, "no current");
  const CurrentCard card;
  ExpectHostsResult(Training, MakeContextOnStream(nullptr).get());
}

BOOST_AUTO_TEST_CASE(unsuitable_objects_are_refused) {
  const std::shared_ptr<char> memory = NewCudaMemory(16);
  kiln_buffer* made = nullptr;
  const auto wrap = [&](void* pointer, uint64_t size) {
    return kiln_buffer_wrap_cuda(context.get(), pointer, size, 0, nullptr, nullptr, &made);
  };
  EXPECT_FAILURE(wrap(&stream, 4), kInvalid, "first byte");
  EXPECT_FAILURE(wrap(memory.get() + 4, 13), kInvalid, "last byte");
  EXPECT_FAILURE(kiln_buffer_wrap_host(context.get(), &stream, 4, 0, nullptr, nullptr, &made),
                 kInvalid, "in place");
  const UniqueBuffer buffer = Wrap(memory, 16);
  EXPECT_FAILURE(DoubleFloats(context.get(), {buffer.get(), Wrap(memory, 4).get()}, 1), kInvalid,
                 "overlap");

  CallCuda("cuStreamBeginCapture_v2", stream, 0);
  EXPECT_FAILURE(DoubleFloats(context.get(), {buffer.get()}, 1), kInvalid, "CUDA graph");
  CallCuda("cuStreamEndCapture", stream, nullptr);
  BOOST_TEST(DoubleFloats(context.get(), {buffer.get()}, 1) == KILN_OK);
}

BOOST_AUTO_TEST_CASE(a_capture_on_another_stream_is_no_obstacle) {
  CUstream_st* const other = NewStream();
  CallCuda("cuStreamBeginCapture_v2", other, 0);
  ExpectHostsResult(Training, context.get());
  CallCuda("cuStreamEndCapture", other, nullptr);
}

// It spoils the card for the rest of the process, so it comes last.
BOOST_AUTO_TEST_CASE(the_stand_in_exposes_memory_that_is_freed_too_early) {
  CallCuda("cuMemsetD8Async", NewCudaMemory(4).get(), uint8_t{1}, size_t{4}, stream);
  EXPECT_FAILURE(kiln_context_finish(context.get()), KILN_ERROR_DEVICE, "error 700");
}

BOOST_AUTO_TEST_SUITE_END()
