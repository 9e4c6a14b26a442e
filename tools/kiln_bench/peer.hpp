// Libraries with gpu-post's ABI. They run in child processes, where they can neither crash the
// benchmark nor share state with it.
#pragma once

#include <string>
#include <vector>

#include "core/os/file.hpp"
#include "kiln_bench/measure.hpp"

namespace kiln::impl::tools {

// Returns a contender for each of the library's providers. A CPU provider gets one process for each
// core, since gpu-post's has a single thread.
std::vector<Contender> PeerContenders(const std::string& library, uint64_t n, unsigned cores);

// The child's side: `kiln-bench peer ANSWER_FILE LIBRARY [PROVIDER N SECONDS]`.
void RunPeer(const Path& answer, const std::vector<std::string>& arguments);

}  // namespace kiln::impl::tools
