#include "kiln-libpost/libpost.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdio>
#include <optional>
#include <string_view>

#include "compat/gpu_numbers.hpp"
#include "core/error.hpp"
#include "core/os/system.hpp"
#include "core/text.hpp"
#include "kiln/context.hpp"
#include "kiln/post.h"
#include "kiln/postdata.h"

using kiln::Check;
using kiln::Sized;
using kiln::impl::Environment;
using kiln::impl::Fail;
using kiln::impl::Utf8Length;
using kiln::impl::compat::GpuNumbers;

struct Initializer {
  kiln::Context device;
  kiln_post_request request;
};

namespace {

using RecordCallback = void (*)(const ExternCRecord*);

std::atomic<bool> has_set_logging = false;
std::atomic<Level> wanted_level = 0;
std::atomic<RecordCallback> record_callback = nullptr;

// Kiln's levels have libpost's numbers.
void SendRecord(int32_t level, std::string_view message) {
  const RecordCallback callback = record_callback;
  if (callback == nullptr || static_cast<Level>(level) > wanted_level) return;
  const auto view = [](std::string_view text) { return StringView{text.data(), text.size()}; };
  const ExternCRecord record{static_cast<Level>(level), view(message), view("kiln"), view(""), -1};
  callback(&record);
}

[[gnu::constructor]] void OnLoad() { kiln::impl::StayLoaded(); }

// The ABI has codes alone, so the reason goes to the log.
void Explain(const std::string& reason) {
  SendRecord(KILN_LOG_ERROR, reason);
  if (!Environment("KILN_LOG").empty()) std::fprintf(stderr, "kiln: error: %s\n", reason.c_str());
}

template <typename Result>
Result OrElse(Result failed, const auto& body) noexcept {
  try {
    return body();
  } catch (const std::exception& error) {
    Explain(error.what());
    return failed;
  }
}

// Returns whether `check` passes. If it throws, the reason goes to the log.
bool Passes(const auto& check) noexcept {
  return OrElse(false, [&] {
    check();
    return true;
  });
}

void RequireGiven(const void* pointer, const char* name) {
  if (pointer == nullptr) Fail(KILN_ERROR_INVALID_ARGUMENT, "{} is null", name);
}

Provider Listing(const std::string& name, uint32_t id, DeviceClass kind) {
  Provider provider{{}, id, kind};
  name.copy(provider.name, sizeof provider.name - 1);
  return provider;
}

kiln::Context OpenDevice(uint32_t number) {
  kiln::ContextOptions options;
  if (Environment("KILN_LOG").empty()) options.log = SendRecord;
  if (number == CPU_PROVIDER_ID) return kiln::Context("cpu", options);
  return kiln::Context(GpuNumbers(Explain).ProviderOf(number), options);
}

void RequireValidN(uintptr_t n) {
  if (n >= 2 && n <= KILN_POST_MAX_N && std::has_single_bit(n)) return;
  Fail(KILN_ERROR_INVALID_ARGUMENT, "N is {}; it must be a power of two from 2 to {}", n,
       KILN_POST_MAX_N);
}

bool IsUtf8(std::string_view text) {
  while (!text.empty() && Utf8Length(text) != 0) text.remove_prefix(Utf8Length(text));
  return text.empty();
}

// libpost goes through the files in order, and ends at the first bad one.
struct FirstBadFile {
  void Add(const kiln_postdata_finding& finding) {
    const std::string text =
        fmt::format("{}: offset {}: {}", finding.name, finding.offset, finding.message);
    // libpost reads nothing beyond the labels that belong to the data.
    if (finding.kind == KILN_POSTDATA_LONG_FILE || finding.kind == KILN_POSTDATA_EXTRA_FILE) {
      SendRecord(KILN_LOG_WARNING, text);
      return;
    }
    Explain(text);
    const bool is_wrong = finding.kind == KILN_POSTDATA_WRONG_LABEL;
    if (!result || finding.file < result->invalid.file) {
      result = {is_wrong ? VerifyPosResult_Invalid : VerifyPosResult_Failed,
                {static_cast<uintptr_t>(finding.file), finding.offset}};
    }
    // All lengths have been checked by now, and labels come in order, so no earlier file can fail.
    if (is_wrong) control.Cancel();
  }

  kiln::Control control;
  std::optional<VerifyPosResult> result;
  bool has_started = false;
};

VerifyPosResult VerifyOnCpu(kiln_postdata_options options, double percent) {
  FirstBadFile first;
  options.flags = KILN_POSTDATA_LABELS_ONLY;
  options.control = first.control.get();
  options.context_count = 1;
  options.user_data = &first;
  options.starting = [](void* to, const kiln_postdata_outline* /*outline*/) {
    static_cast<FirstBadFile*>(to)->has_started = true;
  };
  auto sampling = Sized<kiln_postdata_sampling>();
  // Kiln always checks a label or two of each file.
  sampling.percent = std::clamp(percent, 1e-12, 100.0);
  sampling.seed = kiln::impl::RandomSeed();
  sampling.user_data = &first;
  sampling.finding = [](void* to, const kiln_postdata_finding* finding) {
    static_cast<FirstBadFile*>(to)->Add(*finding);
  };
  const kiln::Context cpu = OpenDevice(CPU_PROVIDER_ID);
  kiln_context* const context = cpu.get();
  options.contexts = &context;
  options.notice = [](void* /*user_data*/, const char* message) {
    SendRecord(KILN_LOG_WARNING, message);
  };
  const kiln_status status = kiln_postdata_verify(&options, &sampling, nullptr);
  if (first.result) return *first.result;
  // Damaged metadata has this status too, but then nothing starts.
  if (status == KILN_OK || (status == KILN_ERROR_DAMAGED && first.has_started)) {
    return {VerifyPosResult_Ok, {}};
  }
  Explain(kiln_last_error());
  return {VerifyPosResult_Failed, {}};
}

}  // namespace

