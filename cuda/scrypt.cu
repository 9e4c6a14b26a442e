// The label kernels for CUDA. They take the same arguments and follow the same scheme as the GPU
// shapes in cl/post (see gpu.cl), and share their arithmetic. What CUDA adds: warps work on their
// own, with shuffles and votes instead of barriers, and the table bypasses the L1 cache.
#include <cuda_pipeline_primitives.h>

#include "../cl/post/shared.h"

using namespace kiln::impl::post;

namespace {

using uint = uint32_t;
using ulong = uint64_t;
using Word = uint64_t;

#define INLINE __device__ __forceinline__
#define KECCAK_FUNCTION INLINE
#ifdef __CUDACC__
#define UNROLLED _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#else
#define UNROLLED
#define ROLLED
#endif
#define ROTATE_32(word, bits) __funnelshift_l(word, word, bits)
#define ROTATE_WORD(word, bits) ((word) << (bits) | (word) >> (64 - (bits)))
#define mul_hi __umulhi
#define __constant __constant__
#define __global
INLINE Word gather(const ulong* from, uint /*stride*/) { return *from; }
#include "../cl/post/chacha.cl"
#include "../cl/post/gap.cl"
#include "../cl/post/hmac.cl"
#include "../cl/post/memory_test.cl"

constexpr uint kWarp = 32;
constexpr uint kWholeWarp = 0xffffffff;

INLINE uint4 GetPiece(const uint* x, uint i) {
  return make_uint4(x[4 * i], x[4 * i + 1], x[4 * i + 2], x[4 * i + 3]);
}

INLINE void SetPiece(uint* x, uint i, uint4 piece) {
  x[4 * i] = piece.x, x[4 * i + 1] = piece.y, x[4 * i + 2] = piece.z, x[4 * i + 3] = piece.w;
}

// Where one label stands in the second loop.
struct Cursor {
  uint steps_left;
  uint owed = 0;  // Mixes before its next fetch; the last of them advances it.

  INLINE bool Fetches() const { return owed == 0 && steps_left != 0; }
  INLINE void Fetched(uint step, GAP_PARAMETERS) {
    owed = step - entry_of(step, reciprocal) * gap + 1;
  }
  // True once, after the launch's last step.
  INLINE bool Mixed() {
    if (owed == 0) return false;
    --owed;
    if (owed != 0) return false;
    --steps_left;
    return steps_left == 0;
  }
};

// A lane's one mix of a turn. After the launch's last step, it stores the block.
INLINE void MixOnce(uint* x, const uint* saved, Cursor& cursor, uint4* own_state) {
  if (cursor.owed == 1) {
    UNROLLED for (uint i = 0; i < 32; ++i) x[i] ^= saved[i];
  }
  mix_block(x);
  if (cursor.Mixed()) {
    UNROLLED for (uint i = 0; i < 8; ++i) own_state[i] = GetPiece(x, i);
  }
}

// Where this lane's label has an entry, within its group's table.
INLINE uint OwnPiece(uint entry) { return (entry * blockDim.x + threadIdx.x) * 8; }

// What a lane wants that fetches nothing. No table has a piece with this index.
constexpr uint kNoPiece = 0xffffffff;

// Starts to copy the entries that a warp wants straight into its tile, past the registers. Each run
// of eight lanes serves its own eight labels. Cards before sm_80 copy at once.
template <bool kAllFetch>
INLINE void StartFetch(uint4* tile, const uint4* table, uint wanted) {
  const uint lane = threadIdx.x % kWarp;
  __syncwarp();  // The tile's last entries have been read.
  UNROLLED for (uint i = 0; i < 8; ++i) {
    const uint first = __shfl_sync(kWholeWarp, wanted, i, 8);
    if (!kAllFetch && first == kNoPiece) continue;
    __pipeline_memcpy_async(tile + (lane - lane % 8 + i) * kTileStride + lane % 8,
                            table + first + lane % 8, sizeof(uint4));
  }
  __pipeline_commit();
}

INLINE void FinishFetch() {
  __pipeline_wait_prior(0);
  __syncwarp();
}

// A lane's column of a label: 4 words of the low half, then 4 of the high half.
INLINE void MixColumnHalf(uint* to, const uint* other) {
  const uint column = threadIdx.x % 4;
  const auto from = [&](uint value, uint turn) {
    return __shfl_sync(kWholeWarp, value, (column + turn) % 4, 4);
  };
  UNROLLED for (uint i = 0; i < 4; ++i) to[i] ^= other[i];
  uint a = to[0], b = to[1], c = to[2], d = to[3];
  UNROLLED for (int round = 0; round < 4; ++round) {
    quarter_round(&a, &b, &c, &d);
    a = from(a, 3), c = from(c, 1), d = from(d, 2);
    quarter_round(&a, &b, &c, &d);
    a = from(a, 1), c = from(c, 3), d = from(d, 2);
  }
  to[0] += a, to[1] += b, to[2] += c, to[3] += d;
}

INLINE void MixColumn(uint* x) {
  MixColumnHalf(x, x + 4);
  MixColumnHalf(x + 4, x);
}

INLINE uint* OwnColumn(uint4* state) {
  const uint thread = blockIdx.x * blockDim.x + threadIdx.x;
  return reinterpret_cast<uint*>(state + thread / 4 * 8) + thread % 4;
}

}  // namespace

