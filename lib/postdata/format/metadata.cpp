#include "postdata/format/metadata.hpp"

#include <nlohmann/json.hpp>

#include <set>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "core/text.hpp"
#include "post/arguments.hpp"
#include "postdata/format/identity.hpp"

namespace kiln::impl::postdata {
namespace {

using Json = nlohmann::json;

constexpr uint64_t kLargestFile = kMiB;

template <typename... Args>
[[noreturn]] void Reject(fmt::format_string<Args...> format, Args&&... args) {
  Fail(KILN_ERROR_DAMAGED, format, std::forward<Args>(args)...);
}

// Also refuses what the parser would let through: deep nesting, which printing would recurse
// into, and a repeated key, of which one value would be lost.
Json ParseStrictly(const std::string& text) {
  constexpr int kDeepest = 32;
  std::vector<std::set<std::string>> keys;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > kDeepest) Reject("it nests more than {} levels deep", kDeepest);
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key &&
        !keys.back().insert(parsed.get<std::string>()).second) {
      Reject("{} appears twice", Quote(parsed.get<std::string>()));
    }
    return true;
  };
  if (Utf16Order(text)) Reject("it is in UTF-16; save it as UTF-8");
  try {
    return Json::parse(text, watch);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    Reject(
        "it is not JSON ({}). Restore it, or remove it and initialise the directory again with "
        "every parameter",
        Printable(what.substr(what.find(']') + 2, 200)));
  }
}

// Removes a field and returns its value, or null if it is absent. As in Go, case does not matter.
Json TakeField(Json& object, std::string_view name) {
  std::optional<std::string> found;
  for (const auto& field : object.items()) {
    if (Lower(field.key()) != Lower(name)) continue;
    if (found) Reject("{} appears twice", name);
    found = field.key();
  }
  if (!found) return {};
  Json value = std::move(object.at(*found));
  object.erase(*found);
  return value;
}

std::optional<uint64_t> TakeOptionalNumber(Json& object, std::string_view name) {
  const Json value = TakeField(object, name);
  if (value.is_null()) return std::nullopt;
  if (value.is_number_unsigned()) return value.get<uint64_t>();
  Reject("{} is {}; it must be a whole number from 0 to 2^64 - 1", name, Quote(value.dump()));
}

uint64_t TakeNumber(Json& object, std::string_view name) {
  if (const std::optional<uint64_t> value = TakeOptionalNumber(object, name)) return *value;
  Reject("{} is missing", name);
}

Id TakeId(Json& object, std::string_view name) {
  const Json value = TakeField(object, name);
  if (value.is_null()) Reject("{} is missing", name);
  if (const auto id = ParseId(value.is_string() ? value.get<std::string>() : "")) return *id;
  Reject("{} is {}; it must be {}", name, Quote(value.dump()), kIdForms);
}

std::optional<Label> NonceValueOf(const Json& value) {
  if (value.is_null() || value == Json("")) return std::nullopt;
  if (Label label{}; value.is_string() && ParseHex(value.get<std::string>(), label)) return label;
  Reject("NonceValue is {}; it must be 32 hex digits", Quote(value.dump()));
}

uint32_t ScryptN(Json scrypt) {
  if (scrypt.is_null()) return 0;
  if (!scrypt.is_object()) Reject("Scrypt must be a JSON object");
  for (const char* name : {"R", "P"}) {
    const uint64_t value = TakeOptionalNumber(scrypt, name).value_or(1);
    if (value != 1) Reject("Scrypt's {} is {}; it must be 1", name, value);
  }
  return post::CheckedN(TakeNumber(scrypt, "N"));
}

