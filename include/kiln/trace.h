/* The device traces of SP1 v6 (as of v6.4.0), word for word. docs/trace.md has the columns. */
#ifndef KILN_TRACE_H
#define KILN_TRACE_H

#include "kiln/kiln.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Records, exactly as SP1 holds them. An element of KoalaBear is a word below KILN_TRACE_PRIME, in
 * Montgomery form. A flag is one byte, 0 or 1; the padding after it may hold anything. */

#define KILN_TRACE_PRIME 0x7f000001u

typedef uint32_t kiln_felt;

typedef struct kiln_trace_convert_instruction {
  kiln_felt addrs[5]; /* of the block, and of its four elements */
  kiln_felt mults[5];
  uint8_t ext2felt, padding[3];
} kiln_trace_convert_instruction;

typedef struct kiln_trace_convert_event {
  kiln_felt input[4];
} kiln_trace_convert_event;

/* For both ALUs. */
typedef struct kiln_trace_alu_instruction {
  uint32_t opcode; /* a plain integer: 0 add, 1 subtract, 2 multiply, 3 divide */
  kiln_felt mult, out_addr, in1_addr, in2_addr;
} kiln_trace_alu_instruction;

typedef struct kiln_trace_base_alu_event {
  kiln_felt out, in1, in2;
} kiln_trace_base_alu_event;

typedef struct kiln_trace_ext_alu_event {
  kiln_felt out[4], in1[4], in2[4];
} kiln_trace_ext_alu_event;

typedef struct kiln_trace_select_instruction {
  kiln_felt bit_addr, out1_addr, out2_addr, in1_addr, in2_addr, mult1, mult2;
} kiln_trace_select_instruction;

typedef struct kiln_trace_select_event {
  kiln_felt bit, out1, out2, in1, in2;
} kiln_trace_select_event;

typedef struct kiln_trace_linear_layer_instruction {
  kiln_felt input_addrs[4], output_addrs[4], mults[4];
  uint8_t external, padding[3];
} kiln_trace_linear_layer_instruction;

typedef struct kiln_trace_sbox_instruction {
  kiln_felt input_addr, output_addr, mult;
  uint8_t external, padding[3];
} kiln_trace_sbox_instruction;

typedef struct kiln_trace_sbox_event {
  kiln_felt input[4], output[4];
} kiln_trace_sbox_event;

typedef struct kiln_trace_prefix_sum_event {
  kiln_felt x1, x2[4], zero, one[4], acc[4], new_acc[4], field_acc, new_field_acc;
} kiln_trace_prefix_sum_event;

typedef struct kiln_trace_poseidon2_instruction {
  kiln_felt input_addrs[16], output_addrs[16], mults[16];
} kiln_trace_poseidon2_instruction;

/* For the linear layer too. */
typedef struct kiln_trace_poseidon2_event {
  kiln_felt input[16], output[16];
} kiln_trace_poseidon2_event;

/* For the Global chip. Its words are plain integers, and not in Montgomery form. */
typedef struct kiln_trace_global_event {
  uint32_t message[8];
  uint8_t is_receive, kind, padding[2];
} kiln_trace_global_event;

/* What the prover needs from the Global chip besides its trace, as plain integers. */
typedef struct kiln_trace_global_summary {
  uint32_t digest[14]; /* the sum after the last event: the coefficients of x, then of y */
  /* Byte lookups in the real rows: bins[t] counts the value t in columns 204 to 207, and
   * bins[256 + t] counts it in column 208. */
  uint32_t bins[320];
} kiln_trace_global_summary;

/* Does not compile if a record has another size than SP1's. */
#define KILN_TRACE_CHECK_SIZE(record, bytes) \
  typedef char kiln_trace_size_of_##record[sizeof(kiln_trace_##record) == (bytes) ? 1 : -1]
