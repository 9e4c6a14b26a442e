#include "kiln_bench/hyperscan.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <thread>

#include "common/tool.hpp"
#include "core/os/system.hpp"

namespace kiln::impl::tools {
namespace {

// These declarations stand in for hs.h, so that the build does not need Hyperscan.
constexpr unsigned kSingleMatch = 8;
constexpr unsigned kAllowEmpty = 16;
constexpr unsigned kBlockMode = 1;
struct CompileError {
  char* message;
  int expression;
};
using OnMatch = int(unsigned, uint64_t, uint64_t, unsigned, void*);
using CompileMulti = int(const char* const*, const unsigned*, const unsigned*, unsigned, unsigned,
                         const void*, void**, CompileError**);
using AllocateScratch = int(const void*, void**);
using ScanBlock = int(const void*, const char*, unsigned, unsigned, void*, OnMatch*, void*);
using Free = int(void*);

template <typename Function>
Function* Find(const SharedLibrary& library, const char* name) {
  void* const symbol = library.Symbol(name);
  if (symbol == nullptr) Fail(KILN_ERROR_IO, "Hyperscan lacks {}", name);
  return reinterpret_cast<Function*>(symbol);
}

}  // namespace

PeerScan Hyperscan(const std::vector<Rule>& rules, unsigned threads) {
  const SharedLibrary library("libhs.so.5");
  if (!library.loaded()) {
    Say("Hyperscan (libhs.so.5) is not installed, so it is left out");
    return {};
  }
  std::vector<const char*> patterns(rules.size());
  std::ranges::transform(rules, patterns.begin(),
                         [](const Rule& rule) { return rule.regex.c_str(); });
  const std::vector<unsigned> flags(rules.size(), kSingleMatch | kAllowEmpty);
  std::vector<unsigned> ids(rules.size());
  std::iota(ids.begin(), ids.end(), 0);
  void* made = nullptr;
  CompileError* error = nullptr;
  if (Find<CompileMulti>(library, "hs_compile_multi")(patterns.data(), flags.data(), ids.data(),
                                                      static_cast<unsigned>(ids.size()), kBlockMode,
                                                      nullptr, &made, &error) != 0) {
    Say(fmt::format("Hyperscan refuses the rules, so it is left out: {}",
                    Printable(error->message)));
    Find<Free>(library, "hs_free_compile_error")(error);
    return {};
  }
  const std::shared_ptr<void> database(made, Find<Free>(library, "hs_free_database"));
  std::vector<std::shared_ptr<void>> scratches;
  while (scratches.size() < threads) {
    made = nullptr;
    if (Find<AllocateScratch>(library, "hs_alloc_scratch")(database.get(), &made) != 0) {
      Fail(KILN_ERROR_OUT_OF_MEMORY, "Hyperscan cannot allocate its scratch");
    }
    scratches.emplace_back(made, Find<Free>(library, "hs_free_scratch"));
  }

  return
      [=, scan = Find<ScanBlock>(library, "hs_scan")](std::span<const std::string_view> regions) {
        constexpr size_t kShare = 16;
        std::atomic<size_t> next = 0;
        std::atomic<uint64_t> pairs = 0;
        const auto count = [](unsigned /*id*/, uint64_t /*from*/, uint64_t /*to*/,
                              unsigned /*flags*/, void* total) {
          ++*static_cast<std::atomic<uint64_t>*>(total);
          return 0;
        };
        std::vector<std::jthread> workers;
        workers.reserve(scratches.size());
        for (const std::shared_ptr<void>& scratch : scratches) {
          workers.emplace_back([&] {
            for (size_t first = 0; (first = next.fetch_add(kShare)) < regions.size();) {
              for (const std::string_view region :
                   regions.subspan(first, std::min(kShare, regions.size() - first))) {
                scan(database.get(), region.data(), static_cast<unsigned>(region.size()), 0,
                     scratch.get(), count, &pairs);
              }
            }
          });
        }
        workers.clear();
        return pairs.load();
      };
}

}  // namespace kiln::impl::tools
