#include "core/sizes.hpp"
#include "shims/opencl_faults.hpp"
#include "support/setting.hpp"
#include "support/support.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

// Starts a new context on this cache, checks its labels and returns its log.
std::string LogOfStart(const fs::path& cache) {
  Log log;
  kiln_context_options options = log.options();
  const std::string name = cache.string();
  options.cache_dir = name.c_str();
  BOOST_TEST(Hashes(Open("cpu", options).get(), 4, 10) == HostHashes(4, 10));
  return log.text();
}

fs::path LargestFile(const fs::path& folder) {
  return std::ranges::max(SortedEntries(folder), {},
                          [](auto& path) { return fs::file_size(path); });
}

}  // namespace

BOOST_AUTO_TEST_SUITE(runtime)

BOOST_AUTO_TEST_CASE(the_host_is_last_and_not_the_default_beside_opencl) {
  const std::vector<kiln_provider_info> providers = Providers();
  BOOST_TEST(providers.back().api == uint32_t{KILN_API_HOST});
  BOOST_TEST(providers.at(kiln_provider_default()).api != uint32_t{KILN_API_HOST});
  BOOST_TEST(std::ranges::count(providers, 1U, &kiln_provider_info::is_default) == 1);
  BOOST_TEST(providers.at(OpenClProvider()).max_allocation_bytes > 0U);
}

BOOST_AUTO_TEST_CASE(an_unknown_provider_lists_the_valid_ones) {
  kiln_context* context = nullptr;
  EXPECT_FAILURE(kiln_context_create(99, nullptr, &context), KILN_ERROR_UNKNOWN_PROVIDER,
                 "no provider 99; the valid ids are 0 (");
  BOOST_TEST(context == nullptr);
  EXPECT_FAILURE(kiln_context_create(0, nullptr, nullptr), KILN_ERROR_INVALID_ARGUMENT, "null");
  auto entry = Sized<kiln_unavailable_info>();
  EXPECT_FAILURE(kiln_unavailable_get(999, &entry), KILN_ERROR_INVALID_ARGUMENT, "999");
}

BOOST_AUTO_TEST_CASE(buffers_start_as_zeros_and_keep_what_is_written) {
  for (const std::string& variant : {std::string("host"), VariantUnderTest()}) {
    for (const uint64_t size : {uint64_t{5}, uint64_t{3} << 20}) {
      const UniqueContext context = Open(variant);
      const UniqueBuffer buffer = MakeBuffer(context.get(), size);
      Check(kiln_buffer_write(buffer.get(), size - 3, "ab", 2));
      Bytes tail(5, 0xee);
      Check(kiln_buffer_read(buffer.get(), size - 5, tail.data(), 5));
      BOOST_TEST(Hex(tail) == "0000616200");
      EXPECT_FAILURE(kiln_buffer_write(buffer.get(), size - 1, "ab", 2),
                     KILN_ERROR_INVALID_ARGUMENT, "do not fit");
      EXPECT_FAILURE(kiln_buffer_read(buffer.get(), UINT64_MAX, tail.data(), 2),
                     KILN_ERROR_INVALID_ARGUMENT, "do not fit");
      EXPECT_FAILURE(kiln_buffer_read(buffer.get(), 0, nullptr, 2), KILN_ERROR_INVALID_ARGUMENT,
                     "null");
      kiln_buffer* huge = nullptr;
      EXPECT_FAILURE(kiln_buffer_create(context.get(), UINT64_MAX, &huge), KILN_ERROR_OUT_OF_MEMORY,
                     "allows 1 to");
    }
  }
}

BOOST_FIXTURE_TEST_CASE(a_driver_with_a_cache_is_not_asked_for_binaries, TemporaryDirectory) {
  BOOST_TEST(Contains(LogOfStart(root), "compiled a program"));
  BOOST_TEST(Contains(LogOfStart(root), "loaded a cached program"));
  BOOST_TEST(fs::file_size(LargestFile(root)) < kKiB);
}

BOOST_FIXTURE_TEST_CASE(programs_are_cached_and_a_corrupt_entry_is_replaced, TemporaryDirectory) {
  Providers();  // pocl reads the variable only as it starts, so the other tests keep its cache.
  const Setting uncached_driver("POCL_KERNEL_CACHE", "0");
  BOOST_TEST(Contains(LogOfStart(root), "compiled a program"));
  BOOST_TEST(Contains(LogOfStart(root), "loaded a cached program"));
  const fs::path entry = LargestFile(root);
  BOOST_TEST(fs::file_size(entry) > kKiB);
  Overwrite(entry, fs::file_size(entry) / 2, "damage");
  BOOST_TEST(Contains(LogOfStart(root), "ignoring the damaged cache entry"));
  BOOST_TEST(Contains(LogOfStart(root), "loaded a cached program"));
  WriteFile(entry, "");
  BOOST_TEST(Contains(LogOfStart(root), "compiled a program"));
}

BOOST_FIXTURE_TEST_CASE(an_unwritable_cache_is_survived, TemporaryDirectory) {
  WriteFile(root / "file", "not a folder");
  BOOST_TEST(Contains(LogOfStart(root / "file" / "cache"), "cache not used"));
}

BOOST_AUTO_TEST_CASE(a_failed_build_carries_the_drivers_log) {
  auto options = Sized<kiln_context_options>();
  options.cache_dir = "";
  const UniqueContext context = Open("cpu", options);
  Inject({.kind = Fault::Kind::kBuild});
  EXPECT_FAILURE(kiln_self_test(context.get()), KILN_ERROR_BUILD, "undeclared_by_the_shim");
  Inject({});
  BOOST_TEST(kiln_self_test(context.get()) == KILN_OK);
}

BOOST_AUTO_TEST_SUITE_END()
