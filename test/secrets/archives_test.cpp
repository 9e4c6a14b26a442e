// Secrets in archives, and archives that are hostile or damaged.
#include <archive.h>
#include <archive_entry.h>

#include "core/os/system.hpp"
#include "secrets/tool.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

using Members = std::vector<std::pair<std::string, std::string>>;

// The format and the filter have libarchive's names.
std::string Packed(const char* format, const char* filter, const Members& members,
                   const char* password = nullptr) {
  const Utf8Locale locale;
  std::string bytes;
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  BOOST_TEST_REQUIRE(archive_write_set_format_by_name(writer.get(), format) == ARCHIVE_OK);
  if (*filter != '\0')
    BOOST_TEST_REQUIRE(archive_write_add_filter_by_name(writer.get(), filter) == ARCHIVE_OK);
  if (password != nullptr) {
    archive_write_set_options(writer.get(), "zip:encryption=zipcrypt");
    archive_write_set_passphrase(writer.get(), password);
  }
  archive_write_set_bytes_in_last_block(writer.get(), 1);
  const auto append = [](archive* /*writer*/, void* to, const void* from, size_t size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(from), size);
    return static_cast<la_ssize_t>(size);
  };
  archive_write_open(writer.get(), &bytes, nullptr, append, nullptr);
  for (const auto& [name, text] : members) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), std::ssize(text));
    archive_write_header(writer.get(), entry.get());
    archive_write_data(writer.get(), text.data(), text.size());
  }
  archive_write_close(writer.get());
  return bytes;
}

