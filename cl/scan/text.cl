// Reading the haystack.
#pragma once

#include "../common/macros.cl"
#include "shared.h"

// A region, which lies from `begin` to `end` among `bytes`.
typedef struct {
  __global const uchar* bytes;
  int begin, end;
  uint first_checked;
} Text;

INLINE bool is_continuation(uint byte) { return (byte & 0xc0) == 0x80; }

// Whether a byte beyond ASCII is part of a well-formed UTF-8 character of the region.
INLINE bool is_in_character(const Text* text, int at) {
  int start = at;
  ROLLED while (start > max(at - 3, text->begin) && is_continuation(text->bytes[start]))-- start;
  const uint lead = text->bytes[start];
  const int end = start + 2 + (lead >= 0xe0) + (lead >= 0xf0);
  if (lead < 0xc2 || end <= at || end > text->end) return false;
  // Overlong forms, surrogates and what lies beyond U+10FFFF are not well-formed.
  const uint two = lead << 8 | text->bytes[start + 1];
  if (two - 0xe080 < 0x20 || two - 0xeda0 < 0x20 || two - 0xf080 < 0x10 || two >= 0xf490) {
    return false;
  }
  bool is_complete = true;
  ROLLED for (int i = start + 1; i < end; ++i) is_complete &= is_continuation(text->bytes[i]);
  return is_complete;
}

INLINE uint byte_at(const Text* text, int at) {
  const uint byte = text->bytes[at];
  return byte < text->first_checked || is_in_character(text, at) ? byte : kStrayByte;
}

// Returns the class of the symbol at an index. Outside the region, that symbol is the edge.
INLINE uint class_at(const Text* text, __global const RuleHeader* rule, int at) {
  const bool inside = at >= text->begin && at < text->end;
  return inside ? rule->class_of[byte_at(text, at)] : rule->classes - 1;
}
