// Owners of the C API's handles, for C++ that calls that API itself. The classes of kiln.hpp are
// more comfortable.
#pragma once

#include <memory>

#include "kiln/commit.h"
#include "kiln/failure.hpp"
#include "kiln/optim.h"
#include "kiln/scan.h"

namespace kiln {

template <auto Destroy>
struct Destroyer {
  void operator()(auto* handle) const { Destroy(handle); }
};

using UniqueContext = std::unique_ptr<kiln_context, Destroyer<kiln_context_destroy>>;
using UniqueBuffer = std::unique_ptr<kiln_buffer, Destroyer<kiln_buffer_destroy>>;
using UniquePinned = std::unique_ptr<kiln_pinned, Destroyer<kiln_pinned_destroy>>;
using UniqueControl = std::unique_ptr<kiln_control, Destroyer<kiln_control_destroy>>;
using UniqueCommitTree = std::unique_ptr<kiln_commit_tree, Destroyer<kiln_commit_destroy>>;
using UniqueOptimizer = std::unique_ptr<kiln_optimizer, Destroyer<kiln_optim_destroy>>;
using UniqueScanFinder = std::unique_ptr<kiln_scan_finder, Destroyer<kiln_scan_finder_destroy>>;
using UniqueScanRules = std::unique_ptr<kiln_scan_rules, Destroyer<kiln_scan_rules_destroy>>;
using UniqueScanSession = std::unique_ptr<kiln_scan_session, Destroyer<kiln_scan_session_destroy>>;
using UniqueScanStream = std::unique_ptr<kiln_scan_stream, Destroyer<kiln_scan_stream_destroy>>;

namespace detail {

// Calls a C function whose last argument receives a new handle, and returns that handle's owner.
template <typename Owner, typename Function, typename... Arguments>
Owner Create(Function create, Arguments... arguments) {
  typename Owner::pointer handle = nullptr;
  Check(create(arguments..., &handle));
  return Owner(handle);
}

}  // namespace detail
}  // namespace kiln
