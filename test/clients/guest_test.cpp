// The library in someone else's process. guest_main.cpp is that process.
#include "support/process.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct Guest : TemporaryDirectory {
  // Returns what it printed.
  static std::string Tell(const Words& story) {
    const Exit exit =
        Run("timeout", Words{"-sKILL", "200", KILN_BUILD_ROOT "/test/clients/guest"} + story);
    BOOST_TEST(exit.status == 0, exit.err);
    return exit.out;
  }

  [[nodiscard]] std::string Right(const std::string& name) const {
    return fmt::format("{}: {} 5 5 7\n", name, label);
  }

  std::string label = Hex(HostHashes(16, 1)).substr(0, 32);
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(guest_exit, Guest)

BOOST_AUTO_TEST_CASE(calls_work_in_atexit_handlers_and_static_destructors) {
  for (const char* story : {"atexit", "destructor"}) {
    const std::string told = Tell({story});
    BOOST_TEST(Contains(told, Right("main") + Right("used") + Right("unused") + Right("new")));
    BOOST_TEST(Contains(told, "is not an id"));
  }
}

BOOST_AUTO_TEST_CASE(even_the_first_call_works_during_exit) {
  BOOST_TEST(Contains(Tell({"first-call-at-exit"}), Right("new")));
}

BOOST_AUTO_TEST_CASE(the_program_keeps_its_signal_handlers) {
  BOOST_TEST(Tell({"signals"}) == Right("main") + "5 signals\n");
}

BOOST_AUTO_TEST_CASE(no_file_takes_the_number_of_a_closed_stream) {
  BOOST_TEST(Tell({"closed-streams", root / "data"}) == "status 0, 0 warnings landed\n");
}

BOOST_AUTO_TEST_SUITE_END()

// Sanitizers do not support threads in the child of a process that had some.
BOOST_FIXTURE_TEST_SUITE(guest_fork, Guest)

BOOST_AUTO_TEST_CASE(a_child_has_every_provider_if_no_driver_was_loaded_before) {
  BOOST_TEST(Tell({"fork-first"}) == Right("new"));
}

BOOST_AUTO_TEST_CASE(otherwise_devices_fail_with_a_message_and_the_host_works) {
  for (const char* story : {"fork-after-counting", "fork-after-work"}) {
    const std::string told = Tell({story});
    BOOST_TEST(Contains(told, "does not work after fork"));
    BOOST_TEST(Contains(told, "to Kiln or OpenCL\n" + Right("host")));
    BOOST_TEST(told.find("the child ended") == std::string::npos, told);
  }
}

BOOST_AUTO_TEST_CASE(the_parent_goes_on) {
  BOOST_TEST(Contains(Tell({"fork-after-work"}), Right("parent")));
}

BOOST_AUTO_TEST_CASE(a_context_that_another_thread_was_using_is_refused) {
  BOOST_TEST(Contains(Tell({"fork-in-mid-call"}), "create a new one\n" + Right("host")));
}

BOOST_AUTO_TEST_SUITE_END()
