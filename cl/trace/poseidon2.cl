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
                             __constant Poseidon2Constants* constants) {
  if (writes) put_state(sink, 0, s);
  external_layer(s);
  ROLLED for (uint round = 0; round < kFullRounds; ++round) {
    full_round(s, round, constants);
    if (writes) put_state(sink, round == 3 ? 128 : round == 7 ? 163 : 16 * round + 16, s);
    if (round != 3) continue;
    felts others = begin_sp1_partial_rounds(s, constants);
    ROLLED for (uint partial = 0; partial < kPartialRounds; ++partial) {
      const felts first = sp1_partial_round(s, &others, partial, constants);
      if (writes && partial + 1 < kPartialRounds) put(sink, 144 + partial, first);
    }
    end_sp1_partial_rounds(s, constants);
    if (writes) put_state(sink, 64, s);
  }
}
