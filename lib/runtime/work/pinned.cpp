// C entry points for pinned memory.
#include "core/abi.hpp"
#include "core/os/system.hpp"
#include "runtime/devices/lineup.hpp"

using namespace kiln;
using namespace kiln::impl;

// Where there is no bus to cross, ordinary pages serve as well.
struct kiln_pinned {
  kiln_pinned(Context& context, uint64_t size) : context_(context.shared_from_this()) {
    context.RequireUsable();
    context.RequireFitsInBuffer(size);
    if (context.provider().has_bus() && !context.queues_on_host()) {
      context.queue().WithLock([&] { data_ = context.queue().Pin(size); });
    } else {
      data_ = pages_.emplace(size).data();
    }
  }
  kiln_pinned(const kiln_pinned&) = delete;
  kiln_pinned& operator=(const kiln_pinned&) = delete;
  ~kiln_pinned() {
    if (!pages_) context_->queue().Unpin(data_);
  }

  [[nodiscard]] Context& context() const { return *context_; }
  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  std::shared_ptr<Context> context_;
  std::optional<Pages> pages_;
  std::byte* data_ = nullptr;
};

kiln_status kiln_pinned_create(kiln_context* context, uint64_t size, kiln_pinned** pinned) {
  return Guard([&] {
    kiln_pinned*& created = ClearedOutput(pinned, "pinned");
    LineupOf(context).Run([&](Context& chosen) { created = new kiln_pinned(chosen, size); });
  });
}

void* kiln_pinned_data(const kiln_pinned* pinned) {
  return pinned != nullptr ? pinned->data() : nullptr;
}

void kiln_pinned_destroy(kiln_pinned* pinned) { Destroy(pinned); }
