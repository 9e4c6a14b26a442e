// A client's own queue and memory.
#include <CL/cl.h>

#include <thread>

#include "kiln/opencl.h"
#include "kiln/trace.h"
#include "runtime/workloads.hpp"
#include "shims/opencl_faults.hpp"
#include "support/setting.hpp"
#include "support/support.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

using OwnQueue = std::unique_ptr<_cl_command_queue, Destroyer<clReleaseCommandQueue>>;
using Memory = std::unique_ptr<_cl_mem, Destroyer<clReleaseMemObject>>;

struct Client {
  Client() {
    cl_platform_id platform = nullptr;
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    own.reset(clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr));
    queue.reset(clCreateCommandQueue(own.get(), device, 0, nullptr));
    kiln_context* made = nullptr;
    Check(kiln_context_create_on_queue(queue.get(), nullptr, &made));
    context.reset(made);
  }

  [[nodiscard]] Memory Allocate(cl_mem_flags flags) const {
    return Memory(clCreateBuffer(own.get(), flags, 4096, nullptr, nullptr));
  }

  [[nodiscard]] UniqueBuffer Wrap(const Memory& memory) const {
    kiln_buffer* buffer = nullptr;
    Check(kiln_buffer_wrap(context.get(), memory.get(), &buffer));
    return UniqueBuffer(buffer);
  }

  cl_device_id device = nullptr;
  std::unique_ptr<_cl_context, Destroyer<clReleaseContext>> own;
  OwnQueue queue;
  UniqueContext context;
};

kiln_trace_request ConvertRequest(kiln_buffer* output) {
  auto request = Sized<kiln_trace_request>();
  request.trace = KILN_TRACE_MAIN;
  request.output_buffer = output;
  return request;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(interop, Client)

BOOST_AUTO_TEST_CASE(kilns_work_runs_in_order_with_the_clients) {
  const Memory memory = Allocate(CL_MEM_READ_WRITE);
  const UniqueBuffer buffer = Wrap(memory);
  const float three = 3;
  clEnqueueFillBuffer(queue.get(), memory.get(), &three, 4, 0, 4096, 0, nullptr, nullptr);
  const kiln_optim_array middle{buffer.get(), 1, 2, KILN_FLOAT32, 0};
  Check(kiln_optim_scale(context.get(), &middle, 1, 2));
  std::vector<float> values(4);
  clEnqueueReadBuffer(queue.get(), memory.get(), CL_TRUE, 0, 16, values.data(), 0, nullptr,
                      nullptr);
  BOOST_TEST(values == std::vector<float>({3, 6, 6, 3}));
}

BOOST_AUTO_TEST_CASE(the_time_of_the_clients_work_does_not_count) {
  const Memory memory = Allocate(CL_MEM_READ_WRITE);
  const UniqueBuffer buffer = Wrap(memory);
  const kiln_optim_array array{buffer.get(), 0, 1, KILN_FLOAT32, 0};
  WriteBuffer(buffer.get(), std::span<const float>(std::array{1.0F}));
  Check(kiln_optim_scale(context.get(), &array, 1, 2));
  Check(kiln_context_finish(context.get()));
  const Setting limit("KILN_DEVICE_TIMEOUT", "1");
  // It comes before Kiln's work, and then after it.
  for (const bool is_first : {true, false}) {
    cl_event peers = clCreateUserEvent(own.get(), nullptr);
    const std::jthread slow_peers([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(1500));
      clSetUserEventStatus(peers, CL_COMPLETE);
      clReleaseEvent(peers);
    });
    if (is_first) clEnqueueMarkerWithWaitList(queue.get(), 1, &peers, nullptr);
    Check(kiln_optim_scale(context.get(), &array, 1, 2));
    if (!is_first) clEnqueueMarkerWithWaitList(queue.get(), 1, &peers, nullptr);
    BOOST_TEST(kiln_context_finish(context.get()) == KILN_OK, kiln_last_error());
  }
  float value = 0;
  ReadBuffer(buffer.get(), std::span(&value, 1));
  BOOST_TEST(value == 8);
}

BOOST_AUTO_TEST_CASE(nor_does_it_count_for_labels_or_a_first_check_when_it_has_every_core) {
  const auto hashes = Hashes(context.get(), 4, 40);
  const UniqueScanRules rules = CompileRules(std::array<std::string_view, 1>{"a"});
  MakeScanSession(Open("").get(), rules.get());  // So that none of the time goes into compiling.
  const Setting limit("KILN_DEVICE_TIMEOUT", "1");
  const auto keep_cores_busy = [&] {
    const OwnQueue other(clCreateCommandQueue(own.get(), device, 0, nullptr));
    const auto sleep = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(2500)); };
    // The tests give pocl two threads.
    for (cl_command_queue each : {other.get(), queue.get()}) {
      clEnqueueNativeKernel(each, sleep, nullptr, 0, 0, nullptr, nullptr, 0, nullptr, nullptr);
      clFlush(each);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  };
  // Twice, since a device is reopened after its first hang.
  keep_cores_busy();
  BOOST_TEST((Hashes(context.get(), 4, 40) == hashes));
  keep_cores_busy();
  BOOST_TEST((Hashes(context.get(), 4, 40) == hashes));
  keep_cores_busy();
  BOOST_CHECK_NO_THROW(MakeScanSession(context.get(), rules.get()));
}

