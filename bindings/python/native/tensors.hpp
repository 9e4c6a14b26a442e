// Where a framework's tensors lie, through DLPack. It needs the GIL.
#pragma once

#include "native.hpp"

namespace kiln::python {

// Consecutive real elements. A count of 0 stands for an absent tensor.
struct Memory {
  uintptr_t address = 0;
  uint64_t count = 0;
  uint32_t type = KILN_FLOAT32;
};

// Numbers that are equal for tensors of one shape and order, on one device, and both real or both
// complex.
using Layout = std::vector<int64_t>;

class TensorReader {
 public:
  // If the class lacks DLPack's C exchange API, `to_capsule(tensor)` is called, which takes several
  // times as long.
  TensorReader(nb::type_object tensor_class, nb::object to_capsule);

  // `tensor` is a dense tensor, or None.
  [[nodiscard]] Memory MemoryOf(const nb::handle& tensor) const;
  // Returns false if the tensor cannot be read, has no memory, or has a type that Kiln lacks.
  bool ReadLayout(const nb::handle& tensor, Layout& layout) const;
  // The result changes whenever the address, type or layout of one of the tensors does.
  [[nodiscard]] nb::bytes Fingerprint(const nb::list& tensors) const;

 private:
  [[nodiscard]] bool IsTensor(const nb::handle& object) const;
  // Calls `use` with a description that lasts for that call.
  void Read(const nb::handle& tensor, const auto& use) const;

  int (*describe_)(void* tensor, nb::dlpack::dltensor* description) = nullptr;
  nb::type_object tensor_class_;
  nb::object to_capsule_;
};

}  // namespace kiln::python
