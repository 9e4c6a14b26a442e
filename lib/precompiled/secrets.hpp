// What most of lib/secrets includes, for builds with b_pch. Each file still includes what it uses.
#include <algorithm>
#include <future>
#include <map>
#include <set>

#include "core/error.hpp"
#include "core/os/file.hpp"
#include "core/text.hpp"
#include "kiln/scan.hpp"