KILN_TRACE_CHECK_SIZE(convert_instruction, 44);
KILN_TRACE_CHECK_SIZE(convert_event, 16);
KILN_TRACE_CHECK_SIZE(alu_instruction, 20);
KILN_TRACE_CHECK_SIZE(base_alu_event, 12);
KILN_TRACE_CHECK_SIZE(ext_alu_event, 48);
KILN_TRACE_CHECK_SIZE(select_instruction, 28);
KILN_TRACE_CHECK_SIZE(select_event, 20);
KILN_TRACE_CHECK_SIZE(linear_layer_instruction, 52);
KILN_TRACE_CHECK_SIZE(sbox_instruction, 16);
KILN_TRACE_CHECK_SIZE(sbox_event, 32);
KILN_TRACE_CHECK_SIZE(prefix_sum_event, 80);
KILN_TRACE_CHECK_SIZE(poseidon2_instruction, 192);
KILN_TRACE_CHECK_SIZE(poseidon2_event, 128);
KILN_TRACE_CHECK_SIZE(global_event, 36);
#undef KILN_TRACE_CHECK_SIZE

enum {
  KILN_CHIP_CONVERT = 0,
  KILN_CHIP_BASE_ALU = 1,
  KILN_CHIP_EXT_ALU = 2,
  KILN_CHIP_SELECT = 3,
  KILN_CHIP_LINEAR_LAYER = 4,
  KILN_CHIP_SBOX = 5,
  KILN_CHIP_PREFIX_SUM_CHECKS = 6, /* the main trace only */
  KILN_CHIP_POSEIDON2_WIDE = 7,
  KILN_CHIP_GLOBAL = 8 /* the main trace only */
};

/* The first is made from instructions, and the second from events. */
enum { KILN_TRACE_PREPROCESSED = 0, KILN_TRACE_MAIN = 1 };

typedef struct kiln_trace_request {
  size_t struct_size;
  uint32_t chip;  /* KILN_CHIP_* */
  uint32_t trace; /* KILN_TRACE_PREPROCESSED or KILN_TRACE_MAIN */
  uint64_t count; /* of records; each fills a row */

  /* Without a fixed height, it is `count` rounded up to a multiple of 32, or 16 if that is 0. */
  uint64_t fixed_height;
  uint32_t has_fixed_height;
  /* If not 0, the first record with a word that is no field element, a bad opcode or a bad flag
   * gives KILN_ERROR_INVALID_ARGUMENT, and nothing is written. */
  uint32_t check;

  /* The records are in host memory, or else in a buffer. */
  const void* records;
  kiln_buffer* records_buffer;
  uint64_t records_offset; /* in bytes; a multiple of 4 */

  /* The trace is in host memory, or else in a buffer. Row r of column c is word c * height + r. */
  uint32_t* output;
  uint64_t output_words; /* the room there is; with a buffer, 0 means up to its end */
  kiln_buffer* output_buffer;
  uint64_t output_offset; /* in words */

  /* For the Global chip, if it is wanted: the summary in host memory, or else in a buffer. */
  kiln_trace_global_summary* summary;
  kiln_buffer* summary_buffer;
  uint64_t summary_offset; /* in words */
  kiln_control* control;   /* optional; after a cancelled call, the outputs are unspecified */
} kiln_trace_request;

typedef struct kiln_trace_shape {
  size_t struct_size;
  uint64_t width;
  uint64_t height;
  uint64_t record_bytes;
} kiln_trace_shape;

/* Looks only at the chip, the trace, the count and the fixed height. */
KILN_API kiln_status kiln_trace_get_shape(const kiln_trace_request* request,
                                          kiln_trace_shape* shape);

/* Writes every word of the trace, padding included. `shape` may be NULL. The call queues its work
 * and returns, having copied any records in host memory, or sent them if they are pinned. Otherwise
 * it waits only to write to `output` or `summary`, or to check records that are in a buffer. */
KILN_API kiln_status kiln_trace_generate(kiln_context* context, const kiln_trace_request* request,
                                         kiln_trace_shape* shape);

#ifdef __cplusplus
}
#endif

#endif
