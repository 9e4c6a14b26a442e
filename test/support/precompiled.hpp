// What most tests include, for builds with b_pch. Each file still includes what it uses.
#include <algorithm>
#include <chrono>
#include <fstream>
#include <future>
#include <random>
#include <set>
#include <thread>

#include "support/support.hpp"
