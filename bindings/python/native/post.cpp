// Labels and data directories: the calls that may take days.
#include "long_call.hpp"

namespace kiln::python {
namespace {

// The values are the id, the salt, N and the bits of a label.
using LabelValues = std::tuple<nb::bytes, nb::bytes, uint64_t, uint32_t>;

post::Generator GeneratorFor(const Device& device, const LabelValues& values, LongCall& call) {
  const auto& [id, salt, n, bits] = values;
  return post::Generator(device.context, call.LabelSettings(id, salt, n, bits));
}

void LabelRange(const Device& device, const LabelValues& values, uint64_t first, uint64_t last,
                const Flat<uint8_t>& labels, LongCall& call) {
  const post::Generator generator = GeneratorFor(device, values, call);
  call.Run([&] { generator.WriteLabels(first, last, SpanOf(labels)); });
}

nb::bytes LabelList(const Device& device, const LabelValues& values,
                    const Flat<const uint64_t>& positions, LongCall& call) {
  const post::Generator generator = GeneratorFor(device, values, call);
  std::vector<uint8_t> labels;
  call.Run([&] { labels = generator.LabelsAt(SpanOf(positions)); });
  return nb::bytes(labels.data(), labels.size());
}

std::optional<std::tuple<uint64_t, nb::bytes>> SearchRange(const Device& device,
                                                           const LabelValues& values,
                                                           uint64_t first, uint64_t last,
                                                           const nb::bytes& difficulty,
                                                           bool wants_smallest, LongCall& call) {
  const post::Generator generator = GeneratorFor(device, values, call);
  const post::Bytes32 bound = LongCall::Bytes32Of(difficulty);
  const post::Wanted wanted = wants_smallest ? post::Wanted::kSmallest : post::Wanted::kFirst;
  std::optional<post::Solution> found;
  call.Run([&] { found = generator.Search(first, last, bound, wanted); });
  if (!found) return std::nullopt;
  return std::tuple(found->position, nb::bytes(found->hash.data(), found->hash.size()));
}

std::optional<postdata::Id> OptionalId(const nb::handle& id) {
  if (id.is_none()) return std::nullopt;
  return LongCall::Bytes32Of(nb::cast<nb::bytes>(id));
}

void InitDirectory(const nb::bytes& path, const std::vector<Device>& devices,
                   const nb::dict& layout, LongCall& call) {
  postdata::Options options = call.DirectoryOptions(devices);
  options.node_id = OptionalId(layout["node_id"]);
  options.commitment_atx_id = OptionalId(layout["commitment_atx_id"]);
  options.units = nb::cast<uint64_t>(layout["units"]);
  options.labels_per_unit = nb::cast<uint64_t>(layout["labels_per_unit"]);
  options.max_file_size = nb::cast<uint64_t>(layout["max_file_size"]);
  options.scrypt_n = nb::cast<uint64_t>(layout["n"]);
  const postdata::Directory directory(ToString(path));
  call.Run([&] { directory.Init(options); });
}

// A finding is the file's name, the offset and the message.
using FindingValues = std::tuple<nb::str, uint64_t, nb::str>;

// Returns how many labels were checked, and the findings.
std::tuple<uint64_t, std::vector<FindingValues>> VerifyDirectory(const nb::bytes& path,
                                                                 const std::vector<Device>& devices,
                                                                 double percent, uint64_t seed,
                                                                 bool repair, LongCall& call) {
  postdata::Options options = call.DirectoryOptions(devices);
  options.repair = repair;
  std::vector<std::tuple<std::string, uint64_t, std::string>> findings;
  options.finding = [&](const kiln_postdata_finding& finding) {
    findings.emplace_back(finding.name, finding.offset, finding.message);
  };
  const postdata::Directory directory(ToString(path));
  postdata::Verification result;
  call.Run([&] { result = directory.Verify(percent, seed, options); });
  const bool is_explained = !repair && !findings.empty();
  if (result.failure && (result.failure->status() != KILN_ERROR_DAMAGED || !is_explained))
    throw Failure(*result.failure);

  std::vector<FindingValues> list;
  list.reserve(findings.size());
  for (const auto& [name, offset, message] : findings)
    list.emplace_back(ToStr(name), offset, ToStr(message));
  return {result.labels_checked, std::move(list)};
}

nb::dict InspectDirectory(const nb::bytes& path) {
  const postdata::Directory directory(ToString(path));
  postdata::Inspection found;
  {
    const nb::gil_scoped_release released;
    found = directory.Inspect();
  }
  const kiln_postdata_state& state = found.state;
  nb::dict fields;
  fields["node_id"] = nb::bytes(state.node_id, sizeof state.node_id);
  fields["commitment_atx_id"] = nb::bytes(state.commitment_atx_id, sizeof state.commitment_atx_id);
  fields["units"] = state.units;
  fields["labels_per_unit"] = state.labels_per_unit;
  fields["max_file_size"] = state.max_file_size;
  fields["total_labels"] = state.total_labels;
  fields["stored_labels"] = state.stored_labels;
  fields["nonce"] = state.has_nonce != 0 ? std::optional(state.nonce) : std::nullopt;
  fields["is_complete"] = found.is_complete();
  fields["has_job"] = state.has_job != 0;
  return fields;
}

nb::bytes ParseIdText(const std::string& text) {
  const postdata::Id id = postdata::ParseId(text);
  return nb::bytes(id.data(), id.size());
}

}  // namespace

void DefinePost(nb::module_& module) {
  nb::class_<LongCall>(module, "LongCall")
      .def(nb::init<nb::object, nb::object>(), nb::arg().none(), nb::arg().none());
  module.def("label_range", LabelRange);
  module.def("label_list", LabelList);
  module.def("search", SearchRange);
  module.def("init", InitDirectory);
  module.def("verify", VerifyDirectory);
  module.def("inspect", InspectDirectory);
  module.def("parse_id", ParseIdText);
}

}  // namespace kiln::python
