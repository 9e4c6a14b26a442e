/* Which of many regular expressions occur in which regions of a text. docs/scan.md has the syntax
 * and the limits.
 *
 * A result is a bitmap with a row for each region, of W = kiln_scan_row_words() words. Pattern p
 * occurs in region r if, and only if, bit p % 32 of word r * W + p / 32 is set.
 */
#ifndef KILN_SCAN_H
#define KILN_SCAN_H

#include "kiln/kiln.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Rules: compiled patterns, which belong to no device. */

#define KILN_SCAN_MAX_PATTERNS 100000

/* `pattern` is an index. `column` counts bytes from 1. */
typedef void (*kiln_scan_refusal_callback)(void* user_data, uint64_t pattern, uint64_t column,
                                           const char* reason);

/* Patterns and text are UTF-8 characters, as in Go, and not bytes. */
#define KILN_SCAN_UTF8 1U
/* A refused pattern is still reported, but the call succeeds, and that pattern never matches. */
#define KILN_SCAN_SKIP_REFUSED 2U

typedef struct kiln_scan_patterns {
  size_t struct_size;
  const char* const* texts;
  const uint64_t* sizes; /* NULL when the texts end with a NUL */
  uint64_t count;
  kiln_scan_refusal_callback refused; /* optional: called for each refused pattern, in order */
  void* user_data;
  uint64_t flags;
  const char* cache_dir; /* as in kiln_context_options; "" keeps the rules off the disk */
} kiln_scan_patterns;

typedef struct kiln_scan_rules kiln_scan_rules;

/* If any pattern is refused the call fails, and kiln_last_error() has a line for each. Rules that
 * take a while to compile are kept in the cache. */
KILN_API kiln_status kiln_scan_compile(const kiln_scan_patterns* patterns, kiln_scan_rules** rules);
KILN_API void kiln_scan_rules_destroy(kiln_scan_rules* rules);
/* max(1, ceil(patterns / 32)). */
KILN_API uint64_t kiln_scan_row_words(const kiln_scan_rules* rules);

/* Sessions: rules that are resident on a provider. Its calls wait for their results, and repeat
 * work that the device got wrong. It stays usable after one fails, unless the device is dropped. */

typedef struct kiln_scan_session kiln_scan_session;

KILN_API kiln_status kiln_scan_session_create(kiln_context* context, const kiln_scan_rules* rules,
                                              kiln_scan_session** session);
KILN_API void kiln_scan_session_destroy(kiln_scan_session* session);
/* The provider of the session's latest scan of host memory. If the context is the default one and
 * its provider is a GPU, each such scan goes to the provider that is likely to be done first. Such
 * a session begins on the host, and starts the GPU once there is enough text. */
KILN_API kiln_status kiln_scan_session_get_provider(kiln_scan_session* session, uint32_t* provider);

#define KILN_SCAN_MAX_BATCH_BYTES (UINT64_C(1) << 30)

typedef struct kiln_scan_batch {
  size_t struct_size;
  const void* haystack; /* in host memory, or NULL with the next two */
  kiln_buffer* haystack_buffer;
  uint64_t haystack_offset;
  uint64_t haystack_size;
  /* From 0, never falling. A region ends where the next starts, and may be empty. */
  const uint64_t* region_starts;
  uint64_t region_count;
  uint32_t* presence;      /* receives the bitmap */
  uint64_t presence_words; /* its capacity: at least region_count * W */
  uint8_t* admitted;       /* optional: for each region, 1 if any pattern occurs in it, else 0 */
  kiln_control* control;   /* optional; after a cancelled call, the outputs are unspecified */
} kiln_scan_batch;

/* `set_bits` is NULL, or receives the number of bits set. */
KILN_API kiln_status kiln_scan_run(kiln_scan_session* session, const kiln_scan_batch* batch,
                                   uint64_t* set_bits);

/* Streams: one region of any length, in pieces of any size. A stream serves one thread at a time.
 * A failed call leaves it as it was. */

typedef struct kiln_scan_stream kiln_scan_stream;

KILN_API kiln_status kiln_scan_stream_create(kiln_scan_session* session, kiln_scan_stream** stream);
KILN_API void kiln_scan_stream_destroy(kiln_scan_stream* stream);
KILN_API kiln_status kiln_scan_stream_write(kiln_scan_stream* stream, const void* piece,
                                            uint64_t size);
/* Moves the stream to another session of the same kiln_scan_rules. After a device has failed, this
 * lets the piece that failed be written again. */
KILN_API kiln_status kiln_scan_stream_move(kiln_scan_stream* stream, kiln_scan_session* session);
/* Ends the region and writes its row of W words. The stream is then ready for another region. */
KILN_API kiln_status kiln_scan_stream_finish(kiln_scan_stream* stream, uint32_t* presence,
                                             uint64_t presence_words);

#ifdef __cplusplus
}
#endif

#endif
