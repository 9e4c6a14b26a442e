// gpu-post's ABI has no handles, so this library, unlike Kiln, keeps its state in one global.
#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/clock.hpp"
#include "core/os/system.hpp"
#include "gpu-setup/api.h"
#include "kiln/context.hpp"
#include "kiln/post.h"

using namespace kiln;
using namespace kiln::impl;

namespace {

std::atomic<bool> logging = false;

void Log(int32_t level, std::string_view message) {
  if (!logging || level > KILN_LOG_INFO) return;
  std::fprintf(stderr, "gpu-setup: %.*s\n", static_cast<int>(message.size()), message.data());
}

bool EnvironmentHas(const char* variable, std::string_view word) {
  return Environment(variable).find(word) != std::string::npos;
}

struct Listed {
  PostComputeProvider listing;
  kiln::Context device;  // A call holds a copy, which a shutdown cannot take from it.
};

std::vector<Listed> ListDevices() {
  const auto disabled = [](const char* api) {
    return EnvironmentHas("SPACEMESH_PROVIDERS_DISABLED", api);
  };
  std::vector<Listed> devices;
  const auto add = [&](uint32_t id, const char* model, ComputeApiClass api, const char* variant) {
    ContextOptions options;
    if (variant != nullptr) options.variant = variant;
    if (std::getenv("KILN_LOG") == nullptr) options.log = Log;
    PostComputeProvider listing{static_cast<uint32_t>(devices.size() + 1), {}, api};
    std::snprintf(listing.model, sizeof listing.model, "%s", model);
    const bool may_use_any_driver = api == COMPUTE_API_CLASS_CPU && !disabled("opencl");
    const std::string name = may_use_any_driver ? "cpu" : std::to_string(id);
    devices.push_back({listing, kiln::Context(name, options)});
  };
  for (const kiln_provider_info& p : Providers()) {
    const bool opencl = p.api == KILN_API_OPENCL && !disabled("opencl") && !disabled("vulkan");
    const bool cuda = p.has_cuda != 0 && !disabled("cuda");
    const bool as_one = opencl && cuda && !EnvironmentHas("SPACEMESH_DUAL_ENABLED", "1");
    if (cuda && !as_one) add(p.id, p.name, COMPUTE_API_CLASS_CUDA, "cuda");
    if (opencl)
      add(p.id, p.name, COMPUTE_API_CLASS_OPENCL, as_one || p.has_cuda == 0 ? nullptr : "gpu");
    if (p.api == KILN_API_HOST) add(p.id, "CPU", COMPUTE_API_CLASS_CPU, nullptr);
  }
  return devices;
}

class Library {
 public:
  std::vector<Listed> devices() {
    const std::scoped_lock lock(devices_mutex_);
    if (devices_.empty()) devices_ = ListDevices();
    return devices_;
  }

  // Returns nothing for an unknown id.
  std::optional<kiln::Context> Find(uint32_t id) {
    const std::vector<Listed> all = devices();
    if (id < 1 || id > all.size()) return std::nullopt;
    return all[id - 1].device;
  }

  void Shutdown() {
    const std::scoped_lock lock(devices_mutex_);
    devices_.clear();
  }

  // Each call has its own control, so a stop can neither miss it nor leak into a later call.
  void Enter(kiln_control* call) {
    const std::scoped_lock lock(mutex_);
    calls_.insert(call);
    if (stopping_) kiln_control_cancel(call);
  }

  void Leave(kiln_control* call) {
    const std::scoped_lock lock(mutex_);
    calls_.erase(call);
    left_.notify_all();
  }

  int Stop(uint32_t timeout_ms) {
    std::unique_lock lock(mutex_);
    if (stopping_.exchange(true)) return SPACEMESH_API_ERROR_ALREADY;
    std::ranges::for_each(calls_, kiln_control_cancel);
    const bool ended =
        left_.wait_for(lock, std::chrono::milliseconds(timeout_ms), [&] { return calls_.empty(); });
    stopping_ = false;
    return ended ? SPACEMESH_API_ERROR_NONE : SPACEMESH_API_ERROR_TIMEOUT;
  }

  [[nodiscard]] bool stopping() const { return stopping_; }

 private:
  std::mutex devices_mutex_;
  std::vector<Listed> devices_;
  std::mutex mutex_;
  std::condition_variable left_;
  std::set<kiln_control*> calls_;
  std::atomic<bool> stopping_ = false;
};

// The library is never destroyed, because at exit the drivers may be gone already.
Library* library = nullptr;

void StartAfresh() { library = new (std::nothrow) Library; }

// A child of fork starts afresh too, since its parent's threads may have held the locks.
[[gnu::constructor]] void Start() {
  StayLoaded();
  StartAfresh();
  OnFork(nullptr, StartAfresh);
}

class RunningCall {
 public:
  RunningCall() { library->Enter(control()); }
  RunningCall(const RunningCall&) = delete;
  RunningCall& operator=(const RunningCall&) = delete;
  ~RunningCall() { library->Leave(control()); }

  [[nodiscard]] kiln_control* control() const { return control_.get(); }

