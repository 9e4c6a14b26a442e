/* AdamW and gradient clipping with PyTorch's results. docs/optim.md has the formulas.
 *
 * Calls queue their work and return; only those that hand back a value wait. A fault of the
 * device is reported by the next call that waits. A call that refuses
 * its arguments has changed nothing. No two arrays of one call may overlap, except
 * gradients that it only reads.
 */
#ifndef KILN_OPTIM_H
#define KILN_OPTIM_H

#include "kiln/kiln.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { KILN_FLOAT32 = 0, KILN_FLOAT16 = 1, KILN_BFLOAT16 = 2, KILN_INT8 = 3, KILN_INT16 = 4 };

/* The elements of the `scales` of a tensor with so many parameters. */
#define KILN_OPTIM_SCALES(count) (((count) + 15) / 16 * 2)

/* Consecutive elements of a buffer. All zeros means an absent or empty array. This struct will
 * never gain fields, so it has no struct_size. */
typedef struct kiln_optim_array {
  kiln_buffer* buffer;
  uint64_t offset; /* in elements */
  uint64_t count;
  uint32_t type; /* KILN_FLOAT32 and so on */
  uint32_t reserved;
} kiln_optim_array;

/* Arrays of one length, apart from the last two. All but p and g start as zeros. */
typedef struct kiln_optim_tensor {
  size_t struct_size;
  kiln_optim_array p;      /* parameters; float32, or 16 bits with a master */
  kiln_optim_array g;      /* gradients, in any type of float; a step only reads them */
  kiln_optim_array m;      /* first moment; float32, bfloat16, or int8 with scales */
  kiln_optim_array v;      /* second moment, in the type of m */
  kiln_optim_array max_v;  /* optional, float32: turns amsgrad on */
  kiln_optim_array p_copy; /* optional, 16 bits: receives a float32 p, rounded to nearest even */
  uint64_t group;          /* index of its hyperparameters in kiln_optim_step */
  /* The precision that a 16-bit p lacks. For bfloat16 it is int16 or int8: so many further bits.
   * For float16 it is a float32 copy. Either way, whatever you write to p counts. */
  kiln_optim_array master;
  kiln_optim_array scales; /* for int8 moments: KILN_OPTIM_SCALES(p.count) of int8 */
  /* Optional, in an optimizer: one float32 in which steps show this tensor's count of updates. A
   * step that finds another number there goes on from that. */
  kiln_optim_array step;
} kiln_optim_tensor;

/* Zero is a value here, not a default: start from KILN_OPTIM_GROUP_DEFAULTS, which are PyTorch's.
 * Every number is finite and at least 0, and the betas are below 1 even as floats. */
typedef struct kiln_optim_group {
  size_t struct_size;
  double lr;
  double beta1;
  double beta2;
  double eps;
  double weight_decay;
  uint32_t maximize; /* 0 or 1 */
  uint32_t reserved;
} kiln_optim_group;

enum { KILN_NORM_L2 = 0, KILN_NORM_L1 = 1, KILN_NORM_INFINITY = 2 };

/* What happens when a gradient, once unscaled in float32, is a NaN or an infinity. */
enum {
  KILN_NONFINITE_PROPAGATE = 0, /* carry on, as PyTorch does */
  KILN_NONFINITE_ERROR = 1,     /* write nothing; the call waits, and gives KILN_ERROR_NOT_FINITE */
  KILN_NONFINITE_SKIP = 2       /* write nothing, and do not count the step */
};

/* Gradients are divided by grad_scale, then multiplied by min(1, max_norm / (their norm + 1e-6)).
 * Zero is a value here too: start from KILN_OPTIM_CLIPPING_DEFAULTS. */
typedef struct kiln_optim_clipping {
  size_t struct_size;
  double max_norm;       /* at least 0; infinity measures without clipping */
  double grad_scale;     /* the loss scale, from 2^-126 to 2^126 */
  uint32_t norm;         /* KILN_NORM_* */
  uint32_t on_nonfinite; /* KILN_NONFINITE_* */
  /* These are optional. Each is one float32 that the device reads or writes in the queue's order,
   * so that nobody has to wait for it. */
  kiln_optim_array whole_norm; /* replaces the norm of the gradients, before they are unscaled */
  kiln_optim_array loss_scale; /* multiplies grad_scale; outside that range, nothing is written */
  kiln_optim_array overflowed; /* unless it is 0, nothing is written, as by KILN_NONFINITE_SKIP */
  kiln_optim_array norm_out;   /* receives the norm from before clipping, as kiln_optim_measure's */
} kiln_optim_clipping;

