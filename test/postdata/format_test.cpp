#include "postdata/format/identity.hpp"
#include "postdata/pool/selection.hpp"
#include "support/dataset.hpp"
#include "support/vectors.hpp"

using namespace kiln;
using namespace kiln::impl::postdata;
using namespace kiln::test;

namespace {

// RFC 8032's first test vector.
constexpr std::string_view kSeed =
    "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60";
constexpr std::string_view kPublic =
    "d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a";

constexpr const char* kSmallMetadata = R"({
	"NodeId": "RXx2nznYZEGZwOW9vPvIWzfOkcveH8Gw6mtE8TBDbdc=",
	"CommitmentAtxId": "Kf5pvZ6M66agfR3sJbGwh+/ibAf/DSHX2wszd3c4pcY=",
	"LabelsPerUnit": 1001,
	"NumUnits": 5,
	"MaxFileSize": 16384,
	"Scrypt": {
		"N": 16,
		"R": 1,
		"P": 1
	},
	"Nonce": 4127,
	"NonceValue": "001a34e1af9a0a2e4c6b33cf62c3f10d"
})";

struct Saved : Dataset {
  kiln_status Continue() {
    const kiln_postdata_options options = BareOptions();
    return kiln_postdata_init(&options);
  }

  void ExpectRefusal(const std::string& from, const std::string& to, const std::string& text) {
    WriteFile(Metadata(), kSmallMetadata);
    ReplaceInFile(Metadata(), from, to);
    const std::string before = Snapshot(path);
    EXPECT_FAILURE(Continue(), KILN_ERROR_DAMAGED, text);
    BOOST_TEST(Contains(kiln_last_error(), "postdata_metadata.json"));
    BOOST_TEST(Snapshot(path) == before);
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(postdata_format, Saved)

BOOST_AUTO_TEST_CASE(commitments_layouts_and_difficulties) {
  for (const Json& known : Cases(LabelVectors().at("field_reports").at("cases"))) {
    Parameters parameters;
    CopyHex(known.at("node_id"), parameters.node_id);
    CopyHex(known.at("commitment_atx_id"), parameters.commitment_atx_id);
    BOOST_TEST(Hex(parameters.key().id) == Text(known.at("commitment")));
  }
  for (const Json& known : Cases(PostdataVectors().at("published_layouts"))) {
    const Layout layout{known.at("num_units"), known.at("labels_per_unit"),
                        known.at("max_file_size")};
    BOOST_TEST(layout.files() == Number(known.at("files")));
    BOOST_TEST(layout.LabelsIn(layout.files() - 1) == Number(known.at("last_file_labels")));
  }
  for (const Json& known : Cases(PostdataVectors().at("derived").at("difficulty"))) {
    const Layout layout{1, Number(known.at("total_labels")), 1024};
    BOOST_TEST(Hex(layout.Difficulty()) == Text(known.at("difficulty")));
  }
}

BOOST_AUTO_TEST_CASE(only_exact_names_are_data_files) {
  BOOST_TEST(FileNumber("postdata_12.bin").value_or(0) == 12U);
  for (const char* name : {"postdata_012.bin", "postdata_.bin", "postdata_1.bin.tmp", "x_1.bin", "",
                           "postdata_-1.bin", "postdata_99999999999999999999.bin"}) {
    BOOST_TEST(!FileNumber(name).has_value(), name);
  }
}

BOOST_AUTO_TEST_CASE(samples_are_distinct_ascending_and_seeded) {
  const auto draw = [](uint64_t seed) {
    Selection selection(seed);
    selection.AddSample(1000, 1003, 100);
    selection.AddSample(uint64_t{1} << 58, uint64_t{1} << 58, 1000);
    return selection.Positions(0, selection.size());
  };
  const std::vector<uint64_t> positions = draw(1);
  BOOST_TEST((std::ranges::adjacent_find(positions, std::greater_equal()) == positions.end()));
  BOOST_TEST((positions[0] >= 1000 && positions[99] < 2003 && positions.back() >> 58 == 1));
  BOOST_TEST((positions == draw(1) && positions != draw(2)));
}

BOOST_AUTO_TEST_CASE(metadata_is_written_as_postcli_writes_it) {
  Init();
  BOOST_TEST(ReadFile(Metadata()) == kSmallMetadata);
}

BOOST_AUTO_TEST_CASE(a_directorys_name_is_utf8) {
  const std::string name = ToText(root) + "/Grüße 日本";
  kiln_postdata_options options = Options();
  options.directory = name.c_str();
  Check(kiln_postdata_init(&options));
  BOOST_TEST(ReadFile(root / u8"Grüße 日本" / "postdata_metadata.json") == kSmallMetadata);
}

BOOST_AUTO_TEST_CASE(data_and_key_are_private, *NeedsPosix()) {
  kiln_postdata_options options = Options();
  options.node_id = nullptr;
  Check(kiln_postdata_init(&options));
  BOOST_TEST(static_cast<int>(fs::status(path).permissions()) == 0700);
  BOOST_TEST(static_cast<int>(fs::status(File(0)).permissions()) == 0600);
  BOOST_TEST(static_cast<int>(fs::status(fs::path(path) / kKeyName).permissions()) == 0600);
}

BOOST_AUTO_TEST_CASE(metadata_as_people_save_it) {
  Init();
  WriteFile(Metadata(),
            fmt::format(
                "\xef\xbb\xbf{{\r\n\"numunits\":5,\"MAXFILESIZE\":16384,\"LabelsPerUnit\":1001,\r\n"
                "\"Nonce\":null,\"NonceValue\":null,\"LastPosition\":null,\r\n"
                "\"commitmentAtxId\":\" 0x{} \",\"NodeId\":\"{}\"}}\r\n",
                Hex(commitment_atx_id), "RXx2nznYZEGZwOW9vPvIWzfOkcveH8Gw6mtE8TBDbdc="));
  Check(Continue());
  BOOST_TEST(ReadFile(Metadata()) == kSmallMetadata);
}

BOOST_AUTO_TEST_CASE(unknown_keys_and_large_numbers_are_kept) {
  WriteFile(Metadata(), kSmallMetadata);
  ReplaceInFile(Metadata(), "4127,",
                R"(18446744073709551615, "Version": 1, "a\"b": [9007199254740993],)");
  BOOST_TEST(State().nonce == UINT64_MAX);
  Check(Continue());
  const Json saved = ParseJson(ReadFile(Metadata()));
  BOOST_TEST(Number(saved.at("Version")) == 1U);
  BOOST_TEST(Number(saved.at("a\"b").at(0)) == 9007199254740993U);
  ExpectKnownData();
}

BOOST_AUTO_TEST_CASE(bad_metadata_names_its_field) {
  ExpectRefusal("\"NumUnits\": 5", "\"Other\": 5", "NumUnits is missing");
  ExpectRefusal("\"NumUnits\": 5", "\"NumUnits\": -5", "NumUnits is '-5'");
  ExpectRefusal("\"NumUnits\": 5", R"("NumUnits": "5")", "NumUnits is");
  ExpectRefusal("\"NumUnits\": 5", "\"NumUnits\": 0", "NumUnits is 0");
  ExpectRefusal("\"NumUnits\": 5", R"("NumUnits": 5, "numUnits": 4)", "NumUnits appears twice");
  ExpectRefusal("\"NumUnits\": 5", R"("NumUnits": 5, "NumUnits": 4)", "'NumUnits' appears twice");
  ExpectRefusal("\"NumUnits\": 5", "\"NumUnits\": 4000000000", "files; the limit is");
  ExpectRefusal("1001", "1001.5", "LabelsPerUnit is");
  ExpectRefusal("1001", "18446744073709551615", "LabelsPerUnit");
  ExpectRefusal("16384", "0", "MaxFileSize is 0");
  ExpectRefusal("4127", "18446744073709551616", "Nonce is");
  ExpectRefusal("RXx2", "", "NodeId is");
  ExpectRefusal("001a34", "xy", "NonceValue is");
  ExpectRefusal("\"N\": 16", "\"N\": 17", "N is 17");
  ExpectRefusal("\"R\": 1", "\"R\": 8", "R is 8");
  ExpectRefusal("4127", std::string(100000, '['), "nests");
  ExpectRefusal("4127", std::string(1 << 20, ' '), "the limit is 1.0 MiB");
  ExpectRefusal(kSmallMetadata, "", "not JSON");
  ExpectRefusal(kSmallMetadata, "\xff\xfe{", "UTF-16");
  ExpectRefusal(kSmallMetadata, "[]", "object");
}

BOOST_AUTO_TEST_CASE(ids_in_every_form) {
  const std::string hex(kPublic);
  Id id{};
  for (const std::string& text :
       {hex, " 0x" + hex + "\r\n", std::string("11qYAYKxCrfVS/7TyWQHOg7hcvPapiMlrwIaaPcHURo="),
        std::string("D75A980182B10AB7D54BFED3C964073A0EE172F3DAA62325AF021A68F707511A")}) {
    id = {};
    Check(kiln_postdata_parse_id(text.c_str(), id.data()));
    BOOST_TEST(Hex(id) == hex);
  }
  for (const std::string& text : {hex.substr(1), hex + "00", hex.substr(0, 43), hex.substr(0, 44),
                                  hex.substr(1) + "g", std::string()}) {
    EXPECT_FAILURE(kiln_postdata_parse_id(text.c_str(), id.data()), KILN_ERROR_INVALID_ARGUMENT,
                   "64 hex digits");
  }
  EXPECT_FAILURE(kiln_postdata_parse_id((std::string(kSeed) + hex).c_str(), id.data()),
                 KILN_ERROR_INVALID_ARGUMENT, "private key");
  BOOST_TEST(std::string(kiln_last_error()).find(kSeed) == std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_key_file_gives_the_identity) {
  const fs::path key = fs::path(path) / kKeyName;
  WriteFile(key, fmt::format("{}{}\r\n", kSeed, kPublic));
  BOOST_TEST(Hex(State().node_id) == kPublic);
  kiln_postdata_options options = Options();
  EXPECT_FAILURE(kiln_postdata_init(&options), KILN_ERROR_MISMATCH, std::string(kPublic));
  options.node_id = nullptr;
  Check(kiln_postdata_init(&options));
  BOOST_TEST(Hex(State().node_id) == kPublic);

  for (const std::string& bad : {fmt::format("{0}{0}", kSeed), std::string(kSeed)}) {
    WriteFile(key, bad);
    EXPECT_FAILURE(Continue(), KILN_ERROR_DAMAGED, kKeyName);
    BOOST_TEST(std::string(kiln_last_error()).find(kSeed.substr(0, 8)) == std::string::npos);
  }
}

BOOST_AUTO_TEST_CASE(a_new_key_is_private_and_made_once) {
  kiln_postdata_options options = Options();
  options.node_id = nullptr;
  options.file_count = 1;
  EXPECT_FAILURE(kiln_postdata_init(&options), KILN_ERROR_INVALID_ARGUMENT,
                 "node id must be given");
  options.file_count = 0;
  Check(kiln_postdata_init(&options));
  const fs::path key = fs::path(path) / kKeyName;
  const std::string text = ReadFile(key);
  BOOST_TEST(text.substr(64) == Hex(State().node_id));
  BOOST_TEST(notices.find(text.substr(0, 64)) == std::string::npos);
  Check(kiln_postdata_reset(&options));
  BOOST_TEST(std::distance(fs::directory_iterator(path), {}) == 1);
  Check(kiln_postdata_init(&options));
  BOOST_TEST(ReadFile(key) == text);
}

BOOST_AUTO_TEST_SUITE_END()
