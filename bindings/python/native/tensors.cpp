#include "tensors.hpp"

namespace kiln::python {
namespace {

using nb::dlpack::dltensor;
using nb::dlpack::dtype_code;

// The start of DLPack's DLPackExchangeAPI.
struct ExchangeApi {
  uint32_t major_version;
  uint32_t minor_version;
  const void* older_api;
  std::array<const void*, 3> functions_that_allocate;
  int (*describe)(void* tensor, dltensor* description);
};

const void* Opened(const nb::handle& capsule, const char* name) {
  const void* const contents = PyCapsule_GetPointer(capsule.ptr(), name);
  if (contents == nullptr) throw nb::python_error();
  return contents;
}

bool HasType(const dltensor& tensor, dtype_code code, uint8_t bits) {
  return tensor.dtype ==
         nb::dlpack::dtype{.code = static_cast<uint8_t>(code), .bits = bits, .lanes = 1};
}

bool IsComplex(const dltensor& tensor) { return HasType(tensor, dtype_code::Complex, 64); }

std::optional<Memory> MemoryIn(const dltensor& tensor) {
  Memory memory{.address = std::bit_cast<uintptr_t>(tensor.data) + tensor.byte_offset,
                .count = IsComplex(tensor) ? 2U : 1U};
  for (const int64_t size : std::span(tensor.shape, tensor.ndim)) memory.count *= size;
  if (HasType(tensor, dtype_code::Float, 16)) {
    memory.type = KILN_FLOAT16;
  } else if (HasType(tensor, dtype_code::Bfloat, 16)) {
    memory.type = KILN_BFLOAT16;
  } else if (HasType(tensor, dtype_code::Int, 8)) {
    memory.type = KILN_INT8;
  } else if (HasType(tensor, dtype_code::Int, 16)) {
    memory.type = KILN_INT16;
  } else if (!HasType(tensor, dtype_code::Float, 32) && !IsComplex(tensor)) {
    return std::nullopt;
  }
  if (tensor.data == nullptr && memory.count != 0) return std::nullopt;
  return memory;
}

void AddLayout(const dltensor& tensor, const auto& add) {
  add(tensor.device.device_type);
  add(tensor.device.device_id);
  add(IsComplex(tensor) ? 1 : 0);
  add(tensor.ndim);
  int64_t row_major_stride = 1;
  for (int32_t axis = tensor.ndim - 1; axis >= 0; --axis) {
    const int64_t size = tensor.shape[axis];
    const int64_t stride = tensor.strides != nullptr ? tensor.strides[axis] : row_major_stride;
    // Along one element, any stride is the same.
    add(size == 1 ? 0 : stride);
    add(size);
    row_major_stride *= size;
  }
}

}  // namespace

TensorReader::TensorReader(nb::type_object tensor_class, nb::type_object parameter_class,
                           nb::object to_capsule)
    : tensor_class_(std::move(tensor_class)),
      parameter_class_(std::move(parameter_class)),
      to_capsule_(std::move(to_capsule)) {
  const nb::object exchange_api =
      nb::getattr(tensor_class_, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(exchange_api.ptr(), "dlpack_exchange_api") == 0) return;
  const auto* const api =
      static_cast<const ExchangeApi*>(Opened(exchange_api, "dlpack_exchange_api"));
  if (api->major_version == 1) describe_ = api->describe;
}

bool TensorReader::IsTensor(const nb::handle& object) const {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(tensor_class_.ptr())) !=
         0;
}

void TensorReader::Read(const nb::handle& tensor, const auto& use) const {
  if (!IsTensor(tensor)) throw nb::type_error("that is no tensor");
  if (describe_ != nullptr) {
    dltensor description;
    if (describe_(tensor.ptr(), &description) != 0) throw nb::python_error();
    use(description);
    return;
  }
  // A DLManagedTensor starts with its description. The capsule is not consumed, so it frees that.
  const nb::object capsule = to_capsule_(tensor);
  use(*static_cast<const dltensor*>(Opened(capsule, "dltensor")));
}

void TensorReader::TryToRead(const nb::handle& tensor, const auto& use) const {
  try {
    Read(tensor, use);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
  }
}

Memory TensorReader::MemoryOf(const nb::handle& tensor) const {
  std::optional<Memory> memory = Memory{};
  if (!tensor.is_none())
    Read(tensor, [&](const dltensor& description) { memory = MemoryIn(description); });
  if (!memory) throw nb::type_error("a tensor has no memory, or a type that Kiln lacks");
  return *memory;
}

bool TensorReader::ReadLayout(const nb::handle& tensor, Layout& layout) const {
  layout.clear();
  TryToRead(tensor, [&](const dltensor& description) {
    if (MemoryIn(description))
      AddLayout(description, [&](int64_t number) { layout.push_back(number); });
  });
  return !layout.empty();
}

void TensorReader::AddFingerprint(const nb::handle& object, const auto& add) const {
  const nb::handle type = object.type();
  const bool is_plain = type.is(tensor_class_) || type.is(parameter_class_);
  if (!is_plain && !IsTensor(object)) return;
  const nb::object local = is_plain ? nb::borrow(object) : nb::getattr(object, local_part_, object);
  TryToRead(local, [&](const dltensor& description) {
    add(std::bit_cast<uintptr_t>(description.data) + description.byte_offset);
    add(description.dtype.code);
    add(description.dtype.bits);
    AddLayout(description, add);
  });
}

std::vector<uint64_t> TensorReader::Fingerprints(const nb::dict& states) const {
  std::vector<uint64_t> fingerprints;
  fingerprints.reserve(states.size());
  for (const auto [parameter, state] : states) {
    // Each turn can be undone, so a change in one number always shows.
    uint64_t hash = std::bit_cast<uintptr_t>(parameter.ptr());
    const auto add = [&](uint64_t number) {
      hash = std::rotl((hash ^ number) * 0x9e3779b97f4a7c15, 29);
    };
    AddFingerprint(parameter, add);
    if (nb::isinstance<nb::dict>(state)) {
      for (const auto [key, value] : nb::borrow<nb::dict>(state)) {
        add(nb::hash(key));
        AddFingerprint(value, add);
      }
    }
    fingerprints.push_back(hash);
  }
  return fingerprints;
}

}  // namespace kiln::python
