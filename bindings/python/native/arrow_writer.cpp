#include <algorithm>
#include <cerrno>
#include <deque>

#include "arrow.hpp"

namespace kiln::python {
namespace {

void Export(const Column& column, ArrowSchema& schema);
void Export(const Column& column, ArrowArray& array);

// What an exported schema or array points to. A reader may take a child away, and release it later.
template <typename Struct>
struct Exported {
  explicit Exported(Column original) : column(std::move(original)) {
    for (const Column::Buffer& buffer : column.buffers) buffers.push_back(buffer.get());
    for (const Column& child : column.children) {
      Export(child, children.emplace_back());
      pointers.push_back(&children.back());
    }
  }

  Column column;
  std::vector<const void*> buffers;
  std::deque<Released<Struct>> children;
  std::vector<Struct*> pointers;
};

template <typename Struct, typename Private>
void Release(Struct* exported) {
  delete static_cast<Private*>(exported->private_data);
  exported->release = nullptr;
}

void Export(const Column& column, ArrowSchema& schema) {
  constexpr int64_t kNullable = 2;
  auto* const kept = new Exported<ArrowSchema>(column);
  schema = {.format = kept->column.format.c_str(),
            .name = kept->column.name.c_str(),
            .metadata = nullptr,
            .flags = kNullable,
            .n_children = std::ssize(kept->pointers),
            .children = kept->pointers.data(),
            .dictionary = nullptr,
            .release = Release<ArrowSchema, Exported<ArrowSchema>>,
            .private_data = kept};
}

void Export(const Column& column, ArrowArray& array) {
  auto* const kept = new Exported<ArrowArray>(column);
  array = {.length = column.length,
           .null_count = column.null_count,
           .offset = 0,
           .n_buffers = std::ssize(kept->buffers),
           .n_children = std::ssize(kept->pointers),
           .buffers = kept->buffers.data(),
           .children = kept->pointers.data(),
           .dictionary = nullptr,
           .release = Release<ArrowArray, Exported<ArrowArray>>,
           .private_data = kept};
}

// A stream of one chunk.
struct OneChunk {
  template <typename Struct>
  static int Give(ArrowArrayStream* stream, Struct* out) noexcept try {
    auto& self = *static_cast<OneChunk*>(stream->private_data);
    *out = {};
    if (std::is_same_v<Struct, ArrowSchema> || !std::exchange(self.has_ended, true))
      Export(self.column, *out);
    return 0;
  } catch (const std::bad_alloc&) {
    return ENOMEM;
  }

  Column column;
  bool has_ended = false;
};

void Export(const Column& column, ArrowArrayStream& stream) {
  stream = {.get_schema = OneChunk::Give<ArrowSchema>,
            .get_next = OneChunk::Give<ArrowArray>,
            .get_last_error = [](ArrowArrayStream* /*stream*/) -> const char* { return nullptr; },
            .release = Release<ArrowArrayStream, OneChunk>,
            .private_data = new OneChunk{column}};
}

template <typename Struct>
nb::object CapsuleOf(const Column& column, const char* name) {
  auto exported = std::make_unique<Released<Struct>>();
  Export(column, *exported);
  return nb::capsule(exported.release(), name,
                     [](void* own) noexcept { delete static_cast<Released<Struct>*>(own); });
}

}  // namespace

void Validity::Add(const Rows& rows) {
  const auto first = rows.kinds.begin();
  for (auto kind = first;
       (kind = std::find(kind, rows.kinds.end(), Rows::Kind::kNull)) != rows.kinds.end(); ++kind) {
    nulls_.push_back(length_ + (kind - first));
  }
  length_ += std::ssize(rows.kinds);
}

Column Validity::Finish(std::string format, std::string name) {
  Column column{.format = std::move(format),
                .name = std::move(name),
                .length = length_,
                .null_count = std::ssize(nulls_)};
  if (nulls_.empty()) return column;
  std::vector<uint8_t> bits((length_ + 7) / 8, 0xff);
  for (const int64_t row : nulls_) bits[row / 8] ^= static_cast<uint8_t>(1 << (row % 8));
  column.buffers.front() = Column::BufferOf(std::move(bits));
  return column;
}

// The protocol lets a column keep its type, whatever schema is requested.
void DefineColumn(nb::module_& module) {
  const auto as_array = [](const Column& column, const nb::object& /*requested*/) {
    return nb::make_tuple(CapsuleOf<ArrowSchema>(column, "arrow_schema"),
                          CapsuleOf<ArrowArray>(column, "arrow_array"));
  };
  const auto as_stream = [](const Column& column, const nb::object& /*requested*/) {
    return CapsuleOf<ArrowArrayStream>(column, "arrow_array_stream");
  };
  nb::class_<Column>(module, "Column",
                     "An Arrow array, for pyarrow.array, polars.Series and the like.")
      .def("__len__", [](const Column& column) { return column.length; })
      .def("__arrow_c_array__", as_array, nb::arg("requested_schema") = nb::none())
      .def("__arrow_c_stream__", as_stream, nb::arg("requested_schema") = nb::none());
}

}  // namespace kiln::python
