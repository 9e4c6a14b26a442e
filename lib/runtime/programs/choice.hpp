// How every family finds a program that the driver builds, and builds rightly.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/sizes.hpp"
#include "runtime/context.hpp"

namespace kiln::impl {

struct Choice {
  Variant variant;
  size_t rank = 0;  // How many programs came before it.
  uint64_t group_limit = kUnlimited;
};

// A kernel that needs many registers may allow a smaller work-group than its device does.
class GroupTooLarge : public Failure {
 public:
  explicit GroupTooLarge(uint64_t most)
      : Failure(KILN_ERROR_BUILD, fmt::format("the kernels allow work-groups of only {}", most)),
        limit(most) {}

  uint64_t limit;
};

// Returns the first of the programs in `order` that passes `check`, which builds it and runs known
// answers. After a GroupTooLarge, the same program is checked again with that limit. If no program
// passes, this throws the failure that says the most.
Choice ChooseProgram(const Context& context, std::string_view family,
                     std::span<const Variant> order,
                     const std::function<void(const Choice&)>& check);

// Whether another form or shape could do better, because the driver's compiler may be at fault.
bool MayBeTheProgram(const Failure& failure);

// Appends a shape's programs in the order to try them: its hinted form, unless `first` is the plain
// one, and then its plain form.
void AppendForms(std::vector<Variant>& order, const std::string& shape, Form first);

// Mesa 22's llvmpipe ends a work-item's loops after 65,535 turns in all, without an error. Known
// answers are too short to show that, and real work is not. So this runs one long loop on an OpenCL
// queue, and throws an EnvironmentError if the driver breaks it off. The cache remembers a driver
// that passes, and the queue then stays unused. The code is in long_loop.cpp.
void RequireWholeLoops(Queue& queue);

}  // namespace kiln::impl
