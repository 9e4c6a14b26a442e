// The benchmarks. Each returns its rows, measured.
#pragma once

#include <string>
#include <vector>

#include "kiln/kiln.hpp"
#include "kiln/post.h"
#include "kiln_bench/measure.hpp"

namespace kiln::impl::tools {

struct BenchSettings {
  std::vector<uint32_t> providers;
  std::vector<uint64_t> ns;
  std::vector<std::string> peers;
  uint64_t memory_limit = 0;
  uint64_t call_labels = 0;  // 0 is as many as fill a turn.
  std::string directory;     // Where the postdata benchmark writes; empty is the temporary folder.
  uint64_t size = 0;         // Replaces the usual sizes of the families other than post.
  std::string rules;         // For scan. Without these two, it generates its own.
  std::vector<std::string> paths;
  bool extended = false;          // Also other places for the data, and a device copy.
  const char* variant = nullptr;  // For the families other than post.
  Schedule schedule;
};

// Labels alone, on each provider, beside the CPU's ceiling and the peers.
std::vector<Contender> BenchLabels(const BenchSettings& settings);

// Whole init and verify jobs, each on a new context, beside labels alone.
std::vector<Contender> BenchDirectories(const BenchSettings& settings);

// One shape's known answers, then one turn at the last N.
Contender BenchShape(const BenchSettings& settings, uint32_t provider, const char* shape);

// A fused step beside streaming the same bytes, for models of three sizes.
std::vector<Contender> BenchOptim(const BenchSettings& settings);

// The text as files, as regions of 4 KiB and as one region, beside Hyperscan.
std::vector<Contender> BenchScan(const BenchSettings& settings);

// Each trace beside a plain copy and SP1's design; Poseidon2 and Global beside the host's
// reference.
std::vector<Contender> BenchTrace(const BenchSettings& settings);

std::string Describe(const kiln_post_plan& plan);

}  // namespace kiln::impl::tools
