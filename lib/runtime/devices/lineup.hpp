// Going on with another provider.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "runtime/context.hpp"

namespace kiln::impl {

// Whether a failure of a call on one provider might not happen on another.
bool AnotherProviderMayWork(const Failure& failure);

// The contexts behind one handle of the client's, in the order in which they take over from each
// other. One that was made for an id, a queue or a stream has just the one.
class Lineup {
 public:
  using Contexts = std::vector<std::shared_ptr<Context>>;

  // The first `chosen` of them share a job of several devices, and the rest are reserves.
  explicit Lineup(Contexts contexts, size_t chosen = 1, bool is_default = false)
      : contexts_(std::move(contexts)), chosen_(chosen), is_default_(is_default) {}

  // Whether the client has named no provider, and so leaves the choice to Kiln.
  [[nodiscard]] bool is_default() const { return is_default_; }
  [[nodiscard]] const Contexts& all() const { return contexts_; }
  // Buffers cannot move, so they and the work on them stay here.
  [[nodiscard]] Context& first() const { return *contexts_.front(); }
  [[nodiscard]] Context& current() const { return *contexts_[current_]; }

  // Calls `work` with the current context. While that fails for a reason of its provider's, it
  // warns, and calls `work` again with the next, which later calls then begin with.
  void Run(const std::function<void(Context&)>& work);

  // The same, unless the work is on buffers, which tie it to the first.
  void RunUnlessTied(bool has_buffers, const std::function<void(Context&)>& work) {
    has_buffers ? work(first()) : Run(work);
  }

  // A job of several devices begins on the sharers, and the reserves may take it over.
  [[nodiscard]] Contexts sharers() const;
  [[nodiscard]] Contexts reserves() const;

 private:
  [[nodiscard]] ptrdiff_t first_reserve() const;

  Contexts contexts_;
  size_t chosen_;
  bool is_default_;
  std::atomic<size_t> current_ = 0;
};

// The warning that the user gets when `next` takes over after `failure`.
std::string DescribeTakeover(const Failure& failure, const Context& next);

}  // namespace kiln::impl

struct kiln_context {
  std::shared_ptr<kiln::impl::Lineup> lineup;
};

namespace kiln::impl {

// These fail on a null handle.
Lineup& LineupOf(const kiln_context* handle);
inline Context& ContextOf(const kiln_context* handle) { return LineupOf(handle).first(); }

// A handle for a context of each selected provider.
kiln_context NewLineup(std::string_view names, const kiln_context_options& options);

}  // namespace kiln::impl
