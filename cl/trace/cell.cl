// One cell of a trace that only rearranges its records.
#pragma once

#include "../koalabear/field.cl"
#include "shared.h"

// The first three parameters are a Column's fields. `word` is the word of the record that the
// column names, and `selector` is already masked.
INLINE felts cell(uint operation, uint when, uint otherwise, felts word, felts selector) {
  if (operation == kNegate) word = negate(word);
  if (operation == kCube) word = cube(word);
  if (operation == kConstantOne) word = ONE;
  if (when == kAlways) return word;
  return selector == when ? word : (felts)otherwise;
}
