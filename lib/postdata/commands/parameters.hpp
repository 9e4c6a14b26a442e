// Settles a task's parameters from what the client asked for, the metadata, the key and the labels.
// Each function here fails with KILN_ERROR_MISMATCH where these contradict each other.
#pragma once

#include "postdata/commands/task.hpp"

namespace kiln::impl::postdata {

void RequireAgreement(const Place& place, const Parameters& stored, const Requested& requested);
void RequireKeyOf(const std::optional<KeyFile>& key, const std::optional<Id>& node_id);

// Returns the parameters of a directory that has metadata, and is to stay as it is.
Parameters StoredParameters(const Directory& directory, const Requested& requested);

// Returns those of a directory that may be new, grow or shrink. It may set `task.needs_key`.
Parameters ParametersForInit(Task& task);

// Fills in mainnet's values for those that are zero, and validates the result.
Layout NewLayout(Layout requested);

// Fails if a data file is unreadable, or if there are labels and none that it probes is right.
void RequireMatchingLabels(const Directory& directory, const Parameters& parameters);

// Fails unless each file that holds labels shows one of this identity's.
void RequireOwnLabels(const Directory& directory, Parameters parameters);

}  // namespace kiln::impl::postdata