std::string Wrapped(const char* filter, const std::string& text) {
  return Packed("raw", filter, {{"x", text}});
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(secrets_archives, SecretsTree)

BOOST_AUTO_TEST_CASE(each_kind_is_known_by_its_bytes) {
  const Members members{{"empty", ""}, {"a", std::string("\0\ntok_aaaa1111", 14)}};
  for (const char* format : {"pax", "gnutar", "zip", "7zip", "newc", "odc", "arbsd", "iso9660"}) {
    WriteFile("in/x", Packed(format, "", members));
    BOOST_TEST(Found() == "in/x!a:token:2 tok_aaaa1111\n", format);
  }
  for (const char* filter : {"gzip", "bzip2", "xz", "lzip", "zstd", "lz4", "compress"}) {
    WriteFile("in/x", Packed("pax", filter, members));
    WriteFile("in/y", Wrapped(filter, std::string(2048, '\0') + "tok_bbbb2222"));
    BOOST_TEST(Found() == "in/x!a:token:2 tok_aaaa1111\nin/y:token:1 tok_bbbb2222\n", filter);
  }
}

BOOST_AUTO_TEST_CASE(a_member_is_read_as_any_file_is) {
  WriteFile("rules.toml", kTokenRule +
                              "[[rules]]\nid = 'file'\npath = '\\.(key|jar)$'\n"
                              "[allowlist]\npaths = ['^vendor/']");
  const std::string jar = Packed("zip", "",
                                 {{"née.ps1", AsciiInUtf16("tok_aaaa1111")},
                                  {"large", std::string(5 * kMiB, '\n') + "tok%5Fbbbb2222"}});
  const std::string layer = Packed("pax", "gzip",
                                   {{"./app.jar", jar},
                                    {"vendor/a", "tok_cccc3333"},
                                    {"../../id.key", std::string("\177ELF\0 tok_dddd4444", 18)}});
  const std::string image = Packed("pax", "", {{"blobs/1", layer}});
  WriteFile("in/image", image);
  const std::string expected =
      "{0}!blobs/1!app.jar:file:1 \n{0}!blobs/1!app.jar!née.ps1:token:1 tok_aaaa1111\n"
      "{0}!blobs/1!app.jar!large:token:5242881 tok_bbbb2222\n{0}!blobs/1!../../id.key:file:1 \n";
  const std::string before = Shell("find ..  -maxdepth 1 -name id.key; find .").out;
  BOOST_TEST(Found() == fmt::format(fmt::runtime(expected), "in/image"));
  BOOST_TEST(Found({"-"}, image) == fmt::format(fmt::runtime(expected), ""));
  BOOST_TEST(Contains(Said(), "1 allowed path skipped; 1 binary file skipped"));
  BOOST_TEST(Shell("find ..  -maxdepth 1 -name id.key; find .").out == before);
}

BOOST_AUTO_TEST_CASE(what_cannot_be_unpacked_is_an_error_and_the_rest_is_scanned) {
  const std::string tar = Packed("pax", "", {{"a", "tok_aaaa1111"}, {"b", std::string(5000, 'b')}});
  WriteFile("in/cut.tar", tar.substr(0, 3000));
  WriteFile("in/locked.zip", Packed("zip", "", {{"a", "tok_bbbb2222"}}, "password"));
  WriteFile("in/not.zip", std::string("PK\3\4\0 tok_cccc3333", 18));
  WriteFile("in/twice.tar", Packed("pax", "", {{"a", "text"}}) + tar);
  const Exit exit = Scan();
  BOOST_TEST(exit.status == 2);
  BOOST_TEST(exit.out ==
             "in/cut.tar!a:1:1: token: REDACTED\nin/twice.tar!a:1:1: token: REDACTED\n");
  for (const std::string path : {"cut.tar!b", "locked.zip!a", "not.zip"}) {
    BOOST_TEST(Contains(exit.err, "error: in/" + path + ": cannot unpack it: "));
  }
  BOOST_TEST(Contains(exit.err, "3 errors left the scan incomplete"));
}

BOOST_AUTO_TEST_CASE(a_stream_that_fails_at_once_is_not_an_empty_one) {
  for (const char* filter : {"gzip", "bzip2", "xz", "lzip", "zstd", "lz4"}) {
    const std::string whole = Wrapped(filter, "tok_aaaa1111 and some more words");
    WriteFile("in/a", whole.substr(0, whole.size() - 16));
    BOOST_TEST(Scan().status != 0, filter);
  }
  BOOST_TEST(Shell("gzip </dev/null >in/a; \"$0\" -c rules.toml in").status == 0);
}

BOOST_AUTO_TEST_CASE(what_stands_around_an_archive_is_scanned_too) {
  const std::string zip = Packed("zip", "", {{"a", "tok_aaaa1111" + std::string(100, ' ')}});
  WriteFile("in/1-launcher", "#!/bin/sh tok_bbbb2222\n" + zip);
  WriteFile("in/2-comment", zip + "tok_cccc3333");
  WriteFile("in/3-appended", Packed("pax", "gzip", {{"a", "text"}}) + "tok_dddd4444" +
                                 std::string(kMiB, '\n') + "tok_eeee5555");
  WriteFile("in/4.br", "text");
  BOOST_TEST(Found() ==
             "in/1-launcher:token:1 tok_bbbb2222\nin/1-launcher!a:token:1 tok_aaaa1111\n"
             "in/2-comment!a:token:1 tok_aaaa1111\nin/2-comment:token:1 tok_cccc3333\n"
             "in/3-appended:token:1 tok_dddd4444\nin/3-appended:token:1048577 tok_eeee5555\n");
  BOOST_TEST(Contains(Said(), "1 file compressed in an unknown way"));
}

BOOST_AUTO_TEST_CASE(each_of_several_joined_zips_is_read) {
  WriteFile("in/x", Packed("zip", "", {{"a", "tok_aaaa1111"}}) +
                        Packed("zip", "", {{"b", "text"}}) +
                        Packed("zip", "", {{"c", "tok_cccc3333"}}));
  BOOST_TEST(Found() == "in/x!c:token:1 tok_cccc3333\nin/x!a:token:1 tok_aaaa1111\n");
}

BOOST_AUTO_TEST_CASE(a_member_that_understates_its_size_is_held_to_the_limit) {
  std::string zip = Packed("zip", "", {{"a", std::string(2 * kMiB, ' ')}});
  const std::string size("\0\0\x20\0", 4);
  for (size_t at = 0; (at = zip.find(size, at)) != std::string::npos;)
    zip.replace(at, 4, "\1\0\0\0", 4);
  WriteFile("in/a", zip);
  BOOST_TEST(Contains(Said({"--max-archive-bytes=1M", "in"}), "1 archive past a limit"));
}

BOOST_AUTO_TEST_CASE(depth_has_a_limit) {
  std::string nested = "tok_aaaa1111";
  for (int depth = 1; depth <= 8; ++depth) nested = Packed("pax", "gzip", {{"a", nested}});
  WriteFile("in/a", nested);
  BOOST_TEST(Scan().status == 1);
  const Exit chosen = Scan({"--max-archive-depth=7", "in"});
  BOOST_TEST((chosen.status == 0 && Contains(chosen.err, "1 archive past a limit skipped")));
  WriteFile("in/a", Wrapped("gzip", nested));
  const Exit own = Scan();
  BOOST_TEST((own.status == 2 && Contains(own.err, "it lies within 8 archives")));
}

BOOST_AUTO_TEST_CASE(a_bomb_is_refused_in_little_memory) {
  const std::string zeros = Wrapped("zstd", std::string(16 * kMiB, '\0'));
  WriteFile("in/a-stream", Wrapped("gzip", Repeated(zeros, 1000)));
  WriteFile(
      "in/b-members",
      Packed("zip", "", Members(1000, {"a", Wrapped("zstd", "\177ELF" + std::string(1, '\0'))})));
  WriteFile("in/c", "tok_aaaa1111");
  const Exit exit = Shell("\"$0\" -c rules.toml --provider=host in");
  BOOST_TEST(exit.status == 2);
  BOOST_TEST(Contains(exit.err, "in/a-stream: it unpacks to more than 512.0 MiB"));
  BOOST_TEST(exit.out == "in/c:1:1: token: REDACTED\n");
  BOOST_TEST(exit.peak_bytes < 400 * kMiB);
  const Exit chosen = Scan({"--max-archive-bytes=100K", "in"});
  BOOST_TEST((chosen.status == 1 && Contains(chosen.err, "2 archives past a limit skipped")));
}

BOOST_AUTO_TEST_SUITE_END()
