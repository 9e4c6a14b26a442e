// How the host describes a trace to the kernels.
#pragma once

#include "../common/types.h"

#ifdef KILN_HOST
namespace kiln::impl::trace {
#endif

enum {
  kMaxColumns = 49,
  kMaxRecordWords = 48,
  // A GPU's work-group stages its records in this many words of local memory, at an odd stride so
  // that a column's words lie in different banks.
  kStagedWords = 4352,
  // For the host's audit, each launch copies this many rows, each after its record, into the
  // ledger: one that the host draws at random, and the last record's.
  kSampledRows = 2,
};

// What a column does to its word.
enum { kCopy, kNegate, kCube, kConstantOne };
enum { kAlways = 0x7fffffff };

typedef struct Column {
  uint32_t word HOST_DEFAULT(0);  // An index among the words of the record.
  uint32_t operation HOST_DEFAULT(kCopy);
  // The column has that value where the record's selector is `when`, and `otherwise` elsewhere.
  uint32_t when HOST_DEFAULT(kAlways);
  uint32_t otherwise HOST_DEFAULT(0);
} Column;

// How a trace is made from its records.
enum { kRearranged, kPermutation, kGlobal };

typedef struct Layout {
  uint32_t record_words HOST_DEFAULT(0);  // 0 for a trace that does not exist.
  uint32_t used_words HOST_DEFAULT(0);    // The columns depend on no word after these.
  uint32_t width HOST_DEFAULT(0);
  // An opcode or a flag, if the mask is not 0. Every other word is a field element.
  uint32_t selector_word HOST_DEFAULT(0);
  uint32_t selector_mask HOST_DEFAULT(0);
  uint32_t largest_selector HOST_DEFAULT(0);
  // Only a rearranged trace lists its columns.
  uint32_t kind HOST_DEFAULT(kRearranged);
  Column columns[kMaxColumns] HOST_DEFAULT({});
} Layout;

#ifdef KILN_HOST
}  // namespace kiln::impl::trace
#endif
