// A program that calls Kiln at awkward times. Its one argument names the story, and it prints a
// line for each round of work: the four families' results, or the error.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <thread>

#include "core/text.hpp"
#include "kiln/postdata.h"
#include "kiln/trace.h"
#include "support/c_api.hpp"

using namespace kiln;
using namespace kiln::impl;
using namespace kiln::test;

namespace {

std::string FirstLabel(kiln_context* context) {
  auto request = Sized<kiln_post_request>();
  request.n = 16;
  request.label_bits = 128;
  return Hex(std::span<const uint8_t>(ComputeLabels(context, request, 0, 999)).first(16));
}

uint32_t Matches(kiln_context* context) {
  const UniqueScanRules rules = CompileRules(std::array<std::string_view, 3>{"a+b", "x", "c$"});
  const UniqueScanSession session = MakeScanSession(context, rules.get());
  return ScanRegions(session.get(), rules.get(), "aabc", std::array<uint64_t, 1>{}).front();
}

double Norm(kiln_context* context) {
  const std::array<float, 2> values{3, 4};
  const UniqueBuffer buffer = MakeBuffer(context, sizeof values);
  WriteBuffer(buffer.get(), std::span(values));
  const kiln_optim_array array{buffer.get(), 0, values.size(), KILN_FLOAT32, 0};
  double norm = 0;
  Check(kiln_optim_norm(context, &array, 1, KILN_NORM_L2, &norm));
  return norm;
}

uint32_t FirstTraceWord(kiln_context* context) {
  const kiln_trace_base_alu_event event{.out = 7, .in1 = 3, .in2 = 4};
  std::vector<uint32_t> trace(size_t{3} * 32);
  auto request = Sized<kiln_trace_request>();
  request.chip = KILN_CHIP_BASE_ALU;
  request.trace = KILN_TRACE_MAIN;
  request.count = 1;
  request.records = &event;
  request.output = trace.data();
  request.output_words = trace.size();
  Check(kiln_trace_generate(context, &request, nullptr));
  return trace.front();
}

void Report(const char* name, const std::function<std::string()>& work) {
  try {
    std::printf("%s: %s\n", name, work().c_str());
  } catch (const Failure& failure) {
    std::printf("%s: %s\n", name, failure.what());
  }
  std::fflush(stdout);
}

void Work(const char* name, kiln_context* context) {
  Report(name, [&] {
    return fmt::format("{} {} {} {}", FirstLabel(context), Matches(context), Norm(context),
                       FirstTraceWord(context));
  });
}

UniqueContext NewHostContext() { return MakeContext(kiln_provider_count() - 1); }

// Plain pointers, so that they are still there whenever LastWords runs.
kiln_context* used = nullptr;
kiln_context* unused = nullptr;

void LastWords() {
  if (used != nullptr) Work("used", used);
  if (unused != nullptr) Work("unused", unused);
  Work("new", MakeContext().get());
  Report("mistake", [] {
    std::array<uint8_t, 32> id{};
    Check(kiln_postdata_parse_id(std::string(100, 'z').c_str(), id.data()));
    return "accepted";
  });
  kiln_context_destroy(used);
  kiln_context_destroy(unused);
}

void LiveAnOrdinaryLife() {
  used = MakeContext().release();
  unused = MakeContext().release();
  Work("main", used);
  kiln_context_create(UINT32_MAX, nullptr, nullptr);  // Leaves a message behind.
}

struct Mourner {
  ~Mourner() {
    if (speaks) LastWords();
  }
  bool speaks = false;
} mourner;

void InChild(const std::function<void()>& work) {
  if (fork() == 0) {
    alarm(100);
    work();
    _exit(0);
  }
  int status = 0;
  wait(&status);
  if (status != 0) std::printf("the child ended with status %d\n", status);
}

void ForkAfterWork() {
  UniqueContext device = MakeContext();
  const UniqueContext host = NewHostContext();
  Work("main", device.get());
  Work("main on the host", host.get());
  UniqueBuffer buffer = MakeBuffer(device.get(), 16);
  InChild([&] {
    Work("used", device.get());
    Work("new", MakeContext().get());
    Work("host", host.get());
    buffer.reset();
    device.reset();
  });
  Work("parent", device.get());
}

void ForkInMidCall() {
  const UniqueContext host = NewHostContext();
  const UniqueControl control = MakeControl();
  std::atomic<bool> has_begun = false;
  std::jthread busy([&] {
    auto request = Sized<kiln_post_request>();
    request.n = 16;
    request.label_bits = 128;
    request.search = KILN_POST_SEARCH_FIRST;  // No hash is below a difficulty of zero.
    request.control = control.get();
    request.user_data = &has_begun;
    request.progress = [](void* flag, auto... /*counts*/) {
      *static_cast<std::atomic<bool>*>(flag) = true;
    };
    auto result = Sized<kiln_post_result>();
    kiln_post_range(host.get(), &request, 0, UINT64_MAX - 1, &result);
  });
  while (!has_begun) std::this_thread::yield();
  InChild([&] {
    Work("used", host.get());
    Work("host", NewHostContext().get());
  });
  kiln_control_cancel(control.get());
}

// Prints how many warnings, written to the closed descriptors during a job, went into some file.
void CloseStandardStreams(const char* directory) {
  FILE* const output = fdopen(dup(STDOUT_FILENO), "w");
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(stream);
  const std::array<uint8_t, 32> id{1};
  auto options = Sized<kiln_postdata_options>();
  options.directory = directory;
  options.node_id = options.commitment_atx_id = id.data();
  options.units = 4;
  options.labels_per_unit = 64;
  options.max_file_size = 1024;
  options.scrypt_n = 16;
  int writable = 0;
  options.user_data = &writable;
  options.progress = [](void* count, const kiln_postdata_progress* /*progress*/) {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
      if (write(stream, "warning", 7) > 0) ++*static_cast<int*>(count);
    }
  };
  const kiln_status status = kiln_postdata_init(&options);
  std::fprintf(output, "status %d, %d warnings landed\n", status, writable);
  std::fclose(output);
}

void ReceiveSignalsAfterWork() {
  static std::atomic<int> received = 0;
  constexpr std::array kSignals{SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGFPE};
  for (const int signal : kSignals) std::signal(signal, [](int /*signal*/) { ++received; });
  Work("main", MakeContext().get());
  for (const int signal : kSignals) std::raise(signal);
  std::printf("%d signals\n", received.load());
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<void()>> stories{
      {"first-call-at-exit", [] { std::atexit(LastWords); }},
      {"atexit",
       [] {
         std::atexit(LastWords);
         LiveAnOrdinaryLife();
       }},
      {"destructor",
       [] {
         mourner.speaks = true;
         LiveAnOrdinaryLife();
       }},
      {"fork-first", [] { InChild([] { Work("new", MakeContext().get()); }); }},
      {"fork-after-counting",
       [] {
         kiln_provider_count();
         InChild([] {
           Work("new", MakeContext().get());
           Work("host", NewHostContext().get());
         });
       }},
      {"fork-after-work", ForkAfterWork},
      {"fork-in-mid-call", ForkInMidCall},
      {"signals", ReceiveSignalsAfterWork},
      {"closed-streams", [&] { CloseStandardStreams(argv[2]); }},
  };
  const auto story = stories.find(argc > 1 ? argv[1] : "");
  if (story == stories.end()) return 2;
  try {
    story->second();
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}
