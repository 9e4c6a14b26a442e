// What most tests need.
#pragma once

#include <boost/test/unit_test.hpp>

#include <filesystem>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "core/os/file.hpp"
#include "core/os/scratch.hpp"
#include "core/text.hpp"
#include "support/c_api.hpp"

// The call fails with this status, and its message has the text.
#define EXPECT_FAILURE(call, status, text) \
  BOOST_TEST(::kiln::test::FailedWith((call), (status), (text)))

namespace kiln::test {

using namespace impl;

namespace fs = std::filesystem;
using Bytes = std::vector<uint8_t>;

constexpr kiln_status kInvalid = KILN_ERROR_INVALID_ARGUMENT;

boost::test_tools::assertion_result Contains(const std::string& text, const std::string& part);
boost::test_tools::assertion_result FailedWith(kiln_status actual, kiln_status expected,
                                               const std::string& text);

Bytes FromHex(const std::string& hex);
std::string Sha256(std::span<const uint8_t> bytes);
std::string Sha256(const std::string& bytes);

// Decorates a case that is about POSIX's modes, or needs links, which Windows keeps for admins.
inline auto NeedsPosix() {
  return boost::unit_test::precondition(
      [](auto /*unit*/) { return fs::path::preferred_separator == '/'; });
}

// True under `tools/dev test --full`.
bool IsFullRun();

// test/data, or the copy of it that KILN_TEST_DATA names.
fs::path DataFolder();

uint32_t HostProvider();
// Fails the test if there is none: CI must not pass without OpenCL.
uint32_t OpenClProvider(uint32_t index = 0);

// A variant is "host", or what KILN_VARIANT accepts; CUDA's run on the stand-in card. One that
// ends in "-wrapped" has NewBuffer wrap the test's own memory, and with CUDA runs on its own
// stream. KILN_TEST_PROVIDER may name the device.
UniqueContext Open(const std::string& variant,
                   kiln_context_options options = Sized<kiln_context_options>());
// The one that this run of the suite is for: its first argument, or "cpu".
std::string VariantUnderTest();
bool IsWrappedVariant();

// Zeros. For a wrapped variant, they begin 4 bytes into an allocation.
UniqueBuffer NewBuffer(kiln_context* context, uint64_t size);

// Collects a context's log.
class Log {
 public:
  [[nodiscard]] kiln_context_options options();
  [[nodiscard]] std::string text() const;

 private:
  mutable std::mutex mutex_;
  std::string text_;
};

// A request that writes `count` labels to `labels`.
kiln_post_request LabelRequest(uint64_t n, uint64_t count, uint32_t bits, Bytes& labels);
// 32-byte hashes from position 0, with a zero id and salt.
Bytes Hashes(kiln_context* context, uint64_t n, uint64_t count);
Bytes HostHashes(uint64_t n, uint64_t count);

struct TemporaryDirectory {
  impl::ScratchDirectory scratch;
  fs::path root = scratch.path();
};

std::string ReadFile(const fs::path& path);
void WriteFile(const fs::path& path, const std::string& contents);
void Overwrite(const fs::path& path, uint64_t offset, const std::string& bytes);
void ReplaceInFile(const fs::path& path, const std::string& from, const std::string& to);

// Each file's name and SHA-256, as text that a failed comparison can show.
std::string Snapshot(const fs::path& directory);

}  // namespace kiln::test
