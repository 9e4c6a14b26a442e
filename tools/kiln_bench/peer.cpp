#include "kiln_bench/peer.hpp"

#include <array>
#include <future>
#include <sstream>

#include "common/os/pipe.hpp"
#include "common/os/process.hpp"
#include "common/tool.hpp"
#include "core/os/draft.hpp"
#include "core/os/scratch.hpp"
#include "core/os/system.hpp"
#include "gpu-setup/api.h"
#include "kiln/post.h"

namespace kiln::impl::tools {
namespace {

// A peer library may print to standard output, so the child process answers in a file.
std::string AskChild(std::vector<std::string> words) {
  const std::string library = words.front();
  const ScratchDirectory scratch;
  const Path answer = scratch.path() / "answer";
  words.insert(words.begin(), {"peer", ToText(answer)});
  const auto text = OutputOf(ToText(OwnPath()), words) ? ReadSmallFile(answer, kMiB) : std::nullopt;
  if (!text) Fail(KILN_ERROR_INVALID_ARGUMENT, "{} cannot be timed", Quote(library));
  return *text;
}

std::string ListProviders(const SharedLibrary& library) {
  const auto get = reinterpret_cast<decltype(&spacemesh_api_get_providers)>(
      library.Symbol("spacemesh_api_get_providers"));
  if (get == nullptr) return fmt::format("1 {} provider 1\n", int{COMPUTE_API_CLASS_UNSPECIFIED});
  std::vector<PostComputeProvider> providers(static_cast<size_t>(std::max(0, get(nullptr, 0))));
  get(providers.data(), static_cast<int>(providers.size()));
  std::string lines;
  for (const PostComputeProvider& provider : providers) {
    lines += fmt::format("{} {} {}\n", provider.id, int{provider.compute_api},
                         Printable(provider.model));
  }
  return lines;
}

double TimeProvider(decltype(&scryptPositions) compute, uint32_t provider, uint32_t n,
                    double seconds) {
  std::vector<uint8_t> labels;
  const auto work = [&](uint64_t count) {
    const std::array<uint8_t, 32> zeros{};
    labels.resize(16 * count);
    uint64_t index = 0;
    uint64_t computed = 0;
    uint64_t rate = 0;
    const int status = compute(provider, zeros.data(), 0, count - 1, 128, zeros.data(),
                               SPACEMESH_API_COMPUTE_LEAFS, labels.data(), n, 1, 1, zeros.data(),
                               &index, &computed, &rate);
    if (status != 0) Fail(KILN_ERROR_DEVICE, "scryptPositions returned {}", status);
  };
  // The first call compiles and allocates.
  uint64_t count = 32;
  work(count);

  // Speed means nothing if the labels are another function's.
  std::array<uint8_t, 16> expected{};
  auto request = Sized<kiln_post_request>();
  request.n = n;
  request.labels = expected.data();
  request.labels_size = expected.size();
  request.label_bits = 128;
  Check(kiln_post_range(Context::OnHost().get(), &request, 0, 0, nullptr));
  if (!std::ranges::equal(expected, std::span(labels).first(16))) {
    Fail(KILN_ERROR_DEVICE, "its label 0 at N={} is wrong", n);
  }
  return TimeCalls(work, seconds, count);
}

}  // namespace

std::vector<Contender> PeerContenders(const std::string& library, uint64_t n, unsigned cores) {
  std::vector<Contender> contenders;
  std::istringstream lines(AskChild({library}));
  int id = 0;
  int api = 0;
  for (std::string model; lines >> id >> api && std::getline(lines, model);) {
    const unsigned processes = api == COMPUTE_API_CLASS_CPU ? cores : 1;
    const auto run = [=](double seconds) {
      const std::vector<std::string> words{library, std::to_string(id), std::to_string(n),
                                           std::to_string(seconds)};
      std::vector<std::future<std::string>> answers(processes);
      for (auto& answer : answers) answer = std::async(std::launch::async, AskChild, words);
      double rate = 0;
      for (auto& answer : answers) rate += std::stod(answer.get());
      return rate;
    };
    const std::string file = ToText(ToPath(library).filename());
    contenders.push_back({"peer", fmt::format("{}: {}", file, Trim(model)),
                          fmt::format("{} process{}", processes, processes == 1 ? "" : "es"), n, -1,
                          run});
  }
  return contenders;
}

void RunPeer(const Path& answer, const std::vector<std::string>& arguments) {
  const Path path = ToPath(arguments.at(0));
  // The system would not look in the current directory for a bare name.
  const SharedLibrary library(ToText(exists(path) ? absolute(path) : path));
  if (!library.loaded()) Fail(KILN_ERROR_INVALID_ARGUMENT, "{}", library.error());
  const auto compute =
      reinterpret_cast<decltype(&scryptPositions)>(library.Symbol("scryptPositions"));
  if (compute == nullptr) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "{} lacks scryptPositions", QuotePath(path));
  }
  const auto number = [&](size_t i) { return static_cast<uint32_t>(std::stoul(arguments.at(i))); };
  ReplaceSmallFile(answer, arguments.size() == 1
                               ? ListProviders(library)
                               : std::to_string(TimeProvider(compute, number(1), number(2),
                                                             std::stod(arguments.at(3)))));
}

}  // namespace kiln::impl::tools
