// For C++ that calls the C API itself: owners for its handles, and spans for its arrays. A failed
// call throws kiln::Failure. The classes of kiln.hpp are more comfortable.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "kiln/cuda.h"
#include "kiln/failure.hpp"
#include "kiln/opencl.h"
#include "kiln/optim.h"
#include "kiln/post.h"
#include "kiln/scan.h"

namespace kiln {

template <auto Destroy>
struct Destroyer {
  void operator()(auto* handle) const { Destroy(handle); }
};

using UniqueContext = std::unique_ptr<kiln_context, Destroyer<kiln_context_destroy>>;
using UniqueBuffer = std::unique_ptr<kiln_buffer, Destroyer<kiln_buffer_destroy>>;
using UniqueControl = std::unique_ptr<kiln_control, Destroyer<kiln_control_destroy>>;
using UniqueOptimizer = std::unique_ptr<kiln_optimizer, Destroyer<kiln_optim_destroy>>;
using UniqueScanRules = std::unique_ptr<kiln_scan_rules, Destroyer<kiln_scan_rules_destroy>>;
using UniqueScanSession = std::unique_ptr<kiln_scan_session, Destroyer<kiln_scan_session_destroy>>;
using UniqueScanStream = std::unique_ptr<kiln_scan_stream, Destroyer<kiln_scan_stream_destroy>>;

inline UniqueContext MakeContext(
    uint32_t provider = kiln_provider_default(),
    const kiln_context_options& options = Sized<kiln_context_options>()) {
  kiln_context* context = nullptr;
  Check(kiln_context_create(provider, &options, &context));
  return UniqueContext(context);
}

inline UniqueContext MakeContextByName(
    const char* names, const kiln_context_options& options = Sized<kiln_context_options>()) {
  kiln_context* context = nullptr;
  Check(kiln_context_create_by_name(names, &options, &context));
  return UniqueContext(context);
}

inline UniqueBuffer MakeBuffer(kiln_context* context, uint64_t size) {
  kiln_buffer* buffer = nullptr;
  Check(kiln_buffer_create(context, size, &buffer));
  return UniqueBuffer(buffer);
}

inline UniqueContext MakeContextOnQueue(
    _cl_command_queue* queue, const kiln_context_options& options = Sized<kiln_context_options>()) {
  kiln_context* context = nullptr;
  Check(kiln_context_create_on_queue(queue, &options, &context));
  return UniqueContext(context);
}

inline UniqueBuffer WrapBuffer(kiln_context* context, _cl_mem* memory) {
  kiln_buffer* buffer = nullptr;
  Check(kiln_buffer_wrap(context, memory, &buffer));
  return UniqueBuffer(buffer);
}

inline UniqueContext MakeContextOnStream(
    CUstream_st* stream, const kiln_context_options& options = Sized<kiln_context_options>()) {
  kiln_context* context = nullptr;
  Check(kiln_context_create_on_stream(stream, &options, &context));
  return UniqueContext(context);
}

namespace detail {

template <typename T, size_t kExtent>
UniqueBuffer Borrow(decltype(kiln_buffer_wrap_host) wrap, kiln_context* context,
                    std::span<T, kExtent> memory, std::shared_ptr<const void> owner) {
  using Owner = std::shared_ptr<const void>;
  auto kept = owner.use_count() != 0 ? std::make_unique<Owner>(std::move(owner)) : nullptr;
  kiln_release_callback release = nullptr;
  if (kept) release = [](void* given) { delete static_cast<Owner*>(given); };
  kiln_buffer* buffer = nullptr;
  Check(wrap(context, const_cast<std::remove_const_t<T>*>(memory.data()), memory.size_bytes(),
             std::is_const_v<T>, release, kept.get(), &buffer));
  std::ignore = kept.release();
  return UniqueBuffer(buffer);
}

}  // namespace detail

// Memory of const elements is read-only. Kiln shares `owner` until it has finished with the memory.
// With no owner, destroying the buffer waits for the work on it.
template <typename T, size_t kExtent>
UniqueBuffer WrapHost(kiln_context* context, std::span<T, kExtent> memory,
                      std::shared_ptr<const void> owner = nullptr) {
  return detail::Borrow(kiln_buffer_wrap_host, context, memory, std::move(owner));
}

template <typename T, size_t kExtent>
UniqueBuffer WrapCuda(kiln_context* context, std::span<T, kExtent> device_memory,
                      std::shared_ptr<const void> owner = nullptr) {
  return detail::Borrow(kiln_buffer_wrap_cuda, context, device_memory, std::move(owner));
}

inline UniqueControl MakeControl() {
  kiln_control* control = nullptr;
  Check(kiln_control_create(&control));
  return UniqueControl(control);
}

inline UniqueOptimizer MakeOptimizer(kiln_context* context,
                                     std::span<const kiln_optim_tensor> tensors) {
  kiln_optimizer* optimizer = nullptr;
  Check(kiln_optim_create(context, tensors.data(), tensors.size(), &optimizer));
  return UniqueOptimizer(optimizer);
}

inline UniqueScanRules CompileRules(std::span<const std::string_view> patterns,
                                    kiln_scan_refusal_callback refused = nullptr,
                                    void* user_data = nullptr, uint64_t flags = 0,
                                    const char* cache_dir = nullptr) {
  std::vector<const char*> texts;
  std::vector<uint64_t> sizes;
  for (const std::string_view pattern : patterns) {
    texts.push_back(pattern.empty() ? "" : pattern.data());
    sizes.push_back(pattern.size());
  }
  const kiln_scan_patterns given{sizeof given, texts.data(), sizes.data(), texts.size(),
                                 refused,      user_data,    flags,        cache_dir};
  kiln_scan_rules* rules = nullptr;
  Check(kiln_scan_compile(&given, &rules));
  return UniqueScanRules(rules);
}

inline UniqueScanSession MakeScanSession(kiln_context* context, const kiln_scan_rules* rules) {
  kiln_scan_session* session = nullptr;
  Check(kiln_scan_session_create(context, rules, &session));
  return UniqueScanSession(session);
}

inline UniqueScanStream MakeScanStream(kiln_scan_session* session) {
  kiln_scan_stream* stream = nullptr;
  Check(kiln_scan_stream_create(session, &stream));
  return UniqueScanStream(stream);
}

// In order of id.
inline std::vector<kiln_provider_info> Providers() {
  std::vector providers(kiln_provider_count(), Sized<kiln_provider_info>());
  for (uint32_t id = 0; id < providers.size(); ++id) Check(kiln_provider_get(id, &providers[id]));
  return providers;
}

// Offsets are in bytes.
template <typename T, size_t kExtent>
void WriteBuffer(kiln_buffer* buffer, std::span<T, kExtent> source, uint64_t offset = 0) {
  Check(kiln_buffer_write(buffer, offset, source.data(), source.size_bytes()));
}

template <typename T, size_t kExtent>
void ReadBuffer(kiln_buffer* buffer, std::span<T, kExtent> destination, uint64_t offset = 0) {
  Check(kiln_buffer_read(buffer, offset, destination.data(), destination.size_bytes()));
}

// The labels of positions first to last, both included, in place of request.labels. A range too
// large for memory throws std::bad_alloc. To keep the labels of a cancelled call, use
// kiln_post_range.
inline std::vector<uint8_t> ComputeLabels(kiln_context* context, kiln_post_request request,
                                          uint64_t first, uint64_t last,
                                          kiln_post_result* result = nullptr) {
  // Rather than overflow, it stays at one byte, and the library says what is wrong.
  const bool plausible =
      first <= last && last - first < (1ULL << 48) && request.label_bits - 1 < 256;
  std::vector<uint8_t> labels(plausible ? ((last - first + 1) * request.label_bits + 7) / 8 : 1);
  request.labels = labels.data();
  request.labels_size = labels.size();
  Check(kiln_post_range(context, &request, first, last, result));
  return labels;
}

// The bitmap of scan.h, for a haystack in host memory. `rules` are the session's.
inline std::vector<uint32_t> ScanRegions(kiln_scan_session* session, const kiln_scan_rules* rules,
                                         std::string_view haystack,
                                         std::span<const uint64_t> region_starts) {
  std::vector<uint32_t> presence(region_starts.size() * kiln_scan_row_words(rules));
  auto batch = Sized<kiln_scan_batch>();
  batch.haystack = haystack.data();
  batch.haystack_size = haystack.size();
  batch.region_starts = region_starts.data();
  batch.region_count = region_starts.size();
  batch.presence = presence.data();
  batch.presence_words = presence.size();
  Check(kiln_scan_run(session, &batch, nullptr));
  return presence;
}

}  // namespace kiln
