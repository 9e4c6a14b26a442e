#include "native.hpp"

namespace kiln::python {
namespace {

using TextBytes = Flat<const uint8_t>;

std::string_view ViewOf(const TextBytes& text) {
  return {reinterpret_cast<const char*>(text.data()), text.size()};
}

scan::Rules CompilePatterns(const std::vector<nb::bytes>& patterns, bool utf8) {
  std::vector<std::string> texts;
  texts.reserve(patterns.size());
  for (const nb::bytes& pattern : patterns) texts.push_back(ToString(pattern));
  const nb::gil_scoped_release released;
  return scan::Rules(texts, {.utf8 = utf8, .skip_refused = true});
}

// A refusal is the pattern's index, the column and the reason.
using RefusalValues = std::tuple<uint64_t, uint64_t, nb::str>;

std::vector<RefusalValues> Refusals(const scan::Rules& rules) {
  std::vector<RefusalValues> list;
  for (const auto& [pattern, column, reason] : rules.skipped())
    list.emplace_back(pattern, column, ToStr(reason));
  return list;
}

// `found` has a row for each region, and `columns` says which of its columns is each pattern's.
void ScanInto(const scan::Session& session, const TextBytes& text,
              const Flat<const uint64_t>& starts, const Flat<const uint64_t>& columns,
              const nb::ndarray<bool, nb::ndim<2>, nb::c_contig, nb::device::cpu>& found) {
  for (const auto [region, pattern] : session.Scan(ViewOf(text), SpanOf(starts)))
    found(region, columns(pattern)) = true;
}

std::vector<uint64_t> FinishStream(scan::Stream& stream) {
  std::vector<uint64_t> patterns;
  for (const scan::Match& match : stream.Finish()) patterns.push_back(match.pattern);
  return patterns;
}

}  // namespace

void DefineScan(nb::module_& module) {
  nb::class_<scan::Rules>(module, "Rules")
      .def_static("compile", CompilePatterns)
      .def("refusals", Refusals);
  const auto open = [](const Device& device, const scan::Rules& rules) {
    return scan::Session(device.context, rules);
  };
  nb::class_<scan::Session>(module, "Session")
      .def_static("open", open, WithoutGil())
      .def("scan", ScanInto, WithoutGil());
  const auto write = [](scan::Stream& stream, const TextBytes& piece) {
    stream.Write(ViewOf(piece));
  };
  nb::class_<scan::Stream>(module, "Stream")
      .def(nb::init<scan::Session>())
      .def("write", write, WithoutGil())
      .def("finish", FinishStream, WithoutGil());
}

}  // namespace kiln::python
