#!/usr/bin/env bash
# The library has a soname, exports the functions of the public headers and nothing else, and keeps
# the released interface.
# usage: exports.sh LIBRARY INCLUDE_DIRECTORY
set -euo pipefail
objdump -p "$1" | grep 'SONAME *libkiln.so.0$'
diff <(nm -D --defined-only --format=just-symbols "$1" | sort) \
  <(sed -n 's/^KILN_API .*[ *]\(kiln_[a-z0-9_]*\)(.*/\1/p' "$2"/kiln/*.h | sort)
for header in "$2"/kiln/*.h; do
  cc -std=c99 -pedantic -Wall -Werror -fsyntax-only -I "$2" "$header"
done

# Whatever was released keeps its type, offset and value.
{
  printf '#include "%s"\n' "$2"/kiln/*.h
  cat <<'END'
#define HAS_TYPE(value, type) __builtin_types_compatible_p(__typeof__(value), type)
#define FIELD(record, name, offset, type) \
  _Static_assert(offsetof(record, name) == offset && HAS_TYPE(((record*)0)->name, type), #name);
#define CONSTANT(name, value) _Static_assert(name == value, #name);
#define FUNCTION(name, type) _Static_assert(HAS_TYPE(&name, type), #name);
#include "data/interface.inc"
END
} | cc -x c -std=c11 -Werror -fsyntax-only -I "$2" -I "$(dirname "$0")" -
