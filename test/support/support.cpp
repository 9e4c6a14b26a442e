#include "support/support.hpp"

#include <sodium/crypto_hash_sha256.h>

#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include "shims/opencl_breakdown.hpp"
#include "shims/opencl_faults.hpp"
#include "support/cuda_client.hpp"

namespace kiln::test {

boost::test_tools::assertion_result Contains(const std::string& text, const std::string& part) {
  boost::test_tools::assertion_result result(text.find(part) != std::string::npos);
  result.message() << "looked for [" << part << "] in [" << text << "]";
  return result;
}

boost::test_tools::assertion_result FailedWith(kiln_status actual, kiln_status expected,
                                               const std::string& text) {
  if (actual == expected) return Contains(kiln_last_error(), text);
  boost::test_tools::assertion_result result(false);
  result.message() << "status " << actual << ", not " << expected << ": " << kiln_last_error();
  return result;
}

Bytes FromHex(const std::string& hex) {
  Bytes bytes(hex.size() / 2);
  for (size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = static_cast<uint8_t>(std::stoul(hex.substr(2 * i, 2), nullptr, 16));
  }
  return bytes;
}

std::string Sha256(std::span<const uint8_t> bytes) {
  std::array<uint8_t, crypto_hash_sha256_BYTES> digest{};
  crypto_hash_sha256(digest.data(), bytes.data(), bytes.size());
  return Hex(digest);
}

std::string Sha256(const std::string& bytes) { return Sha256(Bytes(bytes.begin(), bytes.end())); }

bool IsFullRun() { return std::getenv("KILN_TEST_FULL") != nullptr; }

fs::path DataFolder() {
  const char* const copy = std::getenv("KILN_TEST_DATA");
  return copy != nullptr ? copy : KILN_SOURCE_ROOT "/test/data";
}

uint32_t HostProvider() { return kiln_provider_count() - 1; }

uint32_t OpenClProvider(uint32_t index) {
  for (const kiln_provider_info& provider : Providers()) {
    if (provider.api == KILN_API_OPENCL && index-- == 0) return provider.id;
  }
  throw std::runtime_error("the tests need an OpenCL device; install pocl");
}

UniqueContext Open(const std::string& variant, kiln_context_options options) {
  const std::string shape = variant.substr(0, variant.find("-wrapped"));
  if (shape == "host") return MakeContext(HostProvider(), options);
  options.variant = shape.c_str();
  // A broken kernel must fail its tests, and not pass them by way of a fallback.
  if (options.log == nullptr) {
    options.log = [](void* /*user_data*/, int32_t /*level*/, const char* message) {
      const bool fell_back = std::string_view(message).ends_with("trying another kernel");
      if (fell_back && InjectedFault().kind == Fault::Kind::kNone && StrikesSoFar() == 0)
        BOOST_ERROR(message);
    };
  }
  if (variant == "cuda-wrapped") return MakeContextOnStream(NewStream(), options);
  if (const char* const chosen = std::getenv("KILN_TEST_PROVIDER"))
    return MakeContext(static_cast<uint32_t>(std::stoul(chosen)), options);
  return MakeContext(variant.starts_with("cuda") ? 0 : OpenClProvider(), options);
}

std::string VariantUnderTest() {
  const auto& suite = boost::unit_test::framework::master_test_suite();
  return suite.argc > 1 ? suite.argv[1] : "cpu";
}

bool IsWrappedVariant() { return VariantUnderTest().ends_with("-wrapped"); }

UniqueBuffer NewBuffer(kiln_context* context, uint64_t size) {
  if (!IsWrappedVariant()) return MakeBuffer(context, size);
  constexpr uint64_t kInFront = 4;
  if (CUstream_st* stream = nullptr; kiln_context_get_stream(context, &stream) == KILN_OK) {
    const std::shared_ptr<char> memory = NewCudaMemory(kInFront + size);
    return WrapCuda(context, std::span(memory.get() + kInFront, size), memory);
  }
  const auto memory = std::make_shared<Bytes>(kInFront + size);
  return WrapHost(context, std::span(*memory).subspan(kInFront), memory);
}

kiln_context_options Log::options() {
  auto options = Sized<kiln_context_options>();
  options.log_user_data = this;
  options.log = [](void* self, int32_t /*level*/, const char* message) {
    auto& log = *static_cast<Log*>(self);
    const std::scoped_lock lock(log.mutex_);
    log.text_.append(message).push_back('\n');
  };
  return options;
}

std::string Log::text() const {
  const std::scoped_lock lock(mutex_);
  return text_;
}

kiln_post_request LabelRequest(uint64_t n, uint64_t count, uint32_t bits, Bytes& labels) {
  labels.assign((count * bits + 7) / 8, 0xee);
  auto request = Sized<kiln_post_request>();
  request.n = n;
  request.labels = labels.data();
  request.labels_size = labels.size();
  request.label_bits = bits;
  return request;
}

Bytes Hashes(kiln_context* context, uint64_t n, uint64_t count) {
  Bytes hashes;
  const kiln_post_request request = LabelRequest(n, count, 256, hashes);
  Check(kiln_post_range(context, &request, 0, count - 1, nullptr));
  return hashes;
}

Bytes HostHashes(uint64_t n, uint64_t count) { return Hashes(Open("host").get(), n, count); }

std::string ReadFile(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

void WriteFile(const fs::path& path, const std::string& contents) {
  fs::create_directories(fs::absolute(path).parent_path());
  std::ofstream(path, std::ios::binary) << contents;
}

void Overwrite(const fs::path& path, uint64_t offset, const std::string& bytes) {
  WriteFile(path, ReadFile(path).replace(offset, bytes.size(), bytes));
}

void ReplaceInFile(const fs::path& path, const std::string& from, const std::string& to) {
  std::string contents = ReadFile(path);
  BOOST_TEST_REQUIRE(Contains(contents, from));
  WriteFile(path, contents.replace(contents.find(from), from.size(), to));
}

std::string Snapshot(const fs::path& directory) {
  std::string snapshot;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(directory), {})) {
    snapshot +=
        fmt::format("\n{} {}", path.filename().string(), Sha256(ReadFile(path)).substr(0, 16));
  }
  return snapshot;
}

}  // namespace kiln::test
