/* Proof-of-space labels: scrypt-jane (Keccak-512, ChaCha20/8, r = p = 1) of
 * id || position || salt. See docs/post.md, and kiln.h for the conventions. */
#ifndef KILN_POST_H
#define KILN_POST_H

#include "kiln/kiln.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_POST_MAX_N 1048576U

/* A position qualifies when its 32-byte hash is below the difficulty, compared bytewise. */
enum {
  KILN_POST_SEARCH_NONE = 0,
  KILN_POST_SEARCH_FIRST = 1,   /* the earliest qualifier; without labels, the call ends there */
  KILN_POST_SEARCH_SMALLEST = 2 /* the qualifier with the smallest hash */
};

enum {
  KILN_POST_CHECK_SAMPLED = 0, /* seals, samples and known answers; see docs/trust.md */
  KILN_POST_CHECK_TWICE = 1    /* besides, compute every label again in another lane */
};

/* Runs on the calling thread after each batch, and must not call into the same context. */
typedef void (*kiln_post_progress_callback)(void* user_data, uint64_t done, uint64_t total);

typedef struct kiln_post_request {
  size_t struct_size;
  uint8_t id[32];
  uint8_t salt[32];
  uint64_t n; /* a power of two from 2 to KILN_POST_MAX_N */

  /* Label k is the low label_bits (1 to 256) of hash k, and starts at bit k * label_bits.
   * NULL asks for a search alone. Otherwise ceil(count * label_bits / 8) bytes are written. */
  uint8_t* labels;
  uint64_t labels_size;
  uint32_t label_bits;

  uint32_t search; /* KILN_POST_SEARCH_* */
  uint8_t difficulty[32];

  uint32_t check;     /* KILN_POST_CHECK_* */
  uint32_t max_batch; /* most labels in a batch; 0 lets Kiln choose */
  kiln_control* control;
  kiln_post_progress_callback progress;
  void* user_data;
} kiln_post_request;

typedef struct kiln_post_result {
  size_t struct_size;
  uint64_t computed; /* this many labels from the start are valid, also after a failure */
  uint64_t found;    /* 1 if the next two fields hold a solution, else 0 */
  uint64_t position;
  uint8_t hash[32];
} kiln_post_result;

/* Positions first to last, both included. `result` may be NULL when there is no search. Unless a
 * variant is forced, the host answers a call for one position: test a device with kiln_self_test.
 */
KILN_API kiln_status kiln_post_range(kiln_context* context, const kiln_post_request* request,
                                     uint64_t first, uint64_t last, kiln_post_result* result);

/* The positions may come in any order, and may repeat. */
KILN_API kiln_status kiln_post_list(kiln_context* context, const kiln_post_request* request,
                                    const uint64_t* positions, uint64_t count,
                                    kiln_post_result* result);

/* Packs 32-byte hashes into labels, as the calls above do. */
KILN_API kiln_status kiln_post_pack(const uint8_t* hashes, uint64_t count, uint32_t label_bits,
                                    uint8_t* labels, uint64_t labels_size);

/* How a context computes labels at one N. */
typedef struct kiln_post_plan {
  size_t struct_size;
  const char* shape; /* a static string: "host", or a name that KILN_VARIANT accepts */
  uint64_t labels_in_flight;
  uint64_t scratch_bytes;
  uint64_t efficient_call; /* calls of this many labels lose little to their checks */
  uint32_t scratch_buffers;
  uint32_t lookup_gap;
  uint32_t group_labels;     /* labels in a work-group */
  uint32_t steps_per_launch; /* of 2 N in all; 0 where one launch does the whole batch */
  uint32_t has_lean_loop;    /* whether tuning chose the loop for few labels in flight */
  uint32_t reserved;
} kiln_post_plan;

/* Builds, allocates and self-tests now, instead of in the first call. `plan` may be NULL. */
KILN_API kiln_status kiln_post_prepare(kiln_context* context, uint64_t n, kiln_post_plan* plan);

/* Times the candidate plans, then uses and caches the best. With nothing cached, a context does
 * this by itself: on a CPU after ten seconds of work, and on a GPU as soon as it sees that the work
 * comes to five minutes. `control` and `plan` may be NULL. */
KILN_API kiln_status kiln_post_tune(kiln_context* context, uint64_t n, kiln_control* control,
                                    kiln_post_plan* plan);

/* If the provider's device has several drivers, times labels on each, so that
 * kiln_provider_fastest_driver and kiln_provider_default need not guess. It takes some seconds,
 * once: the result is kept in the default cache folder, and nothing is done if that cannot be
 * written. `options` and `control` may be NULL. */
KILN_API kiln_status kiln_post_compare_drivers(uint32_t provider,
                                               const kiln_context_options* options,
                                               kiln_control* control);

#ifdef __cplusplus
}
#endif

#endif
