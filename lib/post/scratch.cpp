#include "post/scratch.hpp"

#include <algorithm>

namespace kiln::impl::post {

Backend& Scratch::Connect(const Context& context, const Plan& plan) {
  const Api api = plan.shape->kind == ShapeKind::kCuda ? Api::kCuda : Api::kOpenCl;
  if (!backend_ || api != api_) {
    buffers_.clear();
    staging_ = {};
    backend_.reset();
    backend_ = context.Connect(api);
    api_ = api;
  }
  return *backend_;
}

void Scratch::Provide(std::span<const uint64_t> sizes) {
  buffers_.resize(std::max(buffers_.size(), sizes.size()));
  uint64_t total = 0;
  for (size_t i = 0; i < buffers_.size(); ++i) {
    const uint64_t needed = i < sizes.size() ? sizes[i] : 0;
    if (buffers_[i].size < needed) buffers_[i] = {};
    total += std::max(needed, buffers_[i].size);
  }
  if (total > budget_) buffers_ = std::vector<Held>(sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (buffers_[i].memory) continue;
    buffers_[i] = {.memory = backend_->AllocateZeroed(sizes[i]), .size = sizes[i]};
  }
}

}  // namespace kiln::impl::post