// kTileStride pieces for each thread.
extern __shared__ uint4 tiles[];

#define KERNEL extern "C" __global__ __launch_bounds__(256) void
#define ROMIX_PARAMETERS                                                                 \
  uint4 *state, uint n, GAP_PARAMETERS, uint first_step, uint steps, ulong group_pieces, \
      uint /*groups_per_buffer*/, uint4 *scratch

KERNEL expand(const ulong* input, ulong* state, uint first) {
  const ulong label = blockIdx.x * blockDim.x + threadIdx.x;
  Word key[KEY_WORDS], s[25];
  make_key(key, input, input[kKeyWords + first + label]);
  ROLLED for (uint which = 0; which < 2; ++which) {
    expand_half(s, key, which);
    UNROLLED for (uint i = 0; i < 8; ++i) state[label * 16 + which * 8 + i] = s[i];
  }
}

KERNEL finish(const ulong* input, const ulong* state, uint first, ulong* records, ulong ticket) {
  const ulong label = blockIdx.x * blockDim.x + threadIdx.x;
  Word key[KEY_WORDS], s[25];
  make_key(key, input, input[kKeyWords + first + label]);
  make_record(s, key, state + label * 16, ticket);
  UNROLLED for (uint i = 0; i < kRecordWords; ++i) records[(first + label) * kRecordWords + i] =
      s[i];
}

KERNEL test_memory(uint* bad_words, uint seed, uint pass, uint first, uint pieces,
                   ulong group_pieces, uint /*groups_per_buffer*/, uint4* scratch) {
  uint4* const table = scratch + blockIdx.x * group_pieces;
  uint wrong_bits = 0;
  for (uint i = first + threadIdx.x; i < first + pieces; i += blockDim.x) {
    wrong_bits |= test_piece(table + i, seed + blockIdx.x * 0x9e3779b9U + i, pass);
  }
  if (wrong_bits != 0) *bad_words = 1;
}

KERNEL fill_lane(ROMIX_PARAMETERS) {
  const uint lane = threadIdx.x % kWarp;
  const uint first_of_warp = threadIdx.x - lane;
  uint4* const tile = tiles + first_of_warp * kTileStride;
  uint4* const table = scratch + blockIdx.x * group_pieces + first_of_warp * 8 + lane;
  uint4* const own_state = state + (blockIdx.x * blockDim.x + threadIdx.x) * 8;

  uint x[32];
  UNROLLED for (uint i = 0; i < 8; ++i) SetPiece(x, i, own_state[i]);
  const uint end = entry_from(first_step + steps, GAP_ARGUMENTS);
  for (uint entry = entry_from(first_step, GAP_ARGUMENTS); entry < end; ++entry) {
    UNROLLED for (uint i = 0; i < 8; ++i) tile[lane * kTileStride + i] = GetPiece(x, i);
    __syncwarp();
    UNROLLED for (uint i = 0; i < 8; ++i) {
      __stcs(table + entry * blockDim.x * 8 + i * kWarp,
             tile[(4 * i + lane / 8) * kTileStride + lane % 8]);
    }
    ROLLED for (uint left = steps_after(entry, n, gap); left != 0; --left) mix_block(x);
    __syncwarp();
  }
  UNROLLED for (uint i = 0; i < 8; ++i) own_state[i] = GetPiece(x, i);
}

KERNEL lookup_lane(ROMIX_PARAMETERS) {
  const uint lane = threadIdx.x % kWarp;
  uint4* const tile = tiles + (threadIdx.x - lane) * kTileStride;
  const uint4* const table = scratch + blockIdx.x * group_pieces + lane % 8;
  uint4* const own_state = state + (blockIdx.x * blockDim.x + threadIdx.x) * 8;

  uint x[32], saved[32] = {};
  UNROLLED for (uint i = 0; i < 8; ++i) SetPiece(x, i, own_state[i]);
  for (Cursor cursor{steps}; __any_sync(kWholeWarp, cursor.steps_left != 0);) {
    const uint step = x[16] & (n - 1);
    const uint wanted = cursor.Fetches() ? OwnPiece(entry_of(step, reciprocal)) : 0;
    // Each run of eight lanes serves its own eight labels. All loads are issued before any is used.
    uint4 loaded[8];
    UNROLLED for (uint i = 0; i < 8; ++i) {
      loaded[i] = __ldcg(table + __shfl_sync(kWholeWarp, wanted, i, 8));
    }
    UNROLLED for (uint i = 0; i < 8; ++i) {
      tile[(lane - lane % 8 + i) * kTileStride + lane % 8] = loaded[i];
    }
    __syncwarp();
    if (cursor.Fetches()) {
      UNROLLED for (uint i = 0; i < 32; ++i) saved[i] = x[i];
      UNROLLED for (uint i = 0; i < 8; ++i) SetPiece(x, i, tile[lane * kTileStride + i]);
      cursor.Fetched(step, GAP_ARGUMENTS);
    }
    __syncwarp();
    MixOnce(x, saved, cursor, own_state);
  }
}

