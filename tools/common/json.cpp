#include "common/json.hpp"

namespace kiln::impl::tools {

std::string Dump(const Json& json, int indent) {
  return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

Json ToJson(const kiln_provider_info& provider) {
  const auto or_null = [](const char* text) { return *text != '\0' ? Json(text) : Json(); };
  return {{"id", provider.id},
          {"name", provider.name},
          {"api", ApiName(provider)},
          {"type", TypeName(provider)},
          {"default", provider.is_default != 0},
          {"fastest_driver", FastestDriver(provider.id)},
          {"cuda", provider.has_cuda != 0},
          {"board", or_null(provider.board)},
          {"vendor", or_null(provider.vendor)},
          {"platform", or_null(provider.platform)},
          {"driver", or_null(provider.driver)},
          {"compute_units", provider.compute_units},
          {"memory_bytes", provider.memory_bytes},
          {"max_allocation_bytes", provider.max_allocation_bytes},
          {"exact_floats", provider.has_exact_floats != 0},
          {"uuid", or_null(provider.uuid)},
          {"pci_address", or_null(provider.pci_address)}};
}

bool AddSelfTest(Json& provider) {
  const Context context = OpenContext(provider.at("id").get<uint32_t>());
  try {
    context.SelfTest();
  } catch (const Failure& failure) {
    provider["self_test"] = "failed";
    provider["self_test_error"] = failure.what();
    return false;
  }
  provider["self_test"] = "passed";
  return true;
}

}  // namespace kiln::impl::tools
