// Short forms of the C API's calls, which throw kiln::Failure. Tests of the internals cannot use
// the classes of kiln.hpp, whose names the library's own classes share.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "kiln/cuda.h"
#include "kiln/handles.hpp"
#include "kiln/opencl.h"
#include "kiln/post.h"

namespace kiln::test {

inline UniqueContext MakeContext(
    uint32_t provider = kiln_provider_default(),
    const kiln_context_options& options = Sized<kiln_context_options>()) {
  return detail::Create<UniqueContext>(kiln_context_create, provider, &options);
}

inline UniqueContext MakeContextByName(
    const char* names, const kiln_context_options& options = Sized<kiln_context_options>()) {
  return detail::Create<UniqueContext>(kiln_context_create_by_name, names, &options);
}

inline UniqueContext MakeContextOnQueue(
    _cl_command_queue* queue, const kiln_context_options& options = Sized<kiln_context_options>()) {
  return detail::Create<UniqueContext>(kiln_context_create_on_queue, queue, &options);
}

inline UniqueContext MakeContextOnStream(
    CUstream_st* stream, const kiln_context_options& options = Sized<kiln_context_options>()) {
  return detail::Create<UniqueContext>(kiln_context_create_on_stream, stream, &options);
}

inline UniqueBuffer MakeBuffer(kiln_context* context, uint64_t size) {
  return detail::Create<UniqueBuffer>(kiln_buffer_create, context, size);
}

inline UniqueBuffer WrapBuffer(kiln_context* context, _cl_mem* memory) {
  return detail::Create<UniqueBuffer>(kiln_buffer_wrap, context, memory);
}

template <typename T, size_t kExtent>
UniqueBuffer WrapMemory(decltype(kiln_buffer_wrap_host) wrap, kiln_context* context,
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

// Memory of const elements is read-only. Kiln shares `owner` until it has finished with the memory.
// With no owner, destroying the buffer waits for the work on it.
template <typename T, size_t kExtent>
UniqueBuffer WrapHost(kiln_context* context, std::span<T, kExtent> memory,
                      std::shared_ptr<const void> owner = nullptr) {
  return WrapMemory(kiln_buffer_wrap_host, context, memory, std::move(owner));
}

template <typename T, size_t kExtent>
UniqueBuffer WrapCuda(kiln_context* context, std::span<T, kExtent> device_memory,
                      std::shared_ptr<const void> owner = nullptr) {
  return WrapMemory(kiln_buffer_wrap_cuda, context, device_memory, std::move(owner));
}

inline UniqueControl MakeControl() { return detail::Create<UniqueControl>(kiln_control_create); }

inline UniqueOptimizer MakeOptimizer(kiln_context* context,
                                     std::span<const kiln_optim_tensor> tensors) {
  return detail::Create<UniqueOptimizer>(kiln_optim_create, context, tensors.data(),
                                         tensors.size());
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
  return detail::Create<UniqueScanRules>(kiln_scan_compile, &given);
}

inline UniqueScanSession MakeScanSession(kiln_context* context, const kiln_scan_rules* rules) {
  return detail::Create<UniqueScanSession>(kiln_scan_session_create, context, rules);
}

inline UniqueScanStream MakeScanStream(kiln_scan_session* session) {
  return detail::Create<UniqueScanStream>(kiln_scan_stream_create, session);
}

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

// Returns the labels of positions first to last, both included.
inline std::vector<uint8_t> ComputeLabels(kiln_context* context, kiln_post_request request,
                                          uint64_t first, uint64_t last,
                                          kiln_post_result* result = nullptr) {
  // An impossible range gets one byte, so that the library can say what is wrong.
  const bool plausible =
      first <= last && last - first < (1ULL << 48) && request.label_bits - 1 < 256;
  std::vector<uint8_t> labels(plausible ? ((last - first + 1) * request.label_bits + 7) / 8 : 1);
  request.labels = labels.data();
  request.labels_size = labels.size();
  Check(kiln_post_range(context, &request, first, last, result));
  return labels;
}

// Returns the bitmap of scan.h, for a haystack in host memory. `rules` are the session's.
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

}  // namespace kiln::test
