// The host's view of some of a tensor's elements.
//
// No loop over a stretch has a call or a dependence between its turns, so that the compiler turns
// it into vector instructions. Those give the same bits.
#pragma once

#include "optim/engine.hpp"
#include "optim/float16.hpp"

namespace kiln::impl::optim {

// Consecutive elements, from the start of a block.
struct Stretch {
  static constexpr uintptr_t kUsualDistance = 2048;

  const Tensor& tensor;
  uint64_t begin;
  size_t size;

  template <typename T>
  [[nodiscard]] T* In(const Array& array) const {
    return reinterpret_cast<T*>(array.memory.host) + begin;
  }

  // All parts but the last have a constant size, which the compiler can rely on.
  template <size_t kSize>
  void InParts(const auto& visit) const {
    const uint64_t end = begin + size;
    uint64_t start = begin;
    for (; start + kSize <= end; start += kSize) visit(Stretch{tensor, start, kSize});
    if (start < end) visit(Stretch{tensor, start, end - start});
  }

  // Processors' own prefetchers stop at each page, and do not look as far ahead as memory is away.
  template <typename T>
  [[nodiscard]] T* ReadingAhead(const Array& array, uintptr_t distance = kUsualDistance) const {
    constexpr size_t kLine = 64;
    const auto start = std::bit_cast<uintptr_t>(In<T>(array));
    for (size_t byte = 0; byte < size * sizeof(T); byte += kLine) {
      __builtin_prefetch(std::bit_cast<const void*>(start + distance + byte));
    }
    return In<T>(array);
  }

  // Returns 32-bit floats where they lie, and widens 16-bit ones into `room`.
  float* Floats(const Array& array, float* __restrict room,
                uintptr_t distance = kUsualDistance) const {
    if (array.type == KILN_FLOAT32) return ReadingAhead<float>(array, distance);
    const uint16_t* const bits = ReadingAhead<uint16_t>(array, distance);
    if (array.type == KILN_FLOAT16) {
      for (size_t i = 0; i < size; ++i) room[i] = FromFloat16(bits[i]);
    } else {
      for (size_t i = 0; i < size; ++i) room[i] = FromBfloat16(bits[i]);
    }
    return room;
  }

  // Writes value(i) to each element of an array of floats, rounded to nearest even.
  void Store(const Array& array, const auto& value) const {
    const auto store = [&, count = size](auto* to, const auto& convert) {
      for (size_t i = 0; i < count; ++i) to[i] = convert(value(i));
    };
    if (array.type == KILN_FLOAT32) {
      store(In<float>(array), [](float x) { return x; });
    } else if (array.type == KILN_FLOAT16) {
      store(In<uint16_t>(array), [](float x) { return ToFloat16(x); });
    } else {
      store(In<uint16_t>(array), [](float x) { return ToBfloat16(x); });
    }
  }
};

void UpdateChunk(const Stretch& chunk, const Group& group, const Progress& progress, Factor factor);

}  // namespace kiln::impl::optim
