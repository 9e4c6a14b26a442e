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
  uint64_t call_labels = 0;  // Zero means as many as fill a turn.
  std::string directory;     // The postdata benchmark writes here, or else in the temporary folder.
  uint64_t size = 0;         // This replaces the usual sizes, except for labels.
  std::string rules;         // Without rules and paths, the scan benchmark generates its own.
  std::vector<std::string> paths;
  bool extended = false;          // This adds rows for other places of the data, and a device copy.
  const char* variant = nullptr;  // Labels ignore this variant.
  Schedule schedule;
};

// Times labels alone on each provider, beside its own limits and the peers.
std::vector<Contender> BenchLabels(const BenchSettings& settings);

// Times whole init and verify jobs, each on a new context, beside labels alone.
std::vector<Contender> BenchDirectories(const BenchSettings& settings);

// Checks one shape's known answers, then times one turn at the last N.
Contender BenchShape(const BenchSettings& settings, uint32_t provider, const char* shape);

// Times a fused step beside streaming the same bytes, for models of three sizes.
std::vector<Contender> BenchOptim(const BenchSettings& settings);

// Times the text as files, as regions of 4 KiB and as one region, beside Hyperscan.
std::vector<Contender> BenchScan(const BenchSettings& settings);

// Times each trace beside a plain copy and SP1's design, and Poseidon2 and Global also beside the
// host's reference.
std::vector<Contender> BenchTrace(const BenchSettings& settings);

// Times commitments with either permutation, and openings.
std::vector<Contender> BenchCommit(const BenchSettings& settings);

// Times writes and reads of a buffer, beside the driver's own copies.
std::vector<Contender> BenchTransfers(const BenchSettings& settings);

std::string Describe(const kiln_post_plan& plan);

}  // namespace kiln::impl::tools
