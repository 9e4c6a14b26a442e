// Settles a job's parameters from what the user asked for, the metadata, the key and the labels.
#pragma once

#include <optional>

#include "postdata/format/identity.hpp"
#include "postdata/storage/directory.hpp"

namespace kiln::impl::postdata {

// What the user said. Zero or empty is "not said".
struct RequestedParameters {
  std::optional<Id> node_id;
  std::optional<Id> commitment_atx_id;
  Layout layout;
  uint32_t n = 0;
  uint64_t first_file = 0;
  uint64_t file_count = 0;
  bool shrink = false;
  bool may_create_link_targets = false;
};

// A contradiction is a KILN_ERROR_MISMATCH, here and below.
void RequireAgreement(const Place& place, const Parameters& stored,
                      const RequestedParameters& requested);
void RequireKeyOf(const KeyFile& key, const Id& node_id);

// For a directory that has metadata, as it stands.
Parameters StoredParameters(const Directory& directory, const RequestedParameters& requested);

struct InitParameters {
  Parameters parameters;
  bool needs_key = false;  // Nobody named an identity, so node_id is not set yet.
};

// For a directory that may be new, grow or shrink.
InitParameters ParametersForInit(const Directory& directory, const RequestedParameters& requested);

// With mainnet's values for those not said.
Layout NewLayout(Layout requested);

FileRange RequestedRange(const RequestedParameters& requested, const Layout& layout);

// Fails with KILN_ERROR_MISMATCH if there are labels and none that is probed fits the parameters.
void RequireMatchingLabels(const Directory& directory, const Parameters& parameters);

// Stricter: each file that holds labels must show one of this identity's.
void RequireOwnLabels(const Directory& directory, Parameters parameters);

}  // namespace kiln::impl::postdata
