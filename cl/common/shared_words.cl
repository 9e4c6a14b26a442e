// Words that other work-items may be changing. On a processor, ordinary loads and stores are
// atomic, and cheaper.
#pragma once

#include "macros.cl"

#ifdef KILN_ON_HOST
INLINE uint peek(uint* word) { return __atomic_load_n(word, __ATOMIC_RELAXED); }
INLINE void poke(uint* word, uint value) { __atomic_store_n(word, value, __ATOMIC_RELAXED); }
#elif defined(NATIVE_VECTORS) && !defined(PLAIN)
INLINE uint peek(__global uint* word) { return *(volatile __global uint*)word; }
INLINE void poke(__global uint* word, uint value) { *(volatile __global uint*)word = value; }
#else
INLINE uint peek(__global uint* word) { return atomic_or(word, 0); }
INLINE void poke(__global uint* word, uint value) { atomic_xchg(word, value); }
#endif
