#include "runtime/programs/choice.hpp"

#include "runtime/backend.hpp"
#include "runtime/devices/drivers.hpp"

namespace kiln::impl {
namespace {

// A wrong answer says more than a failed build, and that more than a crash that was avoided. Other
// failures say nothing about the program, and get 0.
int Severity(const Failure& failure) {
  if (failure.status() == KILN_ERROR_DEVICE) return 3;
  if (failure.status() == KILN_ERROR_BUILD) return 2;
  return failure.status() == KILN_ERROR_DRIVER_CRASH ? 1 : 0;
}

std::string WhyPassedOver(const std::string& program, const Failure& failure) {
  // A self-test's own message would blame the device.
  if (failure.status() == KILN_ERROR_DEVICE) return program + " fails its first check";
  if (failure.status() == KILN_ERROR_BUILD) return program + " does not build: " + failure.what();
  return failure.what();
}

// A wrongly compiled program is wrong every time, and a faulty device often is not, so a second try
// tells them apart. Returns how many tries the program took, or throws if it never passes.
unsigned TriesToPass(Choice& choice, const std::function<void(const Choice&)>& check) {
  unsigned tries = 1;
  while (true) {
    try {
      check(choice);
      return tries;
    } catch (const GroupTooLarge& failure) {
      if (failure.limit == 0 || failure.limit >= choice.group_limit) throw;
      choice.group_limit = failure.limit;
    } catch (const Failure& failure) {
      const bool was_wrong = failure.status() == KILN_ERROR_DEVICE && MayBeTheProgram(failure);
      if (!was_wrong || tries == 2) throw;
      ++tries;
    }
  }
}

}  // namespace

Choice ChooseProgram(const Context& context, std::string_view family,
                     std::span<const Variant> order,
                     const std::function<void(const Choice&)>& check) {
  Failure worst(KILN_ERROR_INTERNAL, "no program was tried");
  for (size_t rank = 0; rank < order.size(); ++rank) {
    Choice choice{.variant = order[rank], .rank = rank};
    const std::string title = ProgramTitle(family, choice.variant);
    try {
      if (TriesToPass(choice, check) > 1) {
        const std::string reason = fmt::format("it failed a check of {} and then passed it", title);
        context.health().CountFault(reason);
        context.log()(KILN_LOG_WARNING, "{}: {}; it may be faulty", context.title(), reason);
      }
      return choice;
    } catch (const Failure& failure) {
      if (!MayBeTheProgram(failure)) throw;
      if (Severity(failure) > Severity(worst)) worst = failure;
      if (rank + 1 == order.size()) break;
      context.log()(KILN_LOG_WARNING, "{}: {}; trying another kernel", context.title(),
                    WhyPassedOver(title, failure));
    }
  }
  const bool all_crash = worst.status() == KILN_ERROR_DRIVER_CRASH;
  Fail(worst.status(), "{}{}", worst.what(),
       all_crash ? ", and on every other kernel; update it, or use another provider" : "");
}

bool MayBeTheProgram(const Failure& failure) {
  return Severity(failure) > 0 && !IsEnvironmentError(failure) && !IsHang(failure);
}

void AppendForms(std::vector<Variant>& order, const std::string& shape, Form first) {
  if (first == Form::kHinted) order.push_back({shape, Form::kHinted});
  order.push_back({shape, Form::kPlain});
}

}  // namespace kiln::impl
