// `init` under MPI. kiln-post-mpi implements it in team_mpi.cpp. kiln-post, which must start
// without MPI installed, hands over to that program in team_handover.cpp.
#pragma once

#include "kiln_post/arguments.hpp"

namespace kiln::impl::tools {

bool IsTeamMember();

// Returns the exit status.
int InitAsTeam(const Arguments& arguments, char** argv);

}  // namespace kiln::impl::tools
