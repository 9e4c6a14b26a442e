// What most of the library includes, for builds with b_pch. Each file still includes what it uses.
#include <algorithm>
#include <chrono>

#include "core/sizes.hpp"
#include "core/text.hpp"
#include "runtime/context.hpp"
