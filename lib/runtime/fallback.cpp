#include "runtime/fallback.hpp"

#include "runtime/drivers.hpp"

namespace kiln {
namespace {

// Zero for a failure that says nothing about the program.
int Gravity(const Failure& failure) {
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
  return Gravity(failure) > 0 && !IsObstacle(failure);
}

void FailedPrograms::Add(const Failure& failure) {
  if (!gravest_ || Gravity(failure) > Gravity(*gravest_)) gravest_ = failure;
}

Failure FailedPrograms::Summary() const {
  Failure failure = gravest_.value_or(Failure(KILN_ERROR_INTERNAL, "no program was tried"));
  if (failure.status() != KILN_ERROR_DRIVER_CRASH) return failure;
  return {failure.status(),
          fmt::format("{}, and on every other kernel; update it, or use another provider",
                      failure.what())};
}

}  // namespace kiln