uintptr_t get_providers_count() {
  return OrElse<uintptr_t>(1, [] { return GpuNumbers(Explain).usable().size() + 1; });
}

InitializeResult get_providers(Provider* out, uintptr_t out_len) {
  if (!Passes([&] { RequireGiven(out, "out"); })) return InitializeResult_InvalidArgument;
  return OrElse(InitializeResult_FailedToGetProviders, [&] {
    std::vector<Provider> listed;
    const GpuNumbers gpus(Explain);
    for (const auto& [number, gpu] : gpus.usable()) {
      const char* const platform = gpu.api == KILN_API_CUDA ? "CUDA" : gpu.platform;
      listed.push_back(
          Listing(fmt::format("[GPU] {}/{}", platform, gpu.name), number, DeviceClass_GPU));
    }
    listed.push_back(Listing("[CPU] scrypt-jane", CPU_PROVIDER_ID, DeviceClass_CPU));
    std::copy_n(listed.begin(), std::min<size_t>(listed.size(), out_len), out);
    return InitializeResult_Ok;
  });
}

Initializer* new_initializer(uint32_t provider_id, uintptr_t n, const uint8_t* commitment,
                             const uint8_t* vrf_difficulty) {
  return OrElse<Initializer*>(nullptr, [&] {
    RequireGiven(commitment, "commitment");
    RequireValidN(n);
    auto request = Sized<kiln_post_request>();
    std::copy_n(commitment, sizeof request.id, request.id);
    request.n = n;
    request.label_bits = 8 * KILN_POSTDATA_LABEL_BYTES;
    request.labels_size = UINT64_MAX;  // This ABI has no size to check.
    if (vrf_difficulty != nullptr) {
      request.search = KILN_POST_SEARCH_SMALLEST;
      std::copy_n(vrf_difficulty, sizeof request.difficulty, request.difficulty);
    }
    std::unique_ptr<Initializer> made(new Initializer{OpenDevice(provider_id), request});
    // The CPU waits until it is needed: postcli opens it beside a GPU, for single labels.
    if (provider_id != CPU_PROVIDER_ID) Check(kiln_post_prepare(made->device.get(), n, nullptr));
    return made.release();
  });
}

void free_initializer(Initializer* initializer) { delete initializer; }

InitializeResult initialize(Initializer* initializer, uint64_t start, uint64_t end,
                            uint8_t* out_buffer, uint64_t* out_nonce) {
  const auto check_range = [&] {
    if (end != UINT64_MAX && start <= end + 1) return;
    Fail(KILN_ERROR_INVALID_ARGUMENT, "the labels {} to {} are no range", start, end);
  };
  if (!Passes(check_range)) return InitializeResult_InvalidLabelsRange;
  const bool is_empty = start == end + 1;
  const auto check_pointers = [&] {
    RequireGiven(initializer, "initializer");
    if (!is_empty) RequireGiven(out_buffer, "out_buffer");
  };
  if (!Passes(check_pointers)) return InitializeResult_InvalidArgument;
  return OrElse(InitializeResult_Error, [&] {
    kiln_post_request request = initializer->request;
    request.labels = out_buffer;
    auto result = Sized<kiln_post_result>();
    if (!is_empty) Check(kiln_post_range(initializer->device.get(), &request, start, end, &result));
    if (out_nonce == nullptr) return InitializeResult_Ok;
    if (result.found == 0) return InitializeResult_OkNonceNotFound;
    *out_nonce = result.position;
    return InitializeResult_Ok;
  });
}

VerifyPosResult verify_pos(const char* datadir, const uint32_t* from_file, const uint32_t* to_file,
                           double fraction, ScryptParams scrypt) {
  auto options = Sized<kiln_postdata_options>();
  options.directory = datadir;
  options.scrypt_n = scrypt.n;
  options.first_file = from_file != nullptr ? *from_file : 0;
  const auto check_arguments = [&] {
    RequireGiven(datadir, "datadir");
    if (!IsUtf8(datadir)) Fail(KILN_ERROR_INVALID_ARGUMENT, "datadir is not UTF-8");
    RequireValidN(scrypt.n);
    if (scrypt.r != 1 || scrypt.p != 1) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "r and p are {} and {}; both must be 1", scrypt.r,
           scrypt.p);
    }
    if (to_file != nullptr && *to_file < options.first_file) {
      Fail(KILN_ERROR_INVALID_ARGUMENT, "the last file is {}; it must not be below the first, {}",
           *to_file, options.first_file);
    }
  };
  if (!Passes(check_arguments)) return {VerifyPosResult_InvalidArgument, {}};
  if (to_file != nullptr) options.file_count = *to_file - options.first_file + 1;
  return OrElse(VerifyPosResult{VerifyPosResult_Failed, {}},
                [&] { return VerifyOnCpu(options, fraction); });
}

int32_t set_logging_callback(Level level, RecordCallback callback) {
  if (has_set_logging.exchange(true)) return 1;
  wanted_level = level;
  record_callback = callback;
  const auto original = reinterpret_cast<decltype(&set_logging_callback)>(
      kiln::impl::HiddenSymbol("set_logging_callback"));
  return original != nullptr ? original(level, callback) : 0;
}
