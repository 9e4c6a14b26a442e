#include "runtime/opencl/backend.hpp"

#include <algorithm>
#include <vector>

#include "core/os/system.hpp"
#include "core/sizes.hpp"
#include "runtime/backend.hpp"

namespace kiln::impl {
namespace {

constexpr size_t kPageBytes = 4096;
// What OpenCL promises a kernel of any buffer's start.
constexpr size_t kBufferAlignment = 128;

// Zeros, aligned to a page. Large ones get huge pages, which spare random reads most TLB misses.
class HostBlock {
 public:
  explicit HostBlock(size_t size) {
    if (size >= kMiB) {
      data_ = pages_.emplace(size).data();
      return;
    }
    small_.resize(size + kPageBytes);
    void* start = small_.data();
    size_t space = small_.size();
    data_ = static_cast<std::byte*>(std::align(kPageBytes, size, start, space));
  }

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  std::optional<Pages> pages_;
  std::vector<std::byte> small_;
  std::byte* data_;
};

// The block lasts as long as the buffer, which queued work or a client may keep alive.
cl::Buffer BufferOn(std::unique_ptr<HostBlock> block, const cl::Context& context, size_t offset,
                    size_t size) {
  cl::Buffer buffer(context, CL_MEM_USE_HOST_PTR, size, block->data() + offset);
  buffer.setDestructorCallback(
      [](cl_mem /*buffer*/, void* owned) { delete static_cast<HostBlock*>(owned); }, block.get());
  std::ignore = block.release();
  return buffer;
}

// A CPU has no bus to cross, so any memory will do.
class OrdinaryStaging final : public StagingMemory {
 public:
  explicit OrdinaryStaging(size_t size) : block_(size), size_(size) {}

  [[nodiscard]] std::span<std::byte> bytes() const override { return {block_.data(), size_}; }

 private:
  HostBlock block_;
  size_t size_;
};

// Mapping a CL_MEM_ALLOC_HOST_PTR buffer is OpenCL's way to get pinned memory.
class PinnedStaging final : public StagingMemory {
 public:
  PinnedStaging(std::shared_ptr<OpenClHeap> heap, uint64_t size);
  ~PinnedStaging() override;

  [[nodiscard]] std::span<std::byte> bytes() const override { return bytes_; }

 private:
  std::shared_ptr<OpenClHeap> heap_;
  cl::Buffer buffer_;
  std::span<std::byte> bytes_;
};

bool UsesSvm(const cl::Buffer& buffer) {
  constexpr cl_mem_info kUsesSvmPointer = 0x1109;
  cl_bool uses = CL_FALSE;
  clGetMemObjectInfo(buffer(), kUsesSvmPointer, sizeof uses, &uses, nullptr);
  return uses != CL_FALSE;
}

}  // namespace

OpenClMemory::~OpenClMemory() {
  if (heap->is_abandoned()) buffer() = nullptr;
}

PinnedStaging::PinnedStaging(std::shared_ptr<OpenClHeap> heap, uint64_t size)
    : heap_(std::move(heap)), buffer_(heap_->context(), CL_MEM_ALLOC_HOST_PTR, size) {
  Commands& side = heap_->side();
  void* const data =
      side.Other().enqueueMapBuffer(buffer_, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, 0, size);
  bytes_ = {static_cast<std::byte*>(data), size};
  try {
    side.Mark()->Wait(kUsualPatience);
  } catch (const Hang&) {
    buffer_() = nullptr;  // Releasing it might wait for ever.
    throw;
  }
}

PinnedStaging::~PinnedStaging() {
  try {
    Commands& side = heap_->side();
    side.Other().enqueueUnmapMemObject(buffer_, bytes_.data());
    if (!heap_->is_abandoned()) side.Mark()->Wait(kUsualPatience);
  } catch (const Hang&) {
    heap_->Abandon();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): releasing also unmaps.
  }
}

Commands& OpenClHeap::side() {
  return side_ ? *side_ : side_.emplace(provider_, cl::CommandQueue(context_, device_));
}

std::unique_ptr<OpenClMemory> OpenClHeap::Allocate(uint64_t size) {
  const bool wants_huge_pages =
      provider_.type == KILN_TYPE_CPU && size >= kMiB && Pages::MayBeHuge();
  return Opaque(wants_huge_pages ? BufferOn(std::make_unique<HostBlock>(size), context_, 0, size)
                                 : cl::Buffer(context_, CL_MEM_READ_WRITE, size));
}

std::unique_ptr<OpenClMemory> OpenClHeap::AllocateInPlace(uint64_t size) {
  if (InPlaceAlignment() == 0) return nullptr;
  return Adopt(BufferOn(std::make_unique<HostBlock>(size), context_, 0, size));
}

