#include "core/abi.hpp"

#include <new>
#include <string>
#include <system_error>

#include "core/os/system.hpp"
#include "core/shortage.hpp"
#include "core/text.hpp"

namespace kiln::impl {
namespace {

kiln_status Classify(std::string& last_error) {
  try {
    throw;
  } catch (const Failure& failure) {
    last_error = failure.what();
    return failure.status();
  } catch (const std::bad_alloc&) {
    last_error = ExplainBadAlloc();
    return KILN_ERROR_OUT_OF_MEMORY;
  } catch (const std::system_error& error) {
    last_error = IsThreadShortage(error) ? ExplainThreadShortage() : Printable(error.what());
    return IsThreadShortage(error) ? KILN_ERROR_OUT_OF_MEMORY : KILN_ERROR_IO;
  } catch (const std::exception& error) {
    last_error = Printable(error.what());
    return KILN_ERROR_INTERNAL;
  }
}

}  // namespace

kiln_status RecordCurrentException() noexcept {
  try {
    return Classify(ThreadText());
  } catch (...) {
    ThreadText().clear();
    return KILN_ERROR_INTERNAL;
  }
}

}  // namespace kiln::impl

const char* kiln_last_error() { return kiln::impl::ThreadText().c_str(); }

const char* kiln_version() { return KILN_VERSION; }