/* clang-format off */
#define KILN_OPTIM_GROUP_DEFAULTS {sizeof(kiln_optim_group), 1e-3, 0.9, 0.999, 1e-8, 0.01, 0, 0}
#define KILN_OPTIM_CLIPPING_DEFAULTS {sizeof(kiln_optim_clipping), 1.0, 1.0, 0, 0, \
    {0, 0, 0, 0, 0}, {0, 0, 0, 0, 0}, {0, 0, 0, 0, 0}, {0, 0, 0, 0, 0}}
/* clang-format on */

/* Single operations. */

/* Update number `step`, from 1. `corrections` is NULL, or holds 1 / (1 - beta1^step) and
 * 1 / (1 - beta2^step) to use in place of Kiln's own; `step` then only seeds the
 * random rounding of small state. */
KILN_API kiln_status kiln_optim_adamw(kiln_context* context, const kiln_optim_tensor* tensor,
                                      const kiln_optim_group* group, uint64_t step,
                                      const double* corrections);

/* Multiplies gradients by a finite factor, in place. */
KILN_API kiln_status kiln_optim_scale(kiln_context* context, const kiln_optim_array* gradients,
                                      uint64_t count, float factor);

/* The norm (KILN_NORM_*) of all the gradients together. It is a double, since it may exceed
 * the range of a float. */
KILN_API kiln_status kiln_optim_norm(kiln_context* context, const kiln_optim_array* gradients,
                                     uint64_t count, uint32_t kind, double* norm);

/* Writes the same norm to one float32, and does not wait. A finite norm beyond any float gives the
 * largest. For a model on several devices: measure each part, reduce the norms in your own way,
 * and give each step the result as its `whole_norm`. */
KILN_API kiln_status kiln_optim_measure(kiln_context* context, const kiln_optim_array* gradients,
                                        uint64_t count, uint32_t kind,
                                        const kiln_optim_array* norm_out);

/* Unscales and clips in place. `norm` is NULL, or receives the norm from before clipping. */
KILN_API kiln_status kiln_optim_clip(kiln_context* context, const kiln_optim_array* gradients,
                                     uint64_t count, const kiln_optim_clipping* clipping,
                                     double* norm);

/* The fused optimizer: a list of tensors, and a step count that lives on the device. It keeps its
 * tensors' memory alive. */

typedef struct kiln_optimizer kiln_optimizer;

KILN_API kiln_status kiln_optim_create(kiln_context* context, const kiln_optim_tensor* tensors,
                                       uint64_t count, kiln_optimizer** optimizer);
/* Like kiln_optim_create, but every `g` is ignored. Steps skip the tensors until
 * kiln_optim_set_gradients gives them gradients. */
KILN_API kiln_status kiln_optim_create_resting(kiln_context* context,
                                               const kiln_optim_tensor* tensors, uint64_t count,
                                               kiln_optimizer** optimizer);
KILN_API void kiln_optim_destroy(kiln_optimizer* optimizer);

/* Replaces the gradients of all tensors, in the order of kiln_optim_create, for the steps that
 * follow. A tensor whose array is absent rests: a step does not read, write or count it. Gradients
 * may overlap one another. */
KILN_API kiln_status kiln_optim_set_gradients(kiln_optimizer* optimizer,
                                              const kiln_optim_array* gradients, uint64_t count);

/* Unscales, checks, clips and updates in two passes over memory. With a NULL `clipping` it only
 * updates, in one. It allocates none of the device's memory. */
KILN_API kiln_status kiln_optim_step(kiln_optimizer* optimizer, const kiln_optim_group* groups,
                                     uint64_t group_count, const kiln_optim_clipping* clipping);

/* With the contents of the tensors, this is all that a checkpoint needs, unless tensors have step
 * counts of their own. */
typedef struct kiln_optim_state {
  size_t struct_size;
  uint64_t steps;         /* updates made; below 2^63 */
  uint64_t skipped_steps; /* steps that wrote nothing */
  double norm;            /* the latest step's, before clipping; 0 if it had no `clipping` */
  uint32_t was_skipped;   /* whether the latest step wrote nothing */
  uint32_t reserved;
} kiln_optim_state;

KILN_API kiln_status kiln_optim_get_state(kiln_optimizer* optimizer, kiln_optim_state* state);
/* Restores the two counts, and clears the rest. Every tensor's own count becomes `steps`. */
KILN_API kiln_status kiln_optim_set_state(kiln_optimizer* optimizer, const kiln_optim_state* state);

/* The updates that each tensor has had, which decide its bias corrections; each is below 2^63. They
 * differ from the optimizer's once a tensor has rested. An empty tensor never rests. */
KILN_API kiln_status kiln_optim_get_tensor_steps(kiln_optimizer* optimizer, uint64_t* steps,
                                                 uint64_t count);
KILN_API kiln_status kiln_optim_set_tensor_steps(kiln_optimizer* optimizer, const uint64_t* steps,
                                                 uint64_t count);

#ifdef __cplusplus
}
#endif

#endif
