// The OpenCL objects that a client hands in, or borrows.
#include "core/abi.hpp"
#include "runtime/devices/lineup.hpp"
#include "runtime/opencl/backend.hpp"
#include "runtime/opencl/opencl.hpp"
#include "runtime/work/buffer.hpp"

namespace kiln::impl {
namespace {

auto AsArgument(const char* name, const void* handle, const auto& call) {
  if (handle == nullptr) Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is null; it is required", name);
  try {
    return call();
  } catch (const cl::Error& error) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is not valid: {}", name, Describe(error));
  }
}

uint32_t ProviderOf(cl_device_id device) {
  // A sub-device counts as the device that it is part of.
  while (device != nullptr) {
    for (const Provider& provider : Discover().providers) {
      if (provider.opencl_device == device) return provider.id;
    }
    if (clGetDeviceInfo(device, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id),
                        static_cast<void*>(&device), nullptr) != CL_SUCCESS) {
      break;
    }
  }
  Fail(KILN_ERROR_UNKNOWN_PROVIDER, "Kiln cannot use the queue's device; kiln-info says why");
}

Buffer AdoptMemory(OpenClHeap& heap, cl_mem handle) {
  const cl::Buffer buffer(handle, true);
  if (buffer.getInfo<CL_MEM_CONTEXT>()() != heap.context()()) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "memory belongs to another cl_context; see kiln_context_create_on_queue");
  }
  const cl_mem_flags flags = buffer.getInfo<CL_MEM_FLAGS>();
  if (buffer.getInfo<CL_MEM_TYPE>() != CL_MEM_OBJECT_BUFFER || (flags & CL_MEM_WRITE_ONLY) != 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "memory must be a buffer that kernels may read");
  }
  return {.size = buffer.getInfo<CL_MEM_SIZE>(),
          .read_only = (flags & CL_MEM_READ_ONLY) != 0,
          .host_may_read = (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0,
          .host_may_write = (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY)) == 0,
          .on_device = heap.Adopt(buffer)};
}

// The client may retain the sub-buffer beyond Kiln's buffer, so it has a share in the lease.
std::unique_ptr<DeviceMemory> SubBufferOf(const Buffer& part) {
  const auto& slab = static_cast<const OpenClMemory&>(*part.on_device);
  const cl_buffer_region region{.origin = part.device_offset, .size = part.size};
  cl::Buffer buffer =
      cl::Buffer(slab.buffer).createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  // Where the driver refuses the callback, as Wine 8 does, those bytes are never reused.
  using Lease = decltype(part.lease);
  const auto let_go = [](cl_mem /*buffer*/, void* lease) { delete static_cast<Lease*>(lease); };
  clSetMemObjectDestructorCallback(buffer(), let_go, new Lease(part.lease));
  return slab.heap->Adopt(std::move(buffer));
}

}  // namespace

ClientQueue AdoptQueue(_cl_command_queue* handle) {
  return AsArgument("queue", handle, [&] {
    const auto queue = cl::CommandQueue(handle, true);
    if ((queue.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "queue is out-of-order; it must be in-order");
    }
    const auto connect = [queue](const Context& context) {
      return ConnectOpenCl(context.provider(), context.cache(), context.log(), queue());
    };
    return ClientQueue{.provider = ProviderOf(queue.getInfo<CL_QUEUE_DEVICE>()()),
                       .api = Api::kOpenCl,
                       .connect = connect};
  });
}

}  // namespace kiln::impl

using namespace kiln;
using namespace kiln::impl;

kiln_status kiln_buffer_wrap(kiln_context* context, cl_mem memory, kiln_buffer** buffer) {
  return Guard([&] {
    kiln_buffer*& created = ClearedOutput(buffer, "buffer");
    Context& owner = ContextOf(context);
    owner.LendQueue(Api::kOpenCl);
    Buffer adopted;
    owner.queue().WithLock([&] {
      OpenClHeap& heap = HeapOf(owner.queue().backend());
      adopted = AsArgument("memory", memory, [&] { return AdoptMemory(heap, memory); });
    });
    adopted.context = owner.shared_from_this();
    created = new kiln_buffer{std::make_shared<Buffer>(std::move(adopted))};
  });
}

kiln_status kiln_context_get_queue(kiln_context* context, cl_command_queue* queue) {
  return Guard([&] {
    cl_command_queue& lent = Required(queue, "queue");
    lent = static_cast<cl_command_queue>(ContextOf(context).LendQueue(Api::kOpenCl));
  });
}

kiln_status kiln_buffer_get_mem(kiln_buffer* buffer, cl_mem* memory) {
  return Guard([&] {
    Buffer& lent = *Required(buffer, "buffer").shared;
    lent.context->RequireApi(Api::kOpenCl);
    if (lent.in_place != nullptr) {
      Fail(KILN_ERROR_INVALID_ARGUMENT,
           "the buffer wraps host memory, so it has no cl_mem to lend");
    }
    const bool is_part = lent.lease != nullptr;
    if (is_part) {
      lent.context->queue().WithLock([&] {
        if (!lent.lent_part) lent.lent_part = Translated([&] { return SubBufferOf(lent); });
      });
    }
    Required(memory, "memory") = BufferOf(is_part ? *lent.lent_part : *lent.on_device)();
  });
}
