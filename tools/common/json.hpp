#pragma once

#include <nlohmann/json.hpp>

#include "common/tool.hpp"

namespace kiln::impl::tools {

using Json = nlohmann::ordered_json;

// Paths and drivers' strings need not be UTF-8, and JSON may end up on a terminal.
std::string Dump(const Json& json, int indent = 2);

Json ToJson(const kiln_provider_info& provider);

// Adds "self_test" ("passed" or "failed") and "self_test_error" to a provider's object.
bool AddSelfTest(Json& provider);

}  // namespace kiln::impl::tools
