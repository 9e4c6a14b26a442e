// Labels and data directories: the calls that may take days.
#include <future>

#include "native.hpp"

namespace kiln::python {
namespace {

// A call on a thread of its own. Meanwhile Python's thread handles signals and runs the callbacks.
class LongCall {
 public:
  // progress(done, total) and notice(message) may be None.
  LongCall(nb::object progress, nb::object notice)
      : on_progress_(std::move(progress)), on_notice_(std::move(notice)) {}

  post::Settings LabelSettings(const nb::bytes& id, const nb::bytes& salt, uint64_t n,
                               uint32_t bits) {
    return {.id = Bytes32Of(id),
            .salt = Bytes32Of(salt),
            .n = n,
            .label_bits = bits,
            .control = control_,
            .progress = [this](uint64_t done, uint64_t total) { progress_.Put({done, total}); }};
  }

  postdata::Options DirectoryOptions(const std::vector<Device>& devices) {
    postdata::Options options{.control = control_};
    for (const Device& device : devices) options.contexts.push_back(device.context);
    options.progress = [this](const kiln_postdata_progress& now) {
      if (now.phase != KILN_POSTDATA_SEARCHING) progress_.Put({now.labels_done, now.labels_total});
    };
    options.notice = [this](std::string_view message) { notices_.Put(std::string(message)); };
    return options;
  }

  // Ctrl-C, or an exception from a callback, cancels the work and is raised once that has stopped.
  void Run(const std::function<void()>& work) {
    std::future<void> result = std::async(std::launch::async, work);
    try {
      for (bool has_ended = false; !has_ended;) {
        has_ended = WaitBriefly(result);
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
        RunCallbacks();
      }
    } catch (...) {
      control_.Cancel();
      while (!WaitBriefly(result)) continue;
      throw;
    }
    result.get();
  }

  static post::Bytes32 Bytes32Of(const nb::bytes& bytes) {
    post::Bytes32 array{};
    if (bytes.size() != array.size())
      throw Failure(
          KILN_ERROR_INVALID_ARGUMENT,
          "an id, a salt or a difficulty has 32 bytes, not " + std::to_string(bytes.size()));
    std::copy_n(bytes.c_str(), array.size(), array.begin());
    return array;
  }

 private:
  static bool WaitBriefly(const std::future<void>& result) {
    const nb::gil_scoped_release released;
    return result.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
  }

  void RunCallbacks() {
    for (const std::string& message : notices_.TakeAll()) {
      if (!on_notice_.is_none()) on_notice_(ToStr(message));
    }
    const auto reports = progress_.TakeAll();
    if (!reports.empty() && !on_progress_.is_none())
      on_progress_(reports.back().first, reports.back().second);
  }

  nb::object on_progress_;
  nb::object on_notice_;
  Control control_;
  Mailbox<std::pair<uint64_t, uint64_t>> progress_;
  Mailbox<std::string> notices_;
};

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
