#include "postdata/format/metadata.hpp"

#include <nlohmann/json.hpp>

#include <map>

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
Json Parse(const std::string& text) {
  constexpr int kDeepest = 32;
  std::vector<std::map<std::string, int>> keys;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > kDeepest) Reject("it nests more than {} levels deep", kDeepest);
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && keys.back()[parsed.get<std::string>()]++ != 0) {
      Reject("{} appears twice", Quote(parsed.get<std::string>()));
    }
    return true;
  };
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    Reject("it is in UTF-16; save it as UTF-8");
  }
  try {
    return Json::parse(text, watch);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    Reject("it is not JSON ({}). Restore it, or remove it and give init every parameter",
           Printable(what.substr(what.find(']') + 2, 200)));
  }
}

// An object whose fields are taken by name, in any case, as Go does.
class Fields {
 public:
  Fields(Json object, std::string_view name) : object_(std::move(object)) {
    if (!object_.is_object()) Reject("{} must be a JSON object", name);
  }

  // Null when absent.
  Json Take(std::string_view name) {
    Json value;
    bool seen = false;
    for (auto field = object_.begin(); field != object_.end();) {
      if (Lower(field.key()) != Lower(name)) {
        ++field;
        continue;
      }
      if (std::exchange(seen, true)) Reject("{} appears twice", name);
      value = std::move(field.value());
      field = object_.erase(field);
    }
    return value;
  }

  std::optional<uint64_t> OptionalNumber(std::string_view name) {
    const Json value = Take(name);
    if (value.is_null()) return std::nullopt;
    if (!value.is_number_unsigned()) {
      Reject("{} is {}; it must be a whole number from 0 to 2^64 - 1", name, Quote(value.dump()));
    }
    return value.get<uint64_t>();
  }

  uint64_t Number(std::string_view name) {
    const std::optional<uint64_t> value = OptionalNumber(name);
    if (!value) Reject("{} is missing", name);
    return *value;
  }

  Id TakeId(std::string_view name) {
    const Json value = Take(name);
    if (value.is_null()) Reject("{} is missing", name);
    const auto id = value.is_string() ? ParseId(value.get<std::string>()) : std::nullopt;
    if (!id) Reject("{} is {}; it must be {}", name, Quote(value.dump()), kIdForms);
    return *id;
  }

  std::optional<Label> OptionalLabel(std::string_view name) {
    const Json value = Take(name);
    if (value.is_null() || value == Json("")) return std::nullopt;
    Label label{};
    if (!value.is_string() || !ParseHex(value.get<std::string>(), label)) {
      Reject("{} is {}; it must be 32 hex digits", name, Quote(value.dump()));
    }
    return label;
  }

  [[nodiscard]] const Json& rest() const { return object_; }

 private:
  Json object_;
};

uint32_t ScryptN(Json scrypt) {
  if (scrypt.is_null()) return 0;
  Fields fields(std::move(scrypt), "Scrypt");
  for (const char* name : {"R", "P"}) {
    const uint64_t value = fields.OptionalNumber(name).value_or(1);
    if (value != 1) Reject("Scrypt's {} is {}; it must be 1", name, value);
  }
  return post::CheckedN(fields.Number("N"));
}

// It is only a reminder, so one that makes no sense is dropped.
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
  Fields fields(Parse(text), "it");
  Metadata metadata;
  Parameters& parameters = metadata.parameters;
  parameters.node_id = fields.TakeId("NodeId");
  parameters.commitment_atx_id = fields.TakeId("CommitmentAtxId");
  parameters.layout = {.units = fields.Number("NumUnits"),
                       .labels_per_unit = fields.Number("LabelsPerUnit"),
                       .max_file_size = fields.Number("MaxFileSize")};
  if (const auto objection = parameters.layout.Validate()) Reject("{}", *objection);
  parameters.n = ScryptN(fields.Take("Scrypt"));
  metadata.nonce = fields.OptionalNumber("Nonce");
  metadata.nonce_value = fields.OptionalLabel("NonceValue");
  metadata.last_position = fields.OptionalNumber("LastPosition");
  metadata.part = PartOf(fields.Take("KilnPart"), parameters.layout);
  for (const auto& field : fields.rest().items()) {
    metadata.unknown.emplace_back(field.key(), field.value().dump());
  }
  return metadata;
}

// As Go writes it.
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
