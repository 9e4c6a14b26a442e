// Proof-of-space labels: the classes for post.h.
//
//   kiln::post::Generator generator(context, {.id = commitment, .n = 8192});
//   std::vector<uint8_t> labels = generator.Labels(0, 999);
#pragma once

#include <algorithm>
#include <array>

#include "kiln/context.hpp"
#include "kiln/post.h"

namespace kiln::post {

using Bytes32 = std::array<uint8_t, 32>;

struct Settings {
  Bytes32 id{};
  Bytes32 salt{};
  uint64_t n = 8192;
  uint32_t label_bits = 128;
  bool twice = false;  // Computes every label again in another lane.
  Control control{};
  // If this callback throws, the control is cancelled, and the call rethrows the exception.
  std::function<void(uint64_t done, uint64_t total)> progress{};
};

struct Solution {
  uint64_t position;
  Bytes32 hash;
};

enum class Wanted : uint32_t {
  kFirst = KILN_POST_SEARCH_FIRST,
  kSmallest = KILN_POST_SEARCH_SMALLEST
};

// Ranges include both ends.
class Generator {
 public:
  explicit Generator(Context context, Settings settings = {})
      : context_(std::move(context)), settings_(std::move(settings)) {}

  [[nodiscard]] std::vector<uint8_t> Labels(uint64_t first, uint64_t last) const {
    std::vector<uint8_t> labels = Room(first <= last ? last - first + 1 : 0);
    WriteLabels(first, last, labels);
    return labels;
  }

  void WriteLabels(uint64_t first, uint64_t last, std::span<uint8_t> labels) const {
    Run(labels, [&](const kiln_post_request& request) {
      return kiln_post_range(context_.get(), &request, first, last, nullptr);
    });
  }

  [[nodiscard]] std::vector<uint8_t> LabelsAt(std::span<const uint64_t> positions) const {
    if (positions.empty()) return {};
    std::vector<uint8_t> labels = Room(positions.size());
    Run(labels, [&](const kiln_post_request& request) {
      return kiln_post_list(context_.get(), &request, positions.data(), positions.size(), nullptr);
    });
    return labels;
  }

  // Looks for a position whose hash is below the difficulty.
  [[nodiscard]] std::optional<Solution> Search(uint64_t first, uint64_t last,
                                               const Bytes32& difficulty,
                                               Wanted wanted = Wanted::kFirst) const {
    auto result = Sized<kiln_post_result>();
    Run({}, [&](kiln_post_request request) {
      request.search = static_cast<uint32_t>(wanted);
      std::ranges::copy(difficulty, request.difficulty);
      return kiln_post_range(context_.get(), &request, first, last, &result);
    });
    if (result.found == 0) return std::nullopt;
    return Solution{.position = result.position, .hash = std::to_array(result.hash)};
  }

  // Builds, allocates and checks now, instead of in the first call.
  kiln_post_plan Prepare() const {
    auto plan = Sized<kiln_post_plan>();
    Check(kiln_post_prepare(context_.get(), settings_.n, &plan));
    return plan;
  }

  // Times the candidate plans, then uses and caches the best.
  kiln_post_plan Tune() const {
    auto plan = Sized<kiln_post_plan>();
    Check(kiln_post_tune(context_.get(), settings_.n, settings_.control.get(), &plan));
    return plan;
  }

 private:
  // An impossible count or width gets one byte, so that the library can say what is wrong.
  [[nodiscard]] std::vector<uint8_t> Room(uint64_t count) const {
    const bool plausible = count - 1 < (uint64_t{1} << 48) && settings_.label_bits - 1 < 256;
    return std::vector<uint8_t>(plausible ? ((count * settings_.label_bits) + 7) / 8 : 1);
  }

  template <typename Call>
  void Run(std::span<uint8_t> labels, const Call& call) const {
    struct Listener {
      const Settings& settings;
      detail::Relay relay;
    } listener{settings_, detail::Relay(settings_.control.get())};
    auto request = Sized<kiln_post_request>();
    std::ranges::copy(settings_.id, request.id);
    std::ranges::copy(settings_.salt, request.salt);
    request.n = settings_.n;
    request.labels = labels.data();
    request.labels_size = labels.size();
    request.label_bits = settings_.label_bits;
    request.check = settings_.twice ? KILN_POST_CHECK_TWICE : KILN_POST_CHECK_SAMPLED;
    request.control = settings_.control.get();
    request.user_data = &listener;
    request.progress = [](void* data, uint64_t done, uint64_t total) {
      auto& to = *static_cast<Listener*>(data);
      to.relay.Call(to.settings.progress, done, total);
    };
    listener.relay.Check(call(request));
  }

  Context context_;
  Settings settings_;
};

}  // namespace kiln::post