BOOST_AUTO_TEST_CASE(a_read_leaves_its_destination_alone_until_the_clients_upload_is_done) {
  const Memory memory = Allocate(CL_MEM_READ_WRITE);
  const UniqueBuffer buffer = Wrap(memory);
  std::string text = "there and back";
  cl_event gate = clCreateUserEvent(own.get(), nullptr);
  clEnqueueWriteBuffer(queue.get(), memory.get(), CL_FALSE, 0, text.size(), text.data(), 1, &gate,
                       nullptr);
  const std::jthread opener([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
  });
  Check(kiln_buffer_read(buffer.get(), 0, text.data(), text.size()));
  BOOST_TEST(text == "there and back");
}

BOOST_AUTO_TEST_CASE(a_buffer_over_host_memory_can_be_read_into_that_memory) {
  alignas(128) std::array<float, 4> values{1, 2, 3, 4};
  const Memory memory(
      clCreateBuffer(own.get(), CL_MEM_USE_HOST_PTR, sizeof values, values.data(), nullptr));
  const UniqueBuffer buffer = Wrap(memory);
  const kiln_optim_array all{buffer.get(), 0, values.size(), KILN_FLOAT32, 0};
  Check(kiln_optim_scale(context.get(), &all, 1, 2));
  Check(kiln_buffer_read(buffer.get(), 0, values.data(), 4));
  Check(kiln_buffer_read(buffer.get(), 4, &values[1], 12));
  BOOST_TEST((values == std::array<float, 4>{2, 4, 6, 8}));
}

BOOST_AUTO_TEST_CASE(a_client_borrows_kilns_queue_and_memory) {
  const UniqueContext lender = Open("cpu");
  const UniqueBuffer buffer = MakeBuffer(lender.get(), 2 << 20);
  cl_command_queue lent_queue = nullptr;
  cl_mem lent_memory = nullptr;
  Check(kiln_context_get_queue(lender.get(), &lent_queue));
  Check(kiln_buffer_get_mem(buffer.get(), &lent_memory));
  clEnqueueFillBuffer(lent_queue, lent_memory, "ab", 2, 0, 4, 0, nullptr, nullptr);
  std::string text = "...";
  Check(kiln_buffer_read(buffer.get(), 1, text.data(), 3));
  BOOST_TEST(text == "bab");
}

BOOST_AUTO_TEST_CASE(kiln_retains_what_it_is_given) {
  const UniqueBuffer buffer = Wrap(Allocate(CL_MEM_READ_WRITE));
  queue.reset();
  own.reset();
  std::string text = "....";
  Check(kiln_buffer_write(buffer.get(), 4092, "kiln", 4));
  Check(kiln_buffer_read(buffer.get(), 4092, text.data(), 4));
  BOOST_TEST(text == "kiln");
}

BOOST_AUTO_TEST_CASE(retained_memory_outlives_the_buffer_that_lent_it) {
  UniqueBuffer lender = MakeBuffer(context.get(), 2 << 20);
  cl_mem lent = nullptr;
  Check(kiln_buffer_get_mem(lender.get(), &lent));
  clRetainMemObject(lent);
  const UniqueBuffer heir = Wrap(Memory(lent));
  Check(kiln_buffer_write(lender.get(), 0, "kiln", 4));
  lender.reset();
  std::string text = "....";
  Check(kiln_buffer_read(heir.get(), 0, text.data(), 4));
  BOOST_TEST(text == "kiln");
}

// A call that waited would never return.
BOOST_AUTO_TEST_CASE(calls_return_while_the_queue_is_held_up) {
  UniqueBuffer buffer = MakeBuffer(context.get(), 2 << 20);
  cl_event gate = clCreateUserEvent(own.get(), nullptr);
  clEnqueueBarrierWithWaitList(queue.get(), 1, &gate, nullptr);
  const std::vector<kiln_trace_convert_event> events(5000);
  kiln_trace_request request = ConvertRequest(buffer.get());
  request.records = events.data();
  for (const uint64_t count : {10U, 5000U}) {
    request.count = count;
    Check(kiln_trace_generate(context.get(), &request, nullptr));
  }
  const auto at = [&](uint64_t i) { return kiln_optim_array{buffer.get(), i, 1, 0, 0}; };
  const kiln_optim_tensor tensor{sizeof tensor, at(0), at(1), at(2), at(3), {}, {}, 0, {}, {}, {}};
  const UniqueOptimizer optimizer = MakeOptimizer(context.get(), {&tensor, 1});
  const kiln_optim_group group = KILN_OPTIM_GROUP_DEFAULTS;
  const kiln_optim_clipping clipping = KILN_OPTIM_CLIPPING_DEFAULTS;
  Check(kiln_optim_step(optimizer.get(), &group, 1, &clipping));
  buffer.reset();
  clSetUserEventStatus(gate, CL_COMPLETE);
  clReleaseEvent(gate);
  BOOST_TEST(kiln_context_finish(context.get()) == KILN_OK);
}

