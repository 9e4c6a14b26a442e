/* Which of many regular expressions occur in which regions of a text, and where. docs/scan.md has
 * the syntax and the limits.
 *
 * Presence is a bitmap with a row for each region, of W = kiln_scan_row_words() words. Pattern p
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
/* For patterns that are too large for the kernels. The rules get no filter, so the host reads the
 * whole text for each. They serve only the calls that give spans or replace them. */
#define KILN_SCAN_UNFILTERED 4U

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
/* The provider of the session's latest scan of host memory. If the context is the default one, each
 * such scan goes to the provider that is likely to be done first. Such a session begins on the
 * host, and starts a device once there is enough text. */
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
  uint32_t* presence;      /* receives the bitmap; only kiln_scan_run uses these three */
  uint64_t presence_words; /* its capacity: at least region_count * W */
  uint8_t* admitted;       /* optional: for each region, 1 if any pattern occurs in it, else 0 */
  kiln_control* control;   /* optional; after a cancelled call, the outputs are unspecified */
} kiln_scan_batch;

/* `set_bits` is NULL, or receives the number of bits set. */
KILN_API kiln_status kiln_scan_run(kiln_scan_session* session, const kiln_scan_batch* batch,
                                   uint64_t* set_bits);

/* Lists and texts reach you through callbacks, in order, in any number of parts, on the calling
 * thread. A part is valid only during its callback. Return 0 to go on; anything else ends the call
 * with KILN_ERROR_CANCELLED. */

typedef struct kiln_scan_pair {
  uint64_t region;
  uint64_t pattern;
} kiln_scan_pair;

/* A match. Its offsets count bytes from the region's start, and the end is excluded. */
typedef struct kiln_scan_span {
  uint64_t region;
  uint64_t pattern;
  uint64_t start;
  uint64_t end;
} kiln_scan_span;

typedef int32_t (*kiln_scan_pairs_callback)(void* user_data, const kiln_scan_pair* pairs,
                                            uint64_t count);
typedef int32_t (*kiln_scan_spans_callback)(void* user_data, const kiln_scan_span* spans,
                                            uint64_t count);
typedef int32_t (*kiln_scan_text_callback)(void* user_data, const char* text, uint64_t size);

/* The set bits of kiln_scan_run's bitmap, with no bitmap. They come by region, then by pattern. */
KILN_API kiln_status kiln_scan_list(kiln_scan_session* session, const kiln_scan_batch* batch,
                                    kiln_scan_pairs_callback report, void* user_data);

/* Each pattern's matches, as RE2 finds them one after another. They come by region, then by start.
 * Of those with one start, the empty ones come first, and then the lowest pattern. */
KILN_API kiln_status kiln_scan_find(kiln_scan_session* session, const kiln_scan_batch* batch,
                                    kiln_scan_spans_callback report, void* user_data);

typedef struct kiln_scan_replacement {
  size_t struct_size;
  const char* const* texts; /* taken as they are: $1 and \1 mean nothing */
  const uint64_t* sizes;    /* NULL when the texts end with a NUL */
  uint64_t count;           /* 1, or the number of patterns */
  kiln_scan_text_callback write;
  void* user_data;
} kiln_scan_replacement;

/* Writes the haystack with its matches replaced. Those that overlap are replaced as one, by the
 * text of the first. `new_starts` is NULL, or receives where each region starts in the output. */
KILN_API kiln_status kiln_scan_replace(kiln_scan_session* session, const kiln_scan_batch* batch,
                                       const kiln_scan_replacement* replacement,
                                       uint64_t* new_starts);
/* The same for spans that you have chosen, in order of region and start. The haystack is in host
 * memory, and may have any size. With several texts, a span's pattern picks one. */
KILN_API kiln_status kiln_scan_replace_spans(const kiln_scan_batch* batch,
                                             const kiln_scan_span* spans, uint64_t count,
                                             const kiln_scan_replacement* replacement,
                                             uint64_t* new_starts);

#define KILN_SCAN_NOWHERE UINT64_MAX

/* Reports one pattern's first match in a text from `start` on, and then each of its capture groups,
 * in one part. Start and end are KILN_SCAN_NOWHERE for a group that takes no part, and for all if
 * there is no match. It reads the text on this thread with no filter, so it suits a match that
 * kiln_scan_find has reported: give that region and that start. */
KILN_API kiln_status kiln_scan_groups(kiln_scan_session* session, uint64_t pattern,
                                      const void* text, uint64_t size, uint64_t start,
                                      kiln_scan_spans_callback report, void* user_data);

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

/* Finders: kiln_scan_find and kiln_scan_replace for one region of any length, in pieces of any
 * size. A finder holds text back while a match in it is open: up to 16 MiB in memory, and beyond
 * that in a nameless temporary file. It serves one thread at a time. After a failure, or once
 * finished, it refuses all calls. */

typedef struct kiln_scan_finder kiln_scan_finder;

/* Give `report`, `replacement` or both. Spans are reported before their text is written. */
KILN_API kiln_status kiln_scan_finder_create(kiln_scan_session* session,
                                             kiln_scan_spans_callback report, void* user_data,
                                             const kiln_scan_replacement* replacement,
                                             kiln_scan_finder** finder);
KILN_API void kiln_scan_finder_destroy(kiln_scan_finder* finder);
/* `decided` is NULL, or receives the offset before which no further match will start. */
KILN_API kiln_status kiln_scan_finder_write(kiln_scan_finder* finder, const void* piece,
                                            uint64_t size, uint64_t* decided);
KILN_API kiln_status kiln_scan_finder_finish(kiln_scan_finder* finder);

#ifdef __cplusplus
}
#endif

#endif
