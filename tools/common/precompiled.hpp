// What most of the tools include, for builds with b_pch. Each file still includes what it uses.
#include <algorithm>
#include <chrono>

#include "common/tool.hpp"
#include "core/os/file.hpp"
