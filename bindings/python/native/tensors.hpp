// Where a framework's tensors lie, through DLPack. It needs the GIL.
#pragma once

#include "native.hpp"

namespace kiln::python {

// Consecutive real elements. A count of 0 stands for an absent tensor.
struct Memory {
  [[nodiscard]] uint64_t element_bytes() const {
    if (type == KILN_INT8) return 1;
    return type == KILN_FLOAT32 ? 4 : 2;
  }
  [[nodiscard]] uintptr_t end() const { return address + (count * element_bytes()); }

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
  TensorReader(nb::type_object tensor_class, nb::type_object parameter_class,
               nb::object to_capsule);

  // `tensor` is a dense tensor, or None.
  [[nodiscard]] Memory MemoryOf(const nb::handle& tensor) const;
  // Returns false if the tensor cannot be read, has no memory, or has a type that Kiln lacks.
  bool ReadLayout(const nb::handle& tensor, Layout& layout) const;
  // Takes an optimizer's state, and gives a hash for each parameter in it. That changes whenever an
  // entry does, or the address, type or layout of the parameter or of one of its entries.
  [[nodiscard]] std::vector<uint64_t> Fingerprints(const nb::dict& states) const;

 private:
  [[nodiscard]] bool IsTensor(const nb::handle& object) const;
  // Calls `use` with a description that lasts for that call.
  void Read(const nb::handle& tensor, const auto& use) const;
  // The same, but it does nothing with a tensor that DLPack cannot describe.
  void TryToRead(const nb::handle& tensor, const auto& use) const;
  void AddFingerprint(const nb::handle& object, const auto& add) const;

  int (*describe_)(void* tensor, nb::dlpack::dltensor* description) = nullptr;
  nb::type_object tensor_class_;
  nb::type_object parameter_class_;
  nb::object to_capsule_;
  nb::str local_part_{"_local_tensor"};  // What a DTensor has on this rank.
};

}  // namespace kiln::python
