// The constants of Poseidon2, in the form that the kernels take.
#pragma once

#include "../common/types.h"

#ifdef KILN_HOST
namespace kiln::impl::koalabear {
#endif

enum { kFullRounds = 8, kPartialRounds = 20 };

// An addend is a round constant less p, so that adding it to an element gives a signed one.
typedef struct Poseidon2Constants {
  uint32_t full_addends[kFullRounds][16];
  uint32_t plonky3_addends[kPartialRounds];
  // Before SP1's partial round r, and after the last, the kernels hold the state times 2^8r.
  uint32_t sp1_addends[kPartialRounds + 1];   // Scaled alike. The last stands for 0.
  uint32_t sp1_unscales[kPartialRounds + 1];  // 1 / 2^8r
  uint32_t sp1_cube_factors[kPartialRounds];  // 1 / 2^(16r + 24)
} Poseidon2Constants;

#ifdef KILN_HOST
}  // namespace kiln::impl::koalabear
#endif
