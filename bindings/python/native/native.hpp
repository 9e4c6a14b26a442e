// What the parts of kiln_compute._native share. The module trusts the sizes and addresses that it
// is given, so only the package's Python files call it. `tools/dev bindings` writes _native.pyi
// from these files' signatures.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <mutex>
#include <utility>

#include "kiln/kiln.hpp"

namespace kiln::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <typename Element>
using Flat = nb::ndarray<Element, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <typename Element>
std::span<Element> SpanOf(const Flat<Element>& array) {
  return {array.data(), array.size()};
}

// Paths and drivers' names need not be UTF-8.
inline nb::str ToStr(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(std::to_address(text.begin()),
                                                 static_cast<Py_ssize_t>(text.size()), "replace"));
}

inline std::string ToString(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// Holds items from any thread until Python's thread collects them. Calling Python from the
// library's threads could deadlock on the GIL.
template <typename Item>
class Mailbox {
 public:
  void Put(Item item) {
    const std::scoped_lock lock(mutex_);
    items_.push_back(std::move(item));
  }

  std::vector<Item> TakeAll() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(items_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<Item> items_;
};

struct Device {
  // What a tensor's address means to the context.
  enum class Reach : uint8_t { kHost, kThroughDriver, kCuda };

  Context context;
  Reach reach;
  std::shared_ptr<Mailbox<std::string>> warnings;
};

void DefineCommit(nb::module_& module);
void DefineOptim(nb::module_& module);
void DefinePost(nb::module_& module);
void DefineScan(nb::module_& module);
void DefineSecrets(nb::module_& module);
void DefineTrace(nb::module_& module);

}  // namespace kiln::python
