// Columns, through Arrow's C data interface and its PyCapsule protocol.
#pragma once

#include "rows.hpp"

// Arrow's specification fixes these three.
extern "C" {
struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};
}

namespace kiln::python {

// Owns one of the three structs.
template <typename Struct>
struct Released : Struct {
  Released() : Struct{} {}
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;
  ~Released() { Reset(); }

  void Reset() {
    if (this->release != nullptr) this->release(this);
  }
};

// Reads a column of strings or of bytes. One with offsets is not copied.
class ColumnReader {
 public:
  explicit ColumnReader(const nb::handle& column);

  // Returns false after the last batch.
  bool Read(Rows& rows);

  [[nodiscard]] std::string name() const { return schema_.name != nullptr ? schema_.name : ""; }
  // At least so many are still to be read.
  [[nodiscard]] uint64_t rows_ahead() const { return chunk_.length - next_; }
  [[nodiscard]] bool is_text() const { return kind_ == Rows::Kind::kText; }
  [[nodiscard]] bool has_short_offsets() const {
    return format_ == "u" || format_ == "z" || format_ == "n";
  }

 private:
  void CheckStream(int error);
  [[nodiscard]] Rows::Kind KindOf(int64_t row) const;
  template <typename Offset>
  void ReadInPlace(Rows& rows);
  [[nodiscard]] std::string_view ViewAt(int64_t row) const;

  Released<ArrowArrayStream> stream_;
  Released<ArrowSchema> schema_;
  Released<ArrowArray> chunk_;
  std::string_view format_;
  std::optional<size_t> fixed_size_;
  Rows::Kind kind_ = Rows::Kind::kText;
  int64_t next_ = 0;  // A row of the chunk.
};

// An array that Kiln has made. Copies share its buffers, which no Python object owns, so any thread
// may release them.
struct Column {
  // A null buffer says that all rows are valid.
  using Buffer = std::shared_ptr<const void>;

  template <typename Values>
  static Buffer BufferOf(Values values) {
    values.reserve(1);  // Some readers refuse a null pointer, even with no values.
    const auto owner = std::make_shared<Values>(std::move(values));
    return {owner, owner->data()};
  }

  std::string format;
  std::string name;
  int64_t length = 0;
  int64_t null_count = 0;
  std::vector<Buffer> buffers{nullptr};
  std::vector<Column> children{};
};

// Collects which rows are null.
class Validity {
 public:
  void Add(const Rows& rows);
  // Returns a column with this validity, and no further buffer yet.
  Column Finish(std::string format, std::string name);

 private:
  int64_t length_ = 0;
  std::vector<int64_t> nulls_;
};

void DefineColumn(nb::module_& module);

}  // namespace kiln::python