std::unique_ptr<StagingMemory> OpenClHeap::AllocateStaging(uint64_t size) {
  if (provider_.type == KILN_TYPE_CPU) return std::make_unique<OrdinaryStaging>(size);
  return std::make_unique<PinnedStaging>(shared_from_this(), size);
}

std::unique_ptr<OpenClMemory> OpenClHeap::View(std::span<const std::byte> bytes) {
  return Opaque(cl::Buffer(context_, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, bytes.size(),
                           const_cast<std::byte*>(bytes.data())));
}

// The buffer starts at an aligned address before `bytes`, in the same page. Nothing touches the
// bytes in between.
std::unique_ptr<OpenClMemory> OpenClHeap::Borrow(std::span<std::byte> bytes) {
  if (InPlaceAlignment() == 0) return nullptr;
  const size_t alignment = std::max(kBufferAlignment, InPlaceAlignment());
  const size_t in_front = reinterpret_cast<uintptr_t>(bytes.data()) % alignment;
  return Adopt(
      cl::Buffer(context_, CL_MEM_USE_HOST_PTR, in_front + bytes.size(), bytes.data() - in_front));
}

std::unique_ptr<OpenClMemory> OpenClHeap::Adopt(cl::Buffer buffer) {
  cl_mem parent = buffer.getInfo<CL_MEM_ASSOCIATED_MEMOBJECT>()();
  const size_t offset = buffer.getInfo<CL_MEM_OFFSET>();
  void* const pointer = buffer.getInfo<CL_MEM_HOST_PTR>();
  const Address host = Address::Of(pointer);
  std::unique_ptr<OpenClMemory> memory = Opaque(std::move(buffer));
  if (parent != nullptr) memory->start = {reinterpret_cast<uintptr_t>(parent), offset};
  if (host.byte == 0) return memory;

  const size_t alignment = InPlaceAlignment();
  const bool is_in_place = alignment != 0 && (host.byte - offset) % alignment == 0;
  memory->is_svm = !is_in_place && provider_.has_svm && UsesSvm(memory->buffer);
  if (is_in_place || memory->is_svm) memory->start = host;
  if (is_in_place) memory->in_place = static_cast<std::byte*>(pointer);
  return memory;
}

std::unique_ptr<OpenClMemory> OpenClHeap::Opaque(cl::Buffer buffer) {
  auto memory = std::make_unique<OpenClMemory>();
  memory->heap = shared_from_this();
  memory->start = {.allocation = reinterpret_cast<uintptr_t>(buffer())};
  memory->buffer = std::move(buffer);
  return memory;
}

// No query tells whether a driver copies, so it is tried. With several devices in the context, the
// newest contents may be on another one.
size_t OpenClHeap::InPlaceAlignment() {
  if (in_place_alignment_) return *in_place_alignment_;
  if (provider_.type == KILN_TYPE_CPU && context_.getInfo<CL_CONTEXT_NUM_DEVICES>() == 1) {
    for (const size_t alignment : {sizeof(float), kBufferAlignment, kPageBytes}) {
      if (WorksInPlaceAt(alignment)) return in_place_alignment_.emplace(alignment);
    }
  }
  return in_place_alignment_.emplace(0);
}

// A driver that copies might write its copy back, but it cannot notice what the host writes later.
bool OpenClHeap::WorksInPlaceAt(size_t alignment) {
  constexpr size_t kBytes = 8;
  auto block = std::make_unique<HostBlock>(alignment + (2 * kBytes));
  const std::span from(block->data() + alignment, kBytes);
  const std::span to(from.data() + kBytes, kBytes);
  cl::Buffer buffer;
  try {
    buffer = BufferOn(std::move(block), context_, alignment, 2 * kBytes);
  } catch (const cl::Error& error) {
    // Wine 8 refuses destructor callbacks, without which a block cannot be freed safely.
    if (error.err() != CL_INVALID_OPERATION) throw;
    return false;
  }
  // A client's kernel may have all of the cores, and its time does not count.
  const std::unique_ptr<Fence> earlier_work = Commands(provider_, main_queue_).Mark();
  for (const std::byte value : {std::byte{1}, std::byte{2}}) {
    std::ranges::fill(from, value);
    side().Other().enqueueCopyBuffer(buffer, buffer, 0, kBytes, kBytes);
    side().Mark()->Wait(kUsualPatience, Control(), earlier_work.get());
    if (!std::ranges::equal(from, to)) return false;
  }
  return true;
}

}  // namespace kiln::impl
