#include "runtime/programs/fallback.hpp"

#include <utility>

#include "runtime/devices/drivers.hpp"
#include "runtime/faults/hang.hpp"

namespace kiln::impl {
namespace {

// Zero for a failure that says nothing about the program.
int Severity(const Failure& failure) {
  switch (failure.status()) {
    case KILN_ERROR_DEVICE:
      return 3;
    case KILN_ERROR_BUILD:
      return 2;
    case KILN_ERROR_DRIVER_CRASH:
      return 1;
    default:
      return 0;
  }
}

}  // namespace

bool MayBeTheProgram(const Failure& failure) {
  return Severity(failure) > 0 && !IsEnvironmentError(failure) && !IsHang(failure);
}

void AppendForms(std::vector<Variant>& order, const std::string& shape, Form first) {
  if (first == Form::kHinted) order.push_back({shape, Form::kHinted});
  order.push_back({shape, Form::kPlain});
}

bool Fallback::GrantsSecondTry(const Failure& failure) {
  if (failure.status() != KILN_ERROR_DEVICE || is_second_try_) return false;
  is_second_try_ = true;
  return true;
}

bool Fallback::BlamesDevice() {
  gravest_.reset();
  return std::exchange(is_second_try_, false);
}

void Fallback::Record(const Failure& failure) {
  is_second_try_ = false;
  if (!gravest_ || Severity(failure) > Severity(*gravest_)) gravest_ = failure;
}

bool Fallback::Advance(const Failure& failure) {
  Record(failure);
  if (index_ + 1 == order_.size()) return false;
  ++index_;
  return true;
}

Failure Fallback::Summary() const {
  Failure failure = gravest_.value_or(Failure(KILN_ERROR_INTERNAL, "no program was tried"));
  if (failure.status() != KILN_ERROR_DRIVER_CRASH) return failure;
  return {failure.status(),
          fmt::format("{}, and on every other kernel; update it, or use another provider",
                      failure.what())};
}

}  // namespace kiln::impl
