#ifdef __linux__
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <atomic>
#include <latch>

#include "core/abi.hpp"
#include "core/os/system.hpp"
#include "core/parallel.hpp"
#include "core/sizes.hpp"
#include "support/support.hpp"

using namespace kiln;
using namespace kiln::test;

BOOST_AUTO_TEST_SUITE(core)

BOOST_AUTO_TEST_CASE(text_for_terminals_has_no_control_characters) {
  BOOST_TEST(Printable("a\x1b[2J\n\x7f") == "a\\x1b[2J\\x0a\\x7f");
  BOOST_TEST(Printable("\xc2\x9b \xff \xe2\x82") == "\\xc2\\x9b \\xff \\xe2\\x82");
  BOOST_TEST(Printable("Grüße 日本 😀") == "Grüße 日本 😀");
  BOOST_TEST(Printable("a\nb\r", "\n") == "a\nb\\x0d");
  BOOST_TEST(Quote(std::string(10000, 'x')).size() < 500U);
}

BOOST_AUTO_TEST_CASE(sizes_do_not_wrap) {
  BOOST_TEST(DivideUp(kUnlimited, 2) == uint64_t{1} << 63);
  BOOST_TEST(!Product(uint64_t{1} << 32, uint64_t{1} << 32).has_value());
  BOOST_TEST(Product(3, 0).value_or(1) == 0U);
  BOOST_TEST(ByteSize(kUnlimited) == "16.0 EiB");
}

BOOST_AUTO_TEST_CASE(structs_of_a_later_release_work_unless_they_use_new_fields) {
  struct {
    kiln_context_options known;
    uint64_t added;
  } later{};
  later.known.struct_size = sizeof later;
  later.known.memory_limit = 7;
  BOOST_TEST(ReadStruct(&later.known, "options").memory_limit == 7U);
  later.added = 1;
  kiln_context* context = nullptr;
  EXPECT_FAILURE(kiln_context_create(0, &later.known, &context), KILN_ERROR_INVALID_ARGUMENT,
                 "upgrade");
  later.known.struct_size = 0;
  EXPECT_FAILURE(kiln_context_create(0, &later.known, &context), KILN_ERROR_INVALID_ARGUMENT,
                 "struct_size is 0");
}

BOOST_AUTO_TEST_CASE(no_exception_crosses_the_abi) {
  EXPECT_FAILURE(Guard([] { throw std::bad_alloc(); }), KILN_ERROR_OUT_OF_MEMORY, "out of memory");
  EXPECT_FAILURE(Guard([] { throw std::logic_error("odd"); }), KILN_ERROR_INTERNAL, "odd");
  BOOST_TEST(Guard([] { throw 1; }) == KILN_ERROR_INTERNAL);
}

BOOST_AUTO_TEST_CASE(parallel_loops_may_nest_and_pass_a_failure_on) {
  std::vector<std::atomic<int>> calls(size_t{40} * 40);
  ParallelFor(40, 1,
              [&](uint64_t i) { ParallelFor(40, 3, [&](uint64_t j) { ++calls[(40 * i) + j]; }); });
  BOOST_TEST(std::ranges::all_of(calls, [](const auto& count) { return count == 1; }));
  const auto fail_at_last = [](uint64_t i) {
    if (i == 999) throw std::range_error("the last");
  };
  BOOST_CHECK_THROW(ParallelFor(1000, 1, fail_at_last), std::range_error);
}

#if defined(__linux__) && !defined(__SANITIZE_THREAD__)  // TSan allows a child no threads.
BOOST_AUTO_TEST_CASE(a_child_of_fork_has_a_pool_of_its_own) {
  // No call returns until all have begun, so each needs a thread.
  const auto meet = [] {
    std::latch all(ProcessorCount());
    ParallelFor(ProcessorCount(), 1, [&](uint64_t /*index*/) { all.arrive_and_wait(); });
  };
  meet();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    meet();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  BOOST_TEST(status == 0);
}
#endif

BOOST_AUTO_TEST_SUITE_END()