// The part is only a reminder, so a value that makes no sense is dropped.
std::optional<FileRange> PartOf(const Json& files, const Layout& layout) {
  const auto is_file = [&](const Json& file) {
    return file.is_number_unsigned() && file.get<uint64_t>() < layout.files();
  };
  if (!files.is_array() || files.size() != 2 || !is_file(files[0]) || !is_file(files[1]) ||
      files[0] > files[1]) {
    return std::nullopt;
  }
  return FileRange{files[0].get<uint64_t>(), files[1].get<uint64_t>() + 1};
}

Metadata FromText(const std::string& text) {
  Json fields = ParseStrictly(text);
  if (!fields.is_object()) Reject("it must be a JSON object");
  Metadata metadata;
  Parameters& parameters = metadata.parameters;
  parameters.node_id = TakeId(fields, "NodeId");
  parameters.commitment_atx_id = TakeId(fields, "CommitmentAtxId");
  parameters.layout = {.units = TakeNumber(fields, "NumUnits"),
                       .labels_per_unit = TakeNumber(fields, "LabelsPerUnit"),
                       .max_file_size = TakeNumber(fields, "MaxFileSize")};
  parameters.layout.Validate();
  parameters.n = ScryptN(TakeField(fields, "Scrypt"));
  metadata.nonce = TakeOptionalNumber(fields, "Nonce");
  metadata.nonce_value = NonceValueOf(TakeField(fields, "NonceValue"));
  metadata.last_position = TakeOptionalNumber(fields, "LastPosition");
  metadata.part = PartOf(TakeField(fields, "KilnPart"), parameters.layout);
  for (const auto& field : fields.items()) {
    metadata.unknown.emplace_back(field.key(), field.value().dump());
  }
  return metadata;
}

// The order and the spacing are Go's, so that the file looks as postcli writes it.
std::string Serialised(const Metadata& metadata) {
  std::string text;
  const auto add = [&](const std::string& key, const auto& value) {
    text += fmt::format("{}\n\t{}: {}", text.empty() ? "{" : ",", Json(key).dump(), value);
  };
  const Parameters& parameters = metadata.parameters;
  add("NodeId", Json(Base64(parameters.node_id)).dump());
  add("CommitmentAtxId", Json(Base64(parameters.commitment_atx_id)).dump());
  add("LabelsPerUnit", parameters.layout.labels_per_unit);
  add("NumUnits", parameters.layout.units);
  add("MaxFileSize", parameters.layout.max_file_size);
  add("Scrypt", fmt::format("{{\n\t\t\"N\": {},\n\t\t\"R\": 1,\n\t\t\"P\": 1\n\t}}", parameters.n));
  if (metadata.nonce) add("Nonce", *metadata.nonce);
  // Go would read null or "" as sixteen zero bytes, which no label can beat.
  if (metadata.nonce && metadata.nonce_value) {
    add("NonceValue", Json(Hex(*metadata.nonce_value)).dump());
  }
  if (metadata.last_position) add("LastPosition", *metadata.last_position);
  if (metadata.part) {
    add("KilnPart", fmt::format("[{}, {}]", metadata.part->first, metadata.part->end - 1));
  }
  for (const auto& [key, value] : metadata.unknown) add(key, value);
  return text + "\n}";
}

}  // namespace

std::optional<Metadata> LoadMetadata(const Place& directory) {
  const Place path = directory / kMetadataName;
  const std::optional<std::string> text = ReadSmallFile(path, kLargestFile);
  if (!text) return std::nullopt;
  try {
    return FromText(*text);
  } catch (const Failure& failure) {
    Reject("{}: {}", QuotePath(path), failure.what());
  }
}

std::optional<std::string> ChangedMetadataText(const Place& directory, const Metadata& metadata) {
  const Place path = directory / kMetadataName;
  const std::string text = Serialised(metadata);
  if (text.size() > kLargestFile) {
    Reject("{} would exceed {}; remove its unknown keys", QuotePath(path), ByteSize(kLargestFile));
  }
  return ReadSmallFile(path, kLargestFile) != text ? std::optional(text) : std::nullopt;
}

}  // namespace kiln::impl::postdata