 private:
  kiln::Control control_;
};

template <typename Result>
Result OrError(const auto& body) noexcept {
  try {
    return body();
  } catch (const std::exception& error) {
    Log(KILN_LOG_ERROR, error.what());
    return SPACEMESH_API_ERROR;
  }
}

kiln_post_request MakeRequest(const uint8_t* id, const uint8_t* salt, uint32_t n, uint8_t* out,
                              uint32_t label_bits) {
  auto request = Sized<kiln_post_request>();
  std::copy_n(id, sizeof request.id, request.id);
  std::copy_n(salt, sizeof request.salt, request.salt);
  request.n = n;
  request.labels = out;
  request.labels_size = UINT64_MAX;  // This ABI has no size to check.
  request.label_bits = label_bits;
  return request;
}

int Translate(kiln_status status, const kiln_post_result& result) {
  if (status == KILN_OK) {
    return result.found != 0 ? SPACEMESH_API_POW_SOLUTION_FOUND : SPACEMESH_API_ERROR_NONE;
  }
  if (status == KILN_ERROR_CANCELLED) {
    // A cancelled call does not wait for its device, which must not be busy when drivers unload.
    static std::once_flag registered;
    std::call_once(registered, [] { std::atexit(spacemesh_api_shutdown); });
    return SPACEMESH_API_ERROR_CANCELED;
  }
  Log(KILN_LOG_ERROR, kiln_last_error());
  return status == KILN_ERROR_INVALID_ARGUMENT ? SPACEMESH_API_ERROR_INVALID_PARAMETER
                                               : SPACEMESH_API_ERROR;
}

void Store(uint64_t* target, uint64_t value) {
  if (target != nullptr) *target = value;
}

}  // namespace

int scryptPositions(uint32_t provider_id, const uint8_t* id, uint64_t start, uint64_t end,
                    uint32_t label_bits, const uint8_t* salt, uint32_t options, uint8_t* out,
                    uint32_t N, uint32_t R, uint32_t P, const uint8_t* D, uint64_t* solution_index,
                    uint64_t* hashes_computed, uint64_t* hashes_per_second) {
  const bool leaves = (options & SPACEMESH_API_COMPUTE_LEAFS) != 0;
  const bool pow = (options & SPACEMESH_API_COMPUTE_POW) != 0;
  const Stopwatch stopwatch;
  auto result = Sized<kiln_post_result>();
  const int status = OrError<int>([&] {
    if (R != 1 || P != 1) return SPACEMESH_API_ERROR_INVALID_PARAMETER;
    if (!leaves && !pow) return SPACEMESH_API_ERROR_NO_COMPUTE_OPTIONS;
    const RunningCall call;
    const std::optional<kiln::Context> device = library->Find(provider_id);
    if (!device) return SPACEMESH_API_ERROR_INVALID_PROVIDER_ID;
    if ((leaves && out == nullptr) || (pow && D == nullptr) || id == nullptr || salt == nullptr ||
        label_bits < 1 || label_bits > 256) {
      return SPACEMESH_API_ERROR_INVALID_PARAMETER;
    }
    kiln_post_request request = MakeRequest(id, salt, N, leaves ? out : nullptr, label_bits);
    request.control = call.control();
    if ((options & SPACEMESH_API_THROTTLED_MODE) != 0)
      Check(kiln_control_throttle(call.control(), 50));
    if (pow) {
      request.search = KILN_POST_SEARCH_FIRST;
      std::copy_n(D, sizeof request.difficulty, request.difficulty);
    }
    return Translate(kiln_post_range(device->get(), &request, start, end, &result), result);
  });
  Store(solution_index, result.found != 0 ? result.position : UINT64_MAX);
  Store(hashes_computed, result.computed);
  Store(hashes_per_second,
        static_cast<uint64_t>(static_cast<double>(result.computed) / (stopwatch.seconds() + 1e-9)));
  return status;
}

int stop(uint32_t timeout_ms) {
  return OrError<int>([&] { return library->Stop(timeout_ms); });
}

int spacemesh_api_stop_inprogress() { return library->stopping() ? 1 : 0; }

int spacemesh_api_get_providers(PostComputeProvider* providers, int capacity) {
  return OrError<int>([&] {
    const std::vector<Listed> devices = library->devices();
    if (providers == nullptr) return static_cast<int>(devices.size());
    const int count = std::clamp(capacity, 0, static_cast<int>(devices.size()));
    std::transform(devices.begin(), devices.begin() + count, providers,
                   std::mem_fn(&Listed::listing));
    return count;
  });
}

void spacemesh_api_logging(int enable) { logging = enable != 0; }

void spacemesh_api_shutdown() { library->Shutdown(); }

int64_t unit_test_hash(uint32_t provider_id, uint8_t* key, uint8_t* hashes) {
  constexpr int64_t kCount = 128;
  if (key == nullptr) return SPACEMESH_API_ERROR;
  const int status =
      scryptPositions(provider_id, key, 0, kCount - 1, 256, key + 40, SPACEMESH_API_COMPUTE_LEAFS,
                      hashes, 512, 1, 1, nullptr, nullptr, nullptr, nullptr);
  return status == SPACEMESH_API_ERROR_NONE ? kCount : SPACEMESH_API_ERROR;
}

int64_t unit_test_bit_stream(uint32_t provider_id, uint8_t* hashes, uint64_t count, uint8_t* output,
                             uint32_t label_bits) {
  return OrError<int64_t>([&]() -> int64_t {
    if (!library->Find(provider_id)) return SPACEMESH_API_ERROR;
    Check(kiln_post_pack(hashes, count, label_bits, output, UINT64_MAX));
    return static_cast<int64_t>(((count * label_bits) + 7) / 8);
  });
}
