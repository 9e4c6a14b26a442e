// Texts on their way from Python to a scan, a batch at a time.
#pragma once

#include <algorithm>
#include <thread>

#include "native.hpp"

namespace kiln::python {

// Python sees a signal only between two batches. With this share, a core's work stays in its cache.
inline const size_t kBatchBytes =
    std::clamp(std::thread::hardware_concurrency(), 1U, 16U) * size_t{512 << 10};
inline constexpr size_t kBatchRows = 1 << 18;

// A row that is larger than a batch comes alone.
struct Rows {
  enum class Kind : uint8_t { kNull, kBytes, kText };

  [[nodiscard]] size_t size() const { return starts.size(); }
  std::string_view operator[](size_t row) const {
    return haystack.substr(starts[row],
                           (row + 1 < size() ? starts[row + 1] : haystack.size()) - starts[row]);
  }

  void Clear() {
    starts.clear();
    kinds.clear();
    gathered.clear();
  }

  // Returns false if the row must wait for the next batch. One that comes alone is not copied.
  bool Gather(std::string_view bytes, Kind kind) {
    const bool is_first = starts.empty();
    if (!is_first && (haystack.size() + bytes.size() > kBatchBytes || size() == kBatchRows))
      return false;
    starts.push_back(gathered.size());
    kinds.push_back(kind);
    if (bytes.size() > kBatchBytes) {
      haystack = bytes;
    } else {
      gathered += bytes;
      haystack = gathered;
    }
    return true;
  }

  std::string_view haystack;
  std::vector<uint64_t> starts;
  std::vector<Kind> kinds;
  std::string gathered;  // The haystack, unless that lies in the caller's memory.
};

// Reads an iterable of str, bytes and None. `as_bytes` turns anything else into an array of bytes.
class ListReader {
 public:
  ListReader(const nb::handle& texts, nb::callable as_bytes)
      : items_(nb::iter(texts)), as_bytes_(std::move(as_bytes)) {}

  // Returns false after the last batch.
  bool Read(Rows& rows) {
    rows.Clear();
    // A generator may fill one buffer again and again, so it waits while a row is read where it
    // lies.
    while (rows.size() == 0 || rows.haystack.size() <= kBatchBytes) {
      if (!item_.is_valid()) item_ = nb::steal(PyIter_Next(items_.ptr()));
      if (!item_.is_valid() || !Gather(item_, rows)) break;
      item_.reset();
    }
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    return rows.size() != 0;
  }

 private:
  bool Gather(nb::handle item, Rows& rows) {
    if (item.is_none()) return rows.Gather({}, Rows::Kind::kNull);
    if (rows.size() == 0) first_ = nb::borrow(item);
    if (nb::isinstance<nb::bytes>(item)) {
      const auto bytes = nb::borrow<nb::bytes>(item);
      return rows.Gather({bytes.c_str(), bytes.size()}, Rows::Kind::kBytes);
    }
    const Rows::Kind kind = nb::isinstance<nb::str>(item) ? Rows::Kind::kText : Rows::Kind::kBytes;
    if (kind == Rows::Kind::kText) {
      Py_ssize_t size = 0;
      const char* const utf8 = PyUnicode_AsUTF8AndSize(item.ptr(), &size);
      if (utf8 != nullptr) return rows.Gather({utf8, static_cast<size_t>(size)}, kind);
      PyErr_Clear();  // It has a surrogate, which may stand for a byte.
    }
    const nb::object array = as_bytes_(item);
    if (rows.size() == 0) first_ = array;
    const auto bytes = nb::cast<Flat<const uint8_t>>(array);
    return rows.Gather({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, kind);
  }

  nb::object items_;
  nb::object item_;  // One that the last batch had no room for.
  nb::callable as_bytes_;
  nb::object first_;  // It owns the bytes of a row that comes alone.
};

}  // namespace kiln::python
