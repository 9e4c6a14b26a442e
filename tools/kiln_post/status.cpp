#include "kiln_post/status.hpp"

#include <sodium/utils.h>

#include <cmath>
#include <set>

#include "common/json.hpp"

namespace kiln::impl::tools {
namespace {

std::string Base64(std::span<const uint8_t, 32> id) {
  std::array<char, 45> text{};
  return sodium_bin2base64(text.data(), text.size(), id.data(), id.size(),
                           sodium_base64_VARIANT_ORIGINAL);
}

Json BothForms(std::span<const uint8_t, 32> id) {
  return {{"hex", Hex(id)}, {"base64", Base64(id)}};
}

bool HasNonceValue(const kiln_postdata_state& state) {
  return std::ranges::any_of(state.nonce_value, [](uint8_t byte) { return byte != 0; });
}

std::string DescribeNonce(const kiln_postdata_state& state) {
  if (state.has_nonce == 0) return "not found yet";
  if (!HasNonceValue(state)) return std::to_string(state.nonce);
  return fmt::format("{} ({})", state.nonce, Hex(state.nonce_value));
}

std::string Describe(const Status::File& file) {
  if (file.bytes == file.expected_bytes) return "complete";
  if (file.bytes == 0) return "not started";
  return fmt::format("{} of {} bytes", file.bytes, file.expected_bytes);
}

uint64_t LastOfPart(const kiln_postdata_state& state) {
  return state.part_first_file + state.part_file_count - 1;
}

void PrintField(const char* label, const std::string& value) {
  fmt::print("{:<19}{}\n", label, value);
}

}  // namespace

double Status::PercentDone() const {
  std::span<const File> own = files;
  if (state.is_part != 0) own = own.subspan(state.part_first_file, state.part_file_count);
  double stored = 0;
  double expected = 0;
  for (const File& file : own) {
    stored += static_cast<double>(std::min(file.bytes, file.expected_bytes));
    expected += static_cast<double>(file.expected_bytes);
  }
  return expected != 0 ? std::floor(1000 * stored / expected) / 10 : 0;
}

void Status::PrintBrokenLinks() const {
  for (const BrokenLink& link : broken_links) {
    fmt::print("{} is a link to {}, which does not exist. Is that drive mounted?\n", link.name,
               Quote(link.target));
  }
}

std::string Status::Summary() const {
  return fmt::format("{} of {} files complete, {} of {} labels; nonce {}", state.complete_files,
                     state.total_files, state.stored_labels, state.total_labels,
                     DescribeNonce(state));
}

void Status::Print() const {
  PrintField("Node id", Hex(state.node_id));
  PrintField("", Base64(state.node_id));
  if (state.has_metadata == 0) {
    PrintField("Progress", "not started");
    PrintBrokenLinks();
    return;
  }
  PrintField("Commitment ATX id", Hex(state.commitment_atx_id));
  PrintField("", Base64(state.commitment_atx_id));
  PrintField("Units", fmt::format("{} of {} labels, {} in all", state.units, state.labels_per_unit,
                                  ByteSize(state.total_labels * KILN_POSTDATA_LABEL_BYTES)));
  PrintField("Max file size", fmt::format("{} bytes", state.max_file_size));
  PrintField("Scrypt N", state.scrypt_n != 0 ? std::to_string(state.scrypt_n) : "not recorded");
  PrintField("Nonce", DescribeNonce(state));
  PrintField("Progress",
             fmt::format("{}: {} of {} labels", is_complete() ? "complete" : "incomplete",
                         state.stored_labels, state.total_labels));
  std::set<std::string> broken;
  for (const BrokenLink& link : broken_links) broken.insert(link.name);
  const auto describe = [&](const File& file) {
    return broken.contains(file.name) ? "missing behind a link" : Describe(file);
  };
  for (size_t first = 0, last = 0; first < files.size(); first = ++last) {
    const std::string description = describe(files[first]);
    while (last + 1 < files.size() && describe(files[last + 1]) == description) ++last;
    fmt::print("  {}{}: {}\n", files[first].name, last > first ? " to " + files[last].name : "",
               description);
  }
  if (state.is_part != 0) {
    PrintField("Part", fmt::format("made for files {} to {} of {}; {:.1f}% of that is done",
                                   state.part_first_file, LastOfPart(state), state.total_files,
                                   PercentDone()));
  }
  if (state.has_job != 0) PrintField("Job", fmt::format("running, {:.1f}% done", PercentDone()));
  PrintBrokenLinks();
}

void Status::PrintJson() const {
  Json json{{"node_id", BothForms(state.node_id)}, {"complete", is_complete()}};
  if (state.has_metadata != 0) {
    json.update({{"commitment_atx_id", BothForms(state.commitment_atx_id)},
                 {"units", state.units},
                 {"labels_per_unit", state.labels_per_unit},
                 {"max_file_size", state.max_file_size},
                 {"scrypt_n", state.scrypt_n != 0 ? Json(state.scrypt_n) : Json()},
                 {"labels_done", state.stored_labels},
                 {"labels_total", state.total_labels},
                 {"nonce", state.has_nonce != 0 ? Json(state.nonce) : Json()},
                 {"nonce_value", HasNonceValue(state) ? Json(Hex(state.nonce_value)) : Json()}});
  }
  json["running"] = state.has_job != 0;
  json["percent"] = PercentDone();
  json["part"] = state.is_part != 0
                     ? Json{{"from_file", state.part_first_file}, {"to_file", LastOfPart(state)}}
                     : Json();
  Json& links = json["broken_links"] = Json::array();
  for (const BrokenLink& link : broken_links) {
    links.push_back({{"name", link.name}, {"target", link.target}});
  }
  Json& listed = json["files"] = Json::array();
  for (const File& file : files) {
    listed.push_back(
        {{"name", file.name}, {"bytes", file.bytes}, {"expected_bytes", file.expected_bytes}});
  }
  fmt::print("{}\n", Dump(json));
}

}  // namespace kiln::impl::tools
