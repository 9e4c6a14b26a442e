// What every C entry point needs: exceptions become statuses, and structs may be of another
// release.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

#include "core/error.hpp"
#include "core/forks.hpp"

// The size that a public struct had in the release that introduced it. A client may pass any size
// from there up. Each family states this for its structs, and appending a field does not change it.
template <typename Struct>
struct KilnReleased;

#define KILN_RELEASED_UP_TO(Struct, field)                                           \
  template <>                                                                        \
  struct KilnReleased<Struct> {                                                      \
    static constexpr size_t kSize = offsetof(Struct, field) + sizeof(Struct::field); \
  }

KILN_RELEASED_UP_TO(kiln_context_options, log_user_data);
KILN_RELEASED_UP_TO(kiln_provider_info, reserved);
KILN_RELEASED_UP_TO(kiln_unavailable_info, remedy);

namespace kiln::impl {

// Call inside a catch block. Keeps the message for kiln_last_error().
kiln_status RecordCurrentException() noexcept;

kiln_status Guard(const auto& body) noexcept {
  const AtWork at_work;
  try {
    body();
    return KILN_OK;
  } catch (...) {
    return RecordCurrentException();
  }
}

template <typename T>
T& Required(T* pointer, const char* name) {
  if (pointer == nullptr) Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is null; it is required", name);
  return *pointer;
}

// For a call that creates a handle, which must be null if the call fails.
template <typename Handle>
Handle*& ClearedOutput(Handle** output, const char* name) {
  Required(output, name) = nullptr;
  return *output;
}

template <typename Struct>
size_t CheckedStructSize(const Struct* theirs, const char* name) {
  constexpr size_t kLargestPlausible = 4096;
  const size_t size = Required(theirs, name).struct_size;
  if (size < KilnReleased<Struct>::kSize || size > kLargestPlausible) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{}.struct_size is {}; set it to sizeof the struct, {}", name,
         size, sizeof(Struct));
  }
  return size;
}

// Fields that the caller lacks are zero. Fields that we lack must be zero, not silently ignored.
template <typename Struct>
Struct ReadStruct(const Struct* theirs, const char* name) {
  const std::span bytes(reinterpret_cast<const char*>(theirs), CheckedStructSize(theirs, name));
  const size_t shared = std::min(bytes.size(), sizeof(Struct));
  if (std::ranges::any_of(bytes.subspan(shared), [](char byte) { return byte != 0; })) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} sets fields that Kiln {} lacks; upgrade the library",
         name, kiln_version());
  }
  Struct ours{};
  std::memcpy(&ours, theirs, shared);
  return ours;
}

// The stride of an array is its first element's struct_size.
template <typename Struct>
std::vector<Struct> ReadStructs(const Struct* theirs, uint64_t count, const char* name) {
  std::vector<Struct> ours;
  const size_t stride = count != 0 ? CheckedStructSize(theirs, name) : 0;
  for (uint64_t i = 0; i < count; ++i) {
    const std::string element = fmt::format("{}[{}]", name, i);
    const auto* at =
        reinterpret_cast<const Struct*>(reinterpret_cast<const char*>(theirs) + (i * stride));
    if (at->struct_size != stride) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "{}.struct_size is {}; the first element's is {}", element,
           at->struct_size, stride);
    }
    ours.push_back(ReadStruct(at, element.c_str()));
  }
  return ours;
}

template <typename Struct>
void WriteStruct(Struct ours, Struct* theirs, const char* name) {
  ours.struct_size = CheckedStructSize(theirs, name);
  std::memcpy(theirs, &ours, std::min(ours.struct_size, sizeof(Struct)));
}

}  // namespace kiln::impl