BOOST_AUTO_TEST_CASE(a_failed_call_does_not_hide_a_failure_of_queued_work) {
  const UniqueBuffer buffer = MakeBuffer(context.get(), 4);
  const kiln_optim_array array{buffer.get(), 0, 1, KILN_FLOAT32, 0};
  Check(kiln_optim_scale(context.get(), &array, 1, 2));  // Its first use waits for a check.
  Check(kiln_context_finish(context.get()));
  Inject({.kind = Fault::Kind::kLateFailure});
  Check(kiln_optim_scale(context.get(), &array, 1, 2));
  FailLaunches(CL_MEM_OBJECT_ALLOCATION_FAILURE);
  BOOST_TEST(kiln_optim_scale(context.get(), &array, 1, 2) == KILN_ERROR_OUT_OF_MEMORY);
  Inject({});
  EXPECT_FAILURE(kiln_context_finish(context.get()), KILN_ERROR_DEVICE, "queued work");
  BOOST_TEST(kiln_context_finish(context.get()) == KILN_OK);
}

BOOST_AUTO_TEST_CASE(memory_that_the_host_may_not_touch_still_has_its_records_checked) {
  const Memory hidden = Allocate(CL_MEM_HOST_NO_ACCESS);
  const uint32_t bad = ~0U;
  clEnqueueFillBuffer(queue.get(), hidden.get(), &bad, 4, 0, 4096, 0, nullptr, nullptr);
  const UniqueBuffer buffer = Wrap(hidden);
  kiln_trace_request request = ConvertRequest(buffer.get());
  request.records_buffer = buffer.get();
  request.records_offset = 4000;
  request.count = request.check = 1;
  EXPECT_FAILURE(kiln_trace_generate(context.get(), &request, nullptr), kInvalid,
                 "record 0: word 0");
  EXPECT_FAILURE(kiln_buffer_write(buffer.get(), 0, "a", 1), kInvalid, "forbid");
}

BOOST_AUTO_TEST_CASE(overlap_is_seen_through_wrappers_and_sub_buffers) {
  const Memory memory = Allocate(CL_MEM_READ_WRITE);
  const cl_buffer_region region{2048, 2048};
  const Memory half(
      clCreateSubBuffer(memory.get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
  const UniqueBuffer whole = Wrap(memory);
  const UniqueBuffer upper = Wrap(half);
  const std::array arrays{kiln_optim_array{whole.get(), 0, 513, KILN_FLOAT32, 0},
                          kiln_optim_array{upper.get(), 0, 1, KILN_FLOAT32, 0}};
  EXPECT_FAILURE(kiln_optim_scale(context.get(), arrays.data(), 2, 2), kInvalid, "overlap");
}

BOOST_AUTO_TEST_CASE(unsuitable_objects_are_refused) {
  kiln_context* made = nullptr;
  const OwnQueue unordered(
      clCreateCommandQueue(own.get(), device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr));
  EXPECT_FAILURE(kiln_context_create_on_queue(unordered.get(), nullptr, &made), kInvalid,
                 "in-order");
  EXPECT_FAILURE(kiln_context_create_on_queue(nullptr, nullptr, &made), kInvalid, "queue is null");

  kiln_buffer* buffer = nullptr;
  const Memory read_only = Allocate(CL_MEM_READ_ONLY);
  EXPECT_FAILURE(kiln_buffer_wrap(Client().context.get(), read_only.get(), &buffer), kInvalid,
                 "another cl_context");
  EXPECT_FAILURE(kiln_buffer_wrap(Open("host").get(), read_only.get(), &buffer), kInvalid,
                 "not an OpenCL device");
  EXPECT_FAILURE(kiln_buffer_wrap(context.get(), Allocate(CL_MEM_WRITE_ONLY).get(), &buffer),
                 kInvalid, "may read");
  const UniqueBuffer wrapped = Wrap(read_only);
  const kiln_optim_array array{wrapped.get(), 0, 1, KILN_FLOAT32, 0};
  EXPECT_FAILURE(kiln_optim_scale(context.get(), &array, 1, 2), kInvalid, "read-only");
}

BOOST_AUTO_TEST_SUITE_END()
