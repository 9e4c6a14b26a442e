#include "runtime/buffer.hpp"

#include "core/abi.hpp"
#include "runtime/driver_life.hpp"

namespace kiln {

std::shared_ptr<Buffer> CheckedRange(const Context& context, const kiln_buffer* buffer,
                                     uint64_t offset, uint64_t count, uint64_t element_bytes,
                                     Access access, std::string_view name) {
  if (buffer == nullptr) {
    if (count == 0) return nullptr;
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} has a null buffer; it is required", name);
  }
  const Buffer& memory = *buffer->shared;
  if (memory.context != &context) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is in a buffer of another context", name);
  }
  if (access == Access::kWrite && memory.read_only) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is written, but its cl_mem is read-only", name);
  }
  const uint64_t capacity = memory.size / element_bytes;
  if (offset > capacity || count > capacity - offset) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "{}: {} elements of {} bytes at offset {} do not fit in a buffer of {} bytes", name, count,
         element_bytes, offset, memory.size);
  }
  return buffer->shared;
}

namespace {

// Null when there is nothing to transfer.
Buffer* CheckTransfer(kiln_buffer* handle, uint64_t offset, const void* host, uint64_t count,
                      Access access) {
  Buffer& buffer = *Required(handle, "buffer").shared;
  if (!(access == Access::kRead ? buffer.host_may_read : buffer.host_may_write)) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "the flags of the buffer's cl_mem forbid this transfer");
  }
  if (offset > buffer.size || count > buffer.size - offset) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} bytes at offset {} do not fit in a buffer of {}", count,
         offset, buffer.size);
  }
  if (count == 0) return nullptr;
  Required(static_cast<const char*>(host), "the host pointer");
  return &buffer;
}

}  // namespace
}  // namespace kiln

using namespace kiln;

kiln_status kiln_buffer_create(kiln_context* context, uint64_t size, kiln_buffer** buffer) {
  return Guard([&] {
    kiln_buffer*& created = Required(buffer, "buffer") = nullptr;
    const uint64_t limit = Required(context, "context").largest_buffer();
    if (size == 0 || size > limit) {
      Fail(size == 0 ? KILN_ERROR_INVALID_ARGUMENT : KILN_ERROR_OUT_OF_MEMORY,
           "size is {}; {} allows 1 to {} bytes", size, context->title(), limit);
    }
    auto shared = std::make_shared<Buffer>();
    shared->context = context;
    shared->size = size;

    if (context->queues_on_host()) {
      shared->on_host = std::make_unique<Pages>(size);
    } else {
      Queue& queue = context->queue();
      queue.TakeTurn([&] { shared->on_device = queue.backend().Allocate(size); });
    }
    shared->start.first = shared->on_host ? reinterpret_cast<uintptr_t>(shared->on_host->data())
                                          : shared->on_device->handle();
    created = new kiln_buffer{std::move(shared)};
  });
}

void kiln_buffer_destroy(kiln_buffer* buffer) { Destroy(buffer); }

kiln_status kiln_buffer_write(kiln_buffer* buffer, uint64_t offset, const void* source,
                              uint64_t size) {
  return Guard([&] {
    const Buffer* const to = CheckTransfer(buffer, offset, source, size, Access::kWrite);
    if (to == nullptr) return;
    Queue& queue = to->context->queue();
    queue.TakeTurn([&] {
      if (to->on_host) {
        std::memcpy(to->on_host->data() + offset, source, size);
        return;
      }
      queue.backend().Write(*to->on_device, offset, {static_cast<const std::byte*>(source), size});
      queue.Finish();
    });
  });
}

kiln_status kiln_buffer_read(kiln_buffer* buffer, uint64_t offset, void* destination,
                             uint64_t size) {
  return Guard([&] {
    const Buffer* const from = CheckTransfer(buffer, offset, destination, size, Access::kRead);
    if (from == nullptr) return;
    Queue& queue = from->context->queue();
    queue.TakeTurn([&] {
      if (from->on_host) {
        std::memcpy(destination, from->on_host->data() + offset, size);
        return;
      }
      queue.backend().Read(*from->on_device, offset, {static_cast<std::byte*>(destination), size});
      queue.Finish();
    });
  });
}
