// What the host and the kernels of AdamW and clipping exchange.
#pragma once

#include "../common/types.h"

#ifdef KILN_HOST
namespace kiln::impl::optim {
#endif

enum {
  // Tensors are cut into chunks from their own starts, so no result depends on where they lie.
  kChunk = 4096,
  // So many 8-bit moments share a scale.
  kBlock = 16,
  kInfinityBits = 0x7f800000,
  kNanBits = 0x7fc00000,
  kLargestFloatBits = 0x7f7fffff,
};

// The values of KILN_FLOAT32 and so on, and of KILN_NORM_*.
enum { kFloat32, kFloat16, kBfloat16, kInt8, kInt16 };
enum { kNormL2, kNormL1, kNormInfinity };

// hi + lo, with 48 bits of precision.
typedef struct DoubleFloat {
  float hi HOST_DEFAULT(0);
  float lo HOST_DEFAULT(0);
} DoubleFloat;

// fraction * 2^exponent. The fraction is in [1, 2), or is 0, infinite or a NaN.
typedef struct ScaledFloat {
  float fraction HOST_DEFAULT(0);
  int32_t exponent HOST_DEFAULT(0);
} ScaledFloat;

// Gradients are multiplied by one and then the other, since the product may be below any float.
typedef struct Factor {
  float first HOST_DEFAULT(1);
  float second HOST_DEFAULT(1);
} Factor;

// A kernel takes kSlots buffers, in slots that are numbered from 1. Slot 0 stands for no buffer.
// A number has a whole byte, since Oclgrind 21 miscomputes a switch on four bits.
enum { kSlots = 15, kSlotBits = 8 };
enum {
  kArrayG,
  kArrayP,
  kArrayCompanion,
  kArrayM,
  kArrayV,
  kArrayMaxV,
  kArrayScales,
  kArrayStep,
  kArrays
};

// The types of a tensor's arrays. The companion of a float32 p is its 16-bit copy, and that of a
// 16-bit p is its master. If both are kFloat32, there is no companion.
typedef struct Formats {
  uint32_t g, p, companion, moments;
  uint32_t amsgrad;
} Formats;

// A row of the device's table of tensors.
typedef struct TableRow {
  uint64_t first_chunk;    // Counts from the start of its launch.
  uint64_t first_partial;  // Counts from the start of the whole list.
  uint64_t count;
  uint64_t g, p, companion, m, v, max_v, scales, step;  // Offsets or addresses: see locate().
  uint64_t slots;  // The slot of each array's buffer, with kArrayG's in the lowest bits.
  uint32_t has_step;
  uint32_t group;
  uint32_t tensor;  // The index of its Progress.
  Formats formats;
} TableRow;

// What the first pass learns of a chunk.
typedef struct Partial {
  // The sum of magnitudes or their squares, in the units of UnitExponent(largest).
  float sum HOST_DEFAULT(0);
  // The bits of the largest magnitude.
  uint32_t largest HOST_DEFAULT(0);
} Partial;

// How gradients are unscaled, checked and clipped.
typedef struct ClipSettings {
  uint32_t measured HOST_DEFAULT(0);  // Whether there is a first pass.
  uint32_t norm HOST_DEFAULT(0);
  uint32_t skips_nonfinite HOST_DEFAULT(0);
  uint32_t clips HOST_DEFAULT(0);
  ScaledFloat max_norm HOST_DEFAULT({});
  ScaledFloat unscale HOST_DEFAULT({.fraction = 1});
} ClipSettings;

// Hyperparameters, each worked out in double precision and rounded once.
typedef struct Group {
  DoubleFloat one_minus_beta1, one_minus_beta2;
  float lr, beta1, beta2, eps;
  float decay;  // 1 - lr * weight_decay.
  float sign;   // -1 to maximize.
} Group;

// The updates that a tensor has had, and what follows from that for the latest.
typedef struct Progress {
  uint64_t steps HOST_DEFAULT(0);
  float step_size HOST_DEFAULT(0);        // lr / (1 - beta1^steps).
  float root_correction HOST_DEFAULT(0);  // 1 / sqrt(1 - beta2^steps).
} Progress;

// What the second pass obeys, with the counts that last from step to step.
typedef struct StepState {
  uint64_t steps HOST_DEFAULT(0);
  uint64_t skipped_steps HOST_DEFAULT(0);
  ScaledFloat norm HOST_DEFAULT({});
  Factor factor HOST_DEFAULT({});
  uint32_t skip HOST_DEFAULT(0);
  uint32_t unused HOST_DEFAULT(0);
} StepState;

// The known tensor's arrays lie one after another, in this order.
enum { kKnownG, kKnownP, kKnownM, kKnownV, kKnownArrays };
enum { kKnownElements = 16, kKnownValues = kKnownArrays * kKnownElements };

// A known answer: the last work-group of every launch works on this small, fixed tensor.
typedef struct KnownTensor {
  TableRow row;
  ClipSettings settings;
  Group group;  // Kernels find groups right after the settings.
  Progress progress;

  // The host's results of the first pass, of the decision, and of the second pass.
  Partial partial;
  StepState state;
  float after[kKnownValues];

  // What the kernels write. They put `before` back into `values` once they have checked them.
  StepState decided;
  float values[kKnownValues];
  float before[kKnownValues];

  // These stand in for the signals that a call lacks, since Mesa 26 follows a null pointer even in
  // a branch that is not taken.
  float zero, one, unused_norm, known_norm;
} KnownTensor;

#ifdef KILN_HOST
}  // namespace kiln::impl::optim
#endif
