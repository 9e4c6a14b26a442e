// The columns that record a permutation; lib/trace/poseidon2.cpp is the same.
#pragma once

#include "../koalabear/poseidon2.cl"
#include "parameters.cl"
#if WIDTH == 1
#include "sink_gpu.cl"
#else
#include "sink_cpu.cl"
#endif

INLINE void traced_poseidon2(const bool writes, const Sink sink, felts* s,
                             __constant uint* constants) {
  if (writes) put_state(sink, 0, s);
  external_layer(s);
  ROLLED for (uint round = 0; round < 8; ++round) {
    full_round(s, constants + 16 * round);
    if (writes) put_state(sink, round == 3 ? 128 : round == 7 ? 163 : 16 * round + 16, s);
    if (round != 3) continue;
    ROLLED for (uint partial = 0; partial < 20; ++partial) {
      sp1_partial_round(s, constants[128 + partial]);
      if (writes && partial < 19) put(sink, 144 + partial, s[0]);
    }
    end_sp1_partial_rounds(s);
    if (writes) put_state(sink, 64, s);
  }
}
