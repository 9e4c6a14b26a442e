#pragma once

#include "runtime/devices/provider.hpp"

namespace kiln::impl {

// Bytes of a card's own memory that no program uses now, or kUnlimited where nothing tells. Windows
// does not refuse more than that: it pages, and the card slows several times over.
uint64_t FreeMemory(const Provider& provider);

}  // namespace kiln::impl
