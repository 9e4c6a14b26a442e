#include "runtime/faults/health.hpp"

#include "runtime/backend.hpp"

namespace kiln::impl {
namespace {

constexpr unsigned kFaultsToDrop = 3;
constexpr unsigned kCleanWorkToForgive = 64;

}  // namespace

void Health::CountFault(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (is_dropped_) return;
  last_reason_ = reason;
  clean_work_ = 0;
  ++faults_ever_;
  ++faults_;
  is_dropped_ = faults_ >= kFaultsToDrop;
}

void Health::Count(const Failure& failure) {
  if (IsHang(failure)) Drop(failure.what());
  if (failure.status() == KILN_ERROR_DEVICE) CountFault(failure.what());
}

unsigned Health::CountCleanWork() {
  if (faults_ == 0) return 0;
  const std::scoped_lock lock(mutex_);
  ++clean_work_;
  return clean_work_ >= kCleanWorkToForgive ? faults_.exchange(0) : 0;
}

void Health::Drop(const std::string& reason) {
  CountFault(reason);
  const std::scoped_lock lock(mutex_);
  is_dropped_ = true;
}

void Health::RequireInService() const {
  if (!is_dropped_) return;
  const std::scoped_lock lock(mutex_);
  Fail(KILN_ERROR_DEVICE,
       "{} keeps failing and is no longer used. The last time, {}. Check its cooling, clocks and "
       "driver, and verify what it computed earlier on another provider",
       title_, last_reason_);
}

}  // namespace kiln::impl
