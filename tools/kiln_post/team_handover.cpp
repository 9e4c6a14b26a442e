#include <cstdlib>

#include "common/os/process.hpp"
#include "common/tool.hpp"
#include "kiln_post/team.hpp"

namespace kiln::impl::tools {

bool IsTeamMember() {
  const char* const size = std::getenv("OMPI_COMM_WORLD_SIZE");
  return size != nullptr && std::string_view(size) != "1";
}

int InitAsTeam(const Arguments& /*arguments*/, char** argv) {
  const Path program = OwnPath().replace_filename("kiln-post-mpi");
  const std::string reason = BecomeProgram(program, argv).message();
  Fail(KILN_ERROR_IO, "under mpirun, {} is needed ({}); build Kiln with Open MPI installed",
       QuotePath(program), reason);
}

}  // namespace kiln::impl::tools
