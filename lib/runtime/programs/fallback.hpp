// What every family does when a program fails before it has passed a check.
#pragma once

#include <optional>
#include <vector>

#include "core/error.hpp"
#include "runtime/programs/program.hpp"

namespace kiln::impl {

// Whether another form or shape could do better: the driver's compiler may be at fault.
bool MayBeTheProgram(const Failure& failure);

// Appends a shape's programs in the order to try them: its hinted form, unless `first` is the plain
// one, and then its plain form.
void AppendForms(std::vector<Variant>& order, const std::string& shape, Form first);

// A walk through a family's programs, until one builds and is right.
class Fallback {
 public:
  explicit Fallback(std::vector<Variant> order) : order_(std::move(order)) {}

  [[nodiscard]] const Variant& current() const { return order_[index_]; }
  [[nodiscard]] bool is_at_first_choice() const { return index_ == 0; }

  // True at a program's first wrong answer. A wrongly compiled program is wrong every time, and a
  // faulty device often is not, so a second try tells them apart.
  bool GrantsSecondTry(const Failure& failure);
  // Call it when a program passes. True if that took a second try, so that the device is at fault.
  bool BlamesDevice();

  // Records a failure without moving on.
  void Record(const Failure& failure);
  // Records it and moves to the next program. False if there is none.
  bool Advance(const Failure& failure);

  // What to tell the caller when none is left: a wrong answer before a failed build, and that
  // before a crash that was avoided.
  [[nodiscard]] Failure Summary() const;

 private:
  std::vector<Variant> order_;
  size_t index_ = 0;
  bool is_second_try_ = false;
  std::optional<Failure> gravest_;
};

}  // namespace kiln::impl
