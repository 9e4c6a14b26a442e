// A program that holds CUDA objects of its own. It calls the driver by name, so needs no toolkit.
#pragma once

#include <memory>
#include <stdexcept>

#include "core/os/system.hpp"
#include "kiln/cuda.h"

namespace kiln::test {

// Returns CUDA's result. Arguments must have the types that the function takes.
template <typename... Arguments>
int TryCuda(const char* name, Arguments... arguments) {
  static const SharedLibrary driver(CudaDriverName());
  const auto function = reinterpret_cast<int (*)(Arguments...)>(driver.Symbol(name));
  if (function == nullptr) throw std::runtime_error(std::string("the driver has no ") + name);
  return function(arguments...);
}

// Makes the first card's primary context current for as long as it lives.
class CurrentCard {
 public:
  CurrentCard() {
    TryCuda("cuInit", 0U);
    TryCuda("cuDevicePrimaryCtxRetain", &context_, 0);
    TryCuda("cuCtxPushCurrent_v2", context_);
  }
  CurrentCard(const CurrentCard&) = delete;
  CurrentCard& operator=(const CurrentCard&) = delete;
  ~CurrentCard() noexcept(false) { TryCuda("cuCtxPopCurrent_v2", &context_); }

 private:
  void* context_ = nullptr;
};

void CallCuda(const char* name, auto... arguments) {
  const CurrentCard card;
  if (TryCuda(name, arguments...) != 0) throw std::runtime_error(std::string(name) + " failed");
}

inline CUstream_st* NewStream() {
  constexpr unsigned kNonBlocking = 1;
  CUstream_st* stream = nullptr;
  CallCuda("cuStreamCreate", &stream, kNonBlocking);
  return stream;
}

// It frees on a stream of its own, so without regard for work that is queued elsewhere.
inline std::shared_ptr<char> NewCudaMemory(size_t size) {
  static CUstream_st* const idle = NewStream();
  char* memory = nullptr;
  CallCuda("cuMemAllocAsync", &memory, size, idle);
  CallCuda("cuMemsetD8Async", memory, uint8_t{0}, size, idle);
  CallCuda("cuStreamSynchronize", idle);
  return {memory, [](char* freed) { CallCuda("cuMemFreeAsync", freed, idle); }};
}

}  // namespace kiln::test
