#include "runtime/buffer.hpp"

#include "core/abi.hpp"

namespace kiln {
namespace {

void CheckTransfer(const Buffer& buffer, bool is_allowed, uint64_t offset, const void* host,
                   uint64_t bytes) {
  if (!is_allowed) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "the flags of the buffer's cl_mem forbid this transfer");
  }
  if (offset > buffer.size || bytes > buffer.size - offset) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} bytes at offset {} do not fit in a buffer of {}", bytes,
         offset, buffer.size);
  }
  if (bytes != 0) Required(static_cast<const char*>(host), "the host pointer");
}

}  // namespace

void Buffer::Write(uint64_t offset, const void* source, uint64_t bytes) const {
  CheckTransfer(*this, host_may_write, offset, source, bytes);
  if (bytes == 0) return;
  Queue& queue = context->queue();
  queue.WithLock([&] {
    if (on_host) {
      std::memcpy(on_host->data() + offset, source, bytes);
    } else {
      queue.backend().Write(*on_device, offset, {static_cast<const std::byte*>(source), bytes});
      queue.Finish();
    }
  });
}

void Buffer::Read(uint64_t offset, void* destination, uint64_t bytes) const {
  CheckTransfer(*this, host_may_read, offset, destination, bytes);
  if (bytes == 0) return;
  Queue& queue = context->queue();
  queue.WithLock([&] {
    const std::span to(static_cast<std::byte*>(destination), bytes);
    if (on_host) {
      std::memcpy(destination, on_host->data() + offset, bytes);
    } else if (client_memory != nullptr && destination == client_memory + offset) {
      // Download marks its destination, which here may be the buffer itself.
      queue.backend().Read(*on_device, offset, to);
      queue.Finish();
    } else {
      queue.Download(*on_device, offset, to);
    }
  });
}

kiln_buffer NewBuffer(Context& context, uint64_t size) {
  const uint64_t limit = context.largest_buffer();
  if (size == 0 || size > limit) {
    Fail(size == 0 ? KILN_ERROR_INVALID_ARGUMENT : KILN_ERROR_OUT_OF_MEMORY,
         "size is {}; {} allows 1 to {} bytes", size, context.title(), limit);
  }
  auto buffer = std::make_shared<Buffer>();
  buffer->context = context.shared_from_this();
  buffer->size = size;
  if (context.queues_on_host()) {
    buffer->on_host = std::make_unique<Pages>(size);
    buffer->start.byte = reinterpret_cast<uintptr_t>(buffer->on_host->data());
  } else {
    Queue& queue = context.queue();
    queue.WithLock([&] {
      queue.ReleaseFinished();
      buffer->on_device = queue.backend().Allocate(size);
    });
    buffer->start.allocation = buffer->on_device->handle();
  }
  return {std::move(buffer)};
}

}  // namespace kiln
