#include "runtime/work/memory_view.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace kiln::impl {

MemoryView MemoryView::Of(void* pointer, uint64_t bytes) {
  return {.host = static_cast<std::byte*>(pointer), .size = bytes, .start = Address::Of(pointer)};
}

MemoryView ViewOfBuffer(const Context& context, const MemoryArgument& argument) {
  const std::string_view name = argument.name;
  if (argument.buffer == nullptr) {
    if (argument.count == 0) return {};
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} has a null buffer; it is required", name);
  }
  const Buffer& buffer = *argument.buffer->shared;
  if (buffer.context.get() != &context) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is in a buffer of another context", name);
  }
  if (argument.access == Access::kWrite && buffer.read_only) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is written, but its {} is read-only", name,
         buffer.loan ? "buffer" : "cl_mem");
  }
  const uint64_t capacity = buffer.size / argument.element_bytes;
  if (argument.offset > capacity || argument.count > capacity - argument.offset) {
    Fail(KILN_ERROR_INVALID_ARGUMENT,
         "{}: {} elements of {} bytes at offset {} do not fit in a buffer of {} bytes", name,
         argument.count, argument.element_bytes, argument.offset, buffer.size);
  }
  const uint64_t offset = argument.offset * argument.element_bytes;
  if (argument.count != 0 && buffer.start().byte % argument.alignment != 0) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is in a buffer whose address is not a multiple of {}",
         name, argument.alignment);
  }
  return {.host = buffer.on_device ? nullptr : buffer.in_place + offset,
          .device = buffer.on_device.get(),
          .offset = buffer.device_offset + offset,
          .size = argument.count * argument.element_bytes,
          .start = buffer.start() + offset,
          .buffer = argument.buffer->shared};
}

MemoryView ViewOfPointerOrBuffer(const Context& context, const MemoryArgument& argument) {
  const std::string_view name = argument.field;
  if (argument.buffer != nullptr ? argument.pointer != nullptr : argument.offset != 0) {
    const std::string_view stem = name.substr(name.find('.') + 1);
    Fail(KILN_ERROR_INVALID_ARGUMENT, "give either {0}, or {1}_buffer and {1}_offset", name, stem);
  }
  if (argument.buffer != nullptr) return ViewOfBuffer(context, argument);

  const uint64_t bytes = argument.count * argument.element_bytes;
  if (bytes != 0 && argument.pointer == nullptr) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is null; it is required", name);
  }
  // A device works on a copy.
  if (!context.provider().is_host() && bytes > context.largest_buffer()) {
    Fail(KILN_ERROR_OUT_OF_MEMORY, "{} has {} bytes; {} allows {}", name, bytes, context.title(),
         context.largest_buffer());
  }
  return MemoryView::Of(const_cast<void*>(argument.pointer), bytes);
}

void OverlapCheck::Add(const MemoryView& view, std::string name) {
  if (view.size == 0) return;
  extents_.push_back({.begin = view.start, .end = view.start + view.size, .name = names_.size()});
  names_.push_back(std::move(name));
}

void OverlapCheck::Require() {
  std::ranges::stable_sort(extents_, {}, &Extent::begin);
  const auto found = std::ranges::adjacent_find(
      extents_, [](const Extent& a, const Extent& b) { return b.begin < a.end; });
  if (found == extents_.end()) return;
  const auto [first, second] = std::minmax(found[0].name, found[1].name);
  Fail(KILN_ERROR_INVALID_ARGUMENT, "{} and {} overlap", names_[first], names_[second]);
}

void OverlapCheck::RequireApart(const MemoryView& view, std::string_view name) const {
  const auto next = std::ranges::upper_bound(extents_, view.start, {}, &Extent::end);
  if (view.size == 0 || next == extents_.end() || view.start + view.size <= next->begin) return;
  Fail(KILN_ERROR_INVALID_ARGUMENT, "{} and {} overlap", name, names_[next->name]);
}

}  // namespace kiln::impl
