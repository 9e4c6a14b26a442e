#include <algorithm>
#include <array>
#include <cstring>

#include "arrow.hpp"

namespace kiln::python {
namespace {

// The capsule is left with a released struct.
template <typename Struct>
void MoveFrom(const nb::handle& capsule, const char* name, Released<Struct>& to) {
  auto* const from = static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), name));
  if (from == nullptr) throw nb::python_error();
  if (from->release == nullptr) throw nb::value_error("the column has been read already");
  static_cast<Struct&>(to) = *from;
  from->release = nullptr;
}

}  // namespace

ColumnReader::ColumnReader(const nb::handle& column) {
  if (nb::hasattr(column, "__arrow_c_stream__")) {
    MoveFrom(column.attr("__arrow_c_stream__")(), "arrow_array_stream", stream_);
    CheckStream(stream_.get_schema(&stream_, &schema_));
  } else {
    const auto capsules = nb::cast<nb::tuple>(column.attr("__arrow_c_array__")());
    MoveFrom(capsules[0], "arrow_schema", schema_);
    MoveFrom(capsules[1], "arrow_array", chunk_);
  }
  format_ = schema_.format;
  if (format_.find_first_of("zZw") != std::string_view::npos) kind_ = Rows::Kind::kBytes;
  constexpr std::array<std::string_view, 7> kFormats{"u", "U", "vu", "z", "Z", "vz", "n"};
  if (format_.starts_with("w:")) fixed_size_ = std::stoull(std::string(format_.substr(2)));
  if (fixed_size_ || std::ranges::count(kFormats, format_) != 0) return;
  if (format_ == "+s") throw nb::type_error("this is a table or a struct; give one of its columns");
  if (schema_.dictionary != nullptr || format_ == "+r")
    throw nb::type_error("the column is encoded, by a dictionary or in runs; cast it to strings");
  throw nb::type_error(
      ("the column has Arrow's format '" + std::string(format_) + "'; give strings or binary")
          .c_str());
}

void ColumnReader::CheckStream(int error) {
  if (error == 0) return;
  const char* const reason = stream_.get_last_error(&stream_);
  throw Failure(KILN_ERROR_IO, std::string("the column cannot be read: ") +
                                   (reason != nullptr ? reason : std::strerror(error)));
}

bool ColumnReader::Read(Rows& rows) {
  while (next_ == chunk_.length) {
    if (stream_.release == nullptr) return false;
    chunk_.Reset();
    CheckStream(stream_.get_next(&stream_, &chunk_));
    if (chunk_.release == nullptr) return false;
    next_ = 0;
  }
  rows.Clear();
  if (format_ == "u" || format_ == "z") {
    ReadInPlace<int32_t>(rows);
  } else if (format_ == "U" || format_ == "Z") {
    ReadInPlace<int64_t>(rows);
  } else {
    for (; next_ < chunk_.length; ++next_) {
      const Rows::Kind kind = format_ == "n" ? Rows::Kind::kNull : KindOf(next_);
      if (!rows.Gather(kind == Rows::Kind::kNull ? std::string_view() : ViewAt(next_), kind)) break;
    }
  }
  return true;
}

Rows::Kind ColumnReader::KindOf(int64_t row) const {
  const auto* const validity = static_cast<const uint8_t*>(chunk_.buffers[0]);
  const int64_t bit = chunk_.offset + row;
  return validity == nullptr || (validity[bit / 8] >> (bit % 8) & 1) != 0 ? kind_
                                                                          : Rows::Kind::kNull;
}

template <typename Offset>
void ColumnReader::ReadInPlace(Rows& rows) {
  const Offset* const first = static_cast<const Offset*>(chunk_.buffers[1]) + chunk_.offset + next_;
  const Offset* const most = first + std::min<int64_t>(chunk_.length - next_, kBatchRows);
  // The first row is taken, however large it is.
  const Offset* const end =
      std::upper_bound(first + 2, most + 1, int64_t{*first} + static_cast<int64_t>(kBatchBytes)) -
      1;
  rows.haystack = {static_cast<const char*>(chunk_.buffers[2]) + *first,
                   static_cast<size_t>(*end - *first)};
  rows.starts.resize(end - first);
  std::transform(first, end, rows.starts.begin(),
                 [base = *first](Offset offset) { return offset - base; });
  rows.kinds.assign(rows.size(), kind_);
  for (size_t row = 0; row < rows.size() && chunk_.null_count != 0; ++row) {
    rows.kinds[row] = KindOf(next_ + static_cast<int64_t>(row));
  }
  next_ += end - first;
}

std::string_view ColumnReader::ViewAt(int64_t row) const {
  if (fixed_size_)
    return {static_cast<const char*>(chunk_.buffers[1]) + (*fixed_size_ * (chunk_.offset + row)),
            *fixed_size_};
  struct View {
    int32_t size, prefix, buffer, offset;
  };
  constexpr int32_t kMostInline = 12;
  const View& view = static_cast<const View*>(chunk_.buffers[1])[chunk_.offset + row];
  const char* const bytes =
      view.size <= kMostInline
          ? reinterpret_cast<const char*>(&view) + sizeof view.size
          : static_cast<const char*>(chunk_.buffers[2 + view.buffer]) + view.offset;
  return {bytes, static_cast<size_t>(view.size)};
}

}  // namespace kiln::python
