// What every family does when a program fails before it has passed a check.
#pragma once

#include <optional>

#include "core/error.hpp"

namespace kiln {

// Whether another form or shape could do better: the driver's compiler may be at fault.
bool MayBeTheProgram(const Failure& failure);

// The failures of the programs that were tried.
class FailedPrograms {
 public:
  void Add(const Failure& failure);

  // What to tell the caller when none is left: a wrong answer before a failed build, and that
  // before a crash that was avoided. Call Add first.
  [[nodiscard]] Failure Summary() const;

 private:
  std::optional<Failure> gravest_;
};

}  // namespace kiln
