// What a user should hear before a command starts its work.
#pragma once

#include "postdata/pool/progress.hpp"
#include "postdata/storage/directory.hpp"

namespace kiln::impl::postdata {

void NoteBrokenLinks(const Directory& directory, const Listener& listener);

// If the directory was made as a part, and the range reaches beyond that part.
void NoteRangeBeyondPart(const Directory& directory, FileRange range, const Listener& listener);

// Parameters that a node on mainnet would not take.
void NoteOddParameters(const Parameters& parameters, bool has_node_id, const Listener& listener);

void AnnounceStart(const Directory& directory, const Parameters& parameters, bool has_node_id,
                   FileRange range, const Listener& listener);

}  // namespace kiln::impl::postdata
