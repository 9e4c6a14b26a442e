/* SP1's commitment to its traces (as of v6.4.0): a Reed-Solomon encoding over KoalaBear, and a
 * Poseidon2 Merkle tree over its rows. docs/commit.md has the definitions.
 *
 * Every word is an element in Montgomery form, as in trace.h. A cell of KILN_TRACE_PRIME or more is
 * an error. Each call waits for its work, and checks a device's. */
#ifndef KILN_COMMIT_H
#define KILN_COMMIT_H

#include "kiln/trace.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { KILN_PERMUTATION_SP1 = 0, KILN_PERMUTATION_PLONKY3 = 1 };

typedef struct kiln_commit_digest {
  kiln_felt words[8];
} kiln_commit_digest;

typedef struct kiln_commit_table {
  uint64_t height; /* it may be 0, and need not be a power of two */
  uint64_t width;
} kiln_commit_table;

/* What the prover and the verifier agree on. No logarithm has a default. They are 21, 2 and 22 in
 * SP1's core stage, 20, 2 and 21 in its recursion, and 18, 3 and 19 when it shrinks. */
typedef struct kiln_commit_layout {
  size_t struct_size;
  uint32_t log_stacking_height;
  uint32_t log_blowup;   /* with log_stacking_height, at most 24 */
  uint32_t log_max_rows; /* of a table; at most 30 */
  uint32_t permutation;  /* KILN_PERMUTATION_* */
  const kiln_commit_table* tables;
  uint64_t table_count;
} kiln_commit_layout;

/* A Merkle tree on a context's provider, which can open its rows.
 *
 * It keeps a copy of cells that were in host memory. Cells in a buffer stay where they are: unless
 * the tree was made with `keep_codeword`, leave them unchanged until its last opening. */
typedef struct kiln_commit_tree kiln_commit_tree;

typedef struct kiln_commit_request {
  size_t struct_size;
  const kiln_commit_layout* layout;

  /* The tables follow one another, each column after column, as kiln_trace_generate writes them.
   * They are in host memory, or else in a buffer. */
  const kiln_felt* cells;
  uint64_t cell_count; /* it must be the layout's; with a buffer, it may also be 0 */
  kiln_buffer* cells_buffer;
  uint64_t cells_offset; /* in words */

  /* If not 0, the tree keeps the codeword, of 2^log_blowup times the cells' size. Otherwise each
   * call of kiln_commit_open encodes again. */
  uint32_t keep_codeword;
  uint32_t reserved;
  kiln_control* control; /* optional */
} kiln_commit_request;

KILN_API kiln_status kiln_commit(kiln_context* context, const kiln_commit_request* request,
                                 kiln_commit_tree** tree);
KILN_API void kiln_commit_destroy(kiln_commit_tree* tree);

typedef struct kiln_commit_info {
  size_t struct_size;
  uint32_t permutation;
  uint32_t log_height; /* of the tree, whose rows have this many siblings each */
  uint64_t width;      /* the values of a row */
  kiln_commit_digest root;
  /* These bind the root to the layout. They are zeros for a tree of kiln_commit_build_tree. */
  kiln_commit_digest inner;
  kiln_commit_digest commitment;
} kiln_commit_info;

KILN_API kiln_status kiln_commit_get_info(const kiln_commit_tree* tree, kiln_commit_info* info);

/* Some rows of a tree, in any order, with repeats if you like. All is in host memory. */
typedef struct kiln_commit_opening {
  size_t struct_size;
  const uint64_t* rows;
  uint64_t row_count;
  kiln_felt* values;            /* row after row */
  uint64_t value_count;         /* exactly row_count * width, as kiln_commit_get_info gives it */
  kiln_commit_digest* siblings; /* row after row, each from its leaf up */
  uint64_t sibling_count;       /* exactly row_count * log_height */
} kiln_commit_opening;

/* Fills the opening's values and siblings, once they verify. `control` may be NULL. */
KILN_API kiln_status kiln_commit_open(kiln_commit_tree* tree, const kiln_commit_opening* opening,
                                      kiln_control* control);

/* These two need no context. Each gives KILN_ERROR_MISMATCH unless every row is what was committed
 * to, also for a row, a count or a word that cannot be. An opening of no rows is an invalid
 * argument. The second ignores `inner` and `commitment`. */
KILN_API kiln_status kiln_commit_verify(const kiln_commit_layout* layout,
                                        const kiln_commit_digest* commitment,
                                        const kiln_commit_opening* opening);
KILN_API kiln_status kiln_commit_verify_root(const kiln_commit_info* info,
                                             const kiln_commit_opening* opening);

/* The two halves of a commitment follow. Each takes `width` columns of 2^log_height words, one
 * after another, in host memory or else in a buffer. */

typedef struct kiln_commit_encode_request {
  size_t struct_size;
  uint32_t log_height;
  uint32_t log_blowup; /* with log_height, at most 24 */
  uint64_t width;

  /* Each column has a polynomial's coefficients, lowest first. */
  const kiln_felt* cells;
  uint64_t cell_count; /* width << log_height; with a buffer, it may also be 0 */
  kiln_buffer* cells_buffer;
  uint64_t cells_offset; /* in words */

  /* Each column gets 2^(log_height + log_blowup) values, in bit-reversed order. */
  kiln_felt* output;
  uint64_t output_words; /* the room there is; with a buffer, 0 means up to its end */
  kiln_buffer* output_buffer;
  uint64_t output_offset; /* in words */
  kiln_control* control;  /* optional */
} kiln_commit_encode_request;

/* Gives the size of the output. Looks only at the two logarithms, the width and the cell count,
 * which may be 0. */
KILN_API kiln_status kiln_commit_get_codeword_words(const kiln_commit_encode_request* request,
                                                    uint64_t* words);

/* The output must not overlap the cells. After a failure in the work itself, it is unspecified. */
KILN_API kiln_status kiln_commit_encode(kiln_context* context,
                                        const kiln_commit_encode_request* request);

typedef struct kiln_commit_tree_request {
  size_t struct_size;
  uint32_t log_height;  /* at most 30 */
  uint32_t permutation; /* KILN_PERMUTATION_* */
  uint64_t width;
  const kiln_felt* cells;
  uint64_t cell_count; /* width << log_height; with a buffer, it may also be 0 */
  kiln_buffer* cells_buffer;
  uint64_t cells_offset; /* in words */
  kiln_control* control; /* optional */
} kiln_commit_tree_request;

/* Makes the tree over the rows as they are. */
KILN_API kiln_status kiln_commit_build_tree(kiln_context* context,
                                            const kiln_commit_tree_request* request,
                                            kiln_commit_tree** tree);

#ifdef __cplusplus
}
#endif

#endif
