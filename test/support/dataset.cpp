#include "support/dataset.hpp"

#include "support/vectors.hpp"

namespace kiln::test {

Dataset::Dataset(const std::string& name) : path((root / "data").string()) {
  static const Json directories = PostdataVectors().at("directories");
  const Json& known = directories.at(name);
  node_id = FromHex(known.at("node_id"));
  commitment_atx_id = FromHex(known.at("commitment_atx_id"));
  n = known.at("n");
  units = known.at("num_units");
  labels_per_unit = known.at("labels_per_unit");
  max_file_size = known.at("max_file_size");
  nonce = known.at("nonce");
  nonce_value = known.at("nonce_value");
  file_sha256 = known.at("file_sha256").get<std::vector<std::string>>();
}

kiln_postdata_options Dataset::BareOptions() {
  auto options = Sized<kiln_postdata_options>();
  options.directory = path.c_str();
  options.contexts = &host_;
  options.context_count = 1;
  options.user_data = this;
  options.notice = [](void* self, const char* message) {
    static_cast<Dataset*>(self)->notices.append(message).push_back('\n');
  };
  options.progress = [](void* self, const kiln_postdata_progress* progress) {
    if (const auto& report = static_cast<Dataset*>(self)->on_progress) report(*progress);
  };
  return options;
}

kiln_postdata_options Dataset::Options() {
  kiln_postdata_options options = BareOptions();
  options.node_id = node_id.data();
  options.commitment_atx_id = commitment_atx_id.data();
  options.units = units;
  options.labels_per_unit = labels_per_unit;
  options.max_file_size = max_file_size;
  options.scrypt_n = n;
  return options;
}

void Dataset::Init() {
  const kiln_postdata_options options = Options();
  Check(kiln_postdata_init(&options));
}

std::string Dataset::InitPart(const std::string& name, uint64_t first, uint64_t count) {
  std::string part = (root / name).string();
  kiln_postdata_options options = Options();
  options.directory = part.c_str();
  options.first_file = first;
  options.file_count = count;
  Check(kiln_postdata_init(&options));
  return part;
}

std::vector<std::string> Dataset::InitCommand() const {
  return {"init",
          "--datadir=" + path,
          "--id=" + Hex(node_id),
          "--commitment-atx-id=" + Hex(commitment_atx_id),
          fmt::format("--units={}", units),
          fmt::format("--labels-per-unit={}", labels_per_unit),
          fmt::format("--max-file-size={}", max_file_size),
          fmt::format("--scrypt-n={}", n)};
}

fs::path Dataset::File(uint64_t number) const {
  return fs::path(path) / fmt::format("postdata_{}.bin", number);
}

kiln_postdata_state Dataset::State() const {
  auto state = Sized<kiln_postdata_state>();
  Check(kiln_postdata_inspect(path.c_str(), &state, nullptr, nullptr));
  return state;
}

void Dataset::RemoveNonce() const {
  Json metadata = ParseJson(ReadFile(Metadata()));
  metadata.erase("Nonce");
  metadata.erase("NonceValue");
  WriteFile(Metadata(), metadata.dump());
}

void Dataset::ExpectKnownData() const {
  for (size_t file = 0; file < file_sha256.size(); ++file) {
    BOOST_TEST(Sha256(ReadFile(File(file))) == file_sha256[file], File(file) << " differs");
  }
  const Json metadata = ParseJson(ReadFile(Metadata()));
  BOOST_TEST(Number(metadata.at("Nonce")) == nonce);
  BOOST_TEST(Text(metadata.at("NonceValue")) == nonce_value);
  BOOST_TEST(!metadata.contains("LastPosition"));
  const auto entries = static_cast<size_t>(std::distance(fs::directory_iterator(path), {}));
  BOOST_TEST(entries == file_sha256.size() + 1, "stray files:" << Snapshot(path));
}

}  // namespace kiln::test
