#pragma once

#include <span>

#include "postdata/commands/verify.hpp"
#include "postdata/storage/writer.hpp"

namespace kiln::impl::postdata {

// Mends the findings, writing only labels that differ. If they are better explained by wrong
// parameters than by damage, it fails with KILN_ERROR_MISMATCH and changes nothing.
void Repair(const Directory& directory, const Parameters& parameters, FileRange range,
            std::span<const Finding> findings, Writer& writer, DevicePool& pool);

}  // namespace kiln::impl::postdata