KERNEL lookup_lean(ROMIX_PARAMETERS) {
  const uint lane = threadIdx.x % kWarp;
  uint4* const tile = tiles + (threadIdx.x - lane) * kTileStride;
  const uint4* const table = scratch + blockIdx.x * group_pieces;
  uint4* const own_state = state + (blockIdx.x * blockDim.x + threadIdx.x) * 8;

  uint x[32], saved[32] = {};
  UNROLLED for (uint i = 0; i < 8; ++i) SetPiece(x, i, own_state[i]);
  for (Cursor cursor{steps}; __any_sync(kWholeWarp, cursor.steps_left != 0);) {
    const bool fetches = cursor.Fetches();
    const uint step = x[16] & (n - 1);
    StartFetch<false>(tile, table, fetches ? OwnPiece(entry_of(step, reciprocal)) : kNoPiece);
    if (fetches) {
      UNROLLED for (uint i = 0; i < 32; ++i) saved[i] = x[i];
      cursor.Fetched(step, GAP_ARGUMENTS);
    }
    FinishFetch();
    if (fetches) {
      UNROLLED for (uint i = 0; i < 8; ++i) SetPiece(x, i, tile[lane * kTileStride + i]);
    }
    MixOnce(x, saved, cursor, own_state);
  }
}

KERNEL lookup_gapless(ROMIX_PARAMETERS) {
  const uint lane = threadIdx.x % kWarp;
  uint4* const tile = tiles + (threadIdx.x - lane) * kTileStride;
  const uint4* const table = scratch + blockIdx.x * group_pieces;
  uint4* const own_state = state + (blockIdx.x * blockDim.x + threadIdx.x) * 8;

  uint x[32], entry[32];
  UNROLLED for (uint i = 0; i < 8; ++i) SetPiece(x, i, own_state[i]);
  ROLLED for (uint left = steps; left != 0; --left) {
    StartFetch<true>(tile, table, OwnPiece(x[16] & (n - 1)));
    FinishFetch();
    UNROLLED for (uint i = 0; i < 8; ++i) SetPiece(entry, i, tile[lane * kTileStride + i]);
    UNROLLED for (uint i = 0; i < 32; ++i) x[i] ^= entry[i];
    mix_block(x);
  }
  UNROLLED for (uint i = 0; i < 8; ++i) own_state[i] = GetPiece(x, i);
}

KERNEL fill_quad(ROMIX_PARAMETERS) {
  uint4* const table = scratch + blockIdx.x * group_pieces + threadIdx.x / 4 * 8 + threadIdx.x % 4;
  uint* const column = OwnColumn(state);

  uint x[8];
  UNROLLED for (uint i = 0; i < 8; ++i) x[i] = column[4 * i];
  const uint end = entry_from(first_step + steps, GAP_ARGUMENTS);
  for (uint entry = entry_from(first_step, GAP_ARGUMENTS); entry < end; ++entry) {
    __stcs(table + entry * blockDim.x * 2, GetPiece(x, 0));
    __stcs(table + entry * blockDim.x * 2 + 4, GetPiece(x, 1));
    ROLLED for (uint left = steps_after(entry, n, gap); left != 0; --left) MixColumn(x);
  }
  UNROLLED for (uint i = 0; i < 8; ++i) column[4 * i] = x[i];
}

KERNEL lookup_quad(ROMIX_PARAMETERS) {
  const uint4* const table =
      scratch + blockIdx.x * group_pieces + threadIdx.x / 4 * 8 + threadIdx.x % 4;
  uint* const column = OwnColumn(state);

  uint x[8], saved[8] = {};
  UNROLLED for (uint i = 0; i < 8; ++i) x[i] = column[4 * i];
  for (Cursor cursor{steps}; __any_sync(kWholeWarp, cursor.steps_left != 0);) {
    const uint step = __shfl_sync(kWholeWarp, x[4], 0, 4) & (n - 1);
    if (cursor.Fetches()) {
      const uint4* const entry = table + entry_of(step, reciprocal) * blockDim.x * 2;
      UNROLLED for (uint i = 0; i < 8; ++i) saved[i] = x[i];
      SetPiece(x, 0, __ldcg(entry));
      SetPiece(x, 1, __ldcg(entry + 4));
      cursor.Fetched(step, GAP_ARGUMENTS);
    }
    if (cursor.owed == 1) {
      UNROLLED for (uint i = 0; i < 8; ++i) x[i] ^= saved[i];
    }
    MixColumn(x);
    if (cursor.Mixed()) {
      UNROLLED for (uint i = 0; i < 8; ++i) column[4 * i] = x[i];
    }
  }
}
