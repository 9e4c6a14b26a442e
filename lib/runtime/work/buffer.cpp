#include "runtime/work/buffer.hpp"

#include "core/abi.hpp"
#include "runtime/cuda/cuda.hpp"
#include "runtime/work/slabs.hpp"

namespace kiln::impl {
namespace {

void CheckTransfer(const Buffer& buffer, bool is_allowed, uint64_t offset, const void* host,
                   uint64_t bytes) {
  if (!is_allowed) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{}",
         buffer.loan ? "the buffer was wrapped as read-only"
                     : "the flags of the buffer's cl_mem forbid this transfer");
  }
  if (offset > buffer.size || bytes > buffer.size - offset) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} bytes at offset {} do not fit in a buffer of {}", bytes,
         offset, buffer.size);
  }
  if (bytes != 0) Required(static_cast<const char*>(host), "the host pointer");
}

std::shared_ptr<Buffer> Borrowing(Context& context, const LentMemory& lent, const char* name) {
  Required(static_cast<char*>(lent.pointer), name);
  if (lent.size == 0 || lent.size > UINTPTR_MAX - reinterpret_cast<uintptr_t>(lent.pointer)) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "size is {}, which no memory at {} has", lent.size, name);
  }
  context.RequireUsable();
  // An optimizer may hold the buffer after the client's handle has gone.
  const auto destroy = [](const Buffer* buffer) {
    buffer->EndUnannouncedLoan();
    delete buffer;
  };
  return {new Buffer{.context = context.shared_from_this(),
                     .loan = std::make_shared<Loan>(),
                     .size = lent.size,
                     .read_only = lent.read_only,
                     .host_may_write = !lent.read_only},
          destroy};
}

}  // namespace

void Buffer::Write(uint64_t offset, const void* source, uint64_t bytes) const {
  CheckTransfer(*this, host_may_write, offset, source, bytes);
  if (bytes == 0) return;
  Queue& queue = context->queue();
  queue.WithLock([&] {
    if (in_place != nullptr) {
      queue.Finish();
      std::memmove(in_place + offset, source, bytes);
    } else {
      // On a shared queue, another thread's work may change the bytes before their echo.
      queue.Write(*on_device, device_offset + offset,
                  {static_cast<const std::byte*>(source), bytes}, {.has_echo = !queue.is_shared()});
      queue.Finish();
    }
  });
}

void Buffer::Read(uint64_t offset, void* destination, uint64_t bytes) const {
  CheckTransfer(*this, host_may_read, offset, destination, bytes);
  if (bytes == 0) return;
  Queue& queue = context->queue();
  queue.WithLock([&] {
    if (in_place != nullptr) {
      queue.Finish();
      std::memmove(destination, in_place + offset, bytes);
    } else {
      queue.Download(*on_device, device_offset + offset,
                     {static_cast<std::byte*>(destination), bytes});
    }
  });
}

void Buffer::EndUnannouncedLoan() const noexcept {
  if (!loan || loan->has_callback() || !on_device) return;
  context->queue().WaitForUsersOf(on_device);
}

kiln_buffer NewBuffer(Context& context, uint64_t size) {
  context.RequireFitsInBuffer(size);
  auto buffer = std::make_shared<Buffer>();
  buffer->context = context.shared_from_this();
  buffer->size = size;
  if (context.queues_on_host()) {
    buffer->pages = std::make_unique<Pages>(size);
    buffer->in_place = buffer->pages->data();
    return {std::move(buffer)};
  }
  auto& slabs = context.State<Slabs>();
  context.queue().WithLock([&] {
    if (const std::optional<Slabs::Part> part = slabs.Take(size)) {
      buffer->on_device = part->slab;
      buffer->device_offset = part->offset;
      buffer->lease = part->lease;
    } else {
      buffer->on_device = context.queue().AllocateZeroed(size);
    }
  });
  return {std::move(buffer)};
}

kiln_buffer WrapHostMemory(Context& context, const LentMemory& lent) {
  const std::shared_ptr<Buffer> buffer = Borrowing(context, lent, "pointer");
  buffer->in_place = static_cast<std::byte*>(lent.pointer);
  if (context.queues_on_host()) return {buffer};
  if (context.provider().type == KILN_TYPE_CPU) {
    Queue& queue = context.queue();
    queue.WithLock(
        [&] { buffer->on_device = queue.backend().Borrow({buffer->in_place, lent.size}); });
  }
  if (!buffer->on_device) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "{} cannot work on host memory in place; use kiln_buffer_create and kiln_buffer_write",
         context.title());
  }
  buffer->on_device->loan = buffer->loan;
  buffer->device_offset = Address::Of(lent.pointer).byte - buffer->on_device->start.byte;
  return {buffer};
}

kiln_buffer WrapCudaMemory(Context& context, const LentMemory& lent) {
  context.LendQueue(Api::kCuda);
  const std::shared_ptr<Buffer> buffer = Borrowing(context, lent, "device_pointer");
  buffer->on_device = std::make_shared<DeviceMemory>();
  buffer->on_device->start = Address::Of(lent.pointer);
  buffer->on_device->loan = buffer->loan;
  Queue& queue = context.queue();
  queue.WithLock([&] { RequireCudaMemory(queue.backend(), buffer->start().byte, lent.size); });
  return {buffer};
}

}  // namespace kiln::impl
