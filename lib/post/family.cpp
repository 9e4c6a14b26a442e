#include "post/family.hpp"

#include "core/error.hpp"
#include "post/checks/checked_engine.hpp"
#include "post/self_test.hpp"

namespace kiln::post {
namespace {

// An engine runs its first audit as it starts.
void FirstCheck(Context& context, const std::string& recipe) {
  const std::optional<Plan> plan = Plan::Parse(recipe);
  if (!plan) Fail(KILN_ERROR_INVALID_ARGUMENT, "not a plan");
  const CheckedEngine engine(context, *plan, Control());
}

}  // namespace

const Family kFamily{
    .name = "post", .self_test = SelfTest, .own_shapes = VariantNames, .first_check = FirstCheck};

}  // namespace kiln::post
