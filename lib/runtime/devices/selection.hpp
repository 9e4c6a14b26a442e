// The names by which users choose providers.
#pragma once

#include <string_view>
#include <vector>

#include "runtime/devices/provider.hpp"

namespace kiln::impl {

struct ProviderSelection {
  // The chosen providers share a job of several devices. Other calls take the first, and then the
  // next.
  std::vector<const Provider*> chosen;
  // The reserves take over in this order, when all of the chosen have failed.
  std::vector<const Provider*> reserves{};
};

// kiln_provider_select documents the names.
ProviderSelection SelectProviders(std::string_view names);

}  // namespace kiln::impl
