// Errors, providers and contexts.
#include <cstdlib>
#include <future>

#include "native.hpp"

namespace kiln::python {
namespace {

void RaiseFailure(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Failure& failure) {
    const nb::object type =
        nb::module_::import_("kiln_compute.errors").attr("for_status")(failure.status());
    PyErr_SetObject(type.ptr(), ToStr(failure.what()).ptr());
  }
}

std::vector<nb::dict> ListProviders() {
  std::vector<kiln_provider_info> providers;
  {
    const nb::gil_scoped_release released;
    providers = Providers();
  }
  std::vector<nb::dict> list;
  for (const kiln_provider_info& provider : providers) {
    nb::dict fields;
    fields["id"] = provider.id;
    fields["name"] = ToStr(provider.name);
    fields["api"] = std::array{"host", "opencl", "cuda"}.at(provider.api);
    fields["type"] = std::array{"cpu", "gpu", "other"}.at(provider.type);
    fields["is_default"] = provider.is_default != 0;
    fields["platform"] = ToStr(provider.platform);
    fields["driver"] = ToStr(provider.driver);
    fields["compute_units"] = provider.compute_units;
    fields["memory_bytes"] = provider.memory_bytes;
    fields["has_exact_floats"] = provider.has_exact_floats != 0;
    list.push_back(fields);
  }
  return list;
}

Device WithWarnings(Device::Reach reach, ContextOptions options,
                    const std::function<Context(ContextOptions)>& open) {
  auto warnings = std::make_shared<Mailbox<std::string>>();
  // With KILN_LOG, the library writes to standard error itself.
  const char* const level = std::getenv("KILN_LOG");
  if (level == nullptr || *level == '\0') {
    options.log = [warnings](int32_t severity, std::string_view message) {
      if (severity <= KILN_LOG_WARNING) warnings->Put(std::string(message));
    };
  }
  return {.context = open(std::move(options)), .reach = reach, .warnings = warnings};
}

// `parallel` is the function GOMP_parallel, which every OpenMP runtime for Linux has.
void RunOnOpenMp(void* parallel, void (*work)(void*), void* data) {
  using Parallel = void(void (*)(void*), void*, unsigned threads, unsigned flags);
  reinterpret_cast<Parallel*>(parallel)(work, data, 0, 0);
}

Device OpenProvider(uint32_t provider, uint64_t memory_limit) {
  return WithWarnings(
      Device::Reach::kThroughDriver, {.memory_limit = memory_limit},
      [&](ContextOptions options) { return Context(provider, std::move(options)); });
}

Device OpenNamed(const std::string& names, uint64_t memory_limit) {
  return WithWarnings(Device::Reach::kThroughDriver, {.memory_limit = memory_limit},
                      [&](ContextOptions options) { return Context(names, std::move(options)); });
}

// `count` is the number of threads, the caller's among them.
void RunOnNewThreads(void* count, void (*work)(void*), void* data) {
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::bit_cast<uintptr_t>(count)) {
    others.push_back(std::async(std::launch::async, work, data));
  }
  work(data);
}

Device OpenHostWith(uint64_t memory_limit, kiln_threads_callback run, uintptr_t user_data) {
  return WithWarnings(
      Device::Reach::kHost, {.memory_limit = memory_limit}, [&](ContextOptions options) {
        return Context::OnHost(std::move(options), run, std::bit_cast<void*>(user_data));
      });
}

Device OpenHost(uint64_t memory_limit) { return OpenHostWith(memory_limit, nullptr, 0); }
Device OpenOnOpenMp(uintptr_t parallel) { return OpenHostWith(0, RunOnOpenMp, parallel); }
Device OpenOnThreads(uintptr_t count) { return OpenHostWith(0, RunOnNewThreads, count); }

Device OpenStream(uintptr_t stream) {
  return WithWarnings(Device::Reach::kCuda, {}, [&](ContextOptions options) {
    return Context::OnStream(std::bit_cast<CUstream_st*>(stream), std::move(options));
  });
}

std::vector<nb::str> TakeWarnings(const Device& device) {
  std::vector<nb::str> list;
  for (const std::string& warning : device.warnings->TakeAll()) list.push_back(ToStr(warning));
  return list;
}

// The array's owner keeps the memory.
nb::ndarray<nb::numpy, uint8_t> NewPinned(const Device& device, uint64_t size) {
  std::unique_ptr<Pinned<uint8_t>> pinned;
  {
    const nb::gil_scoped_release released;
    pinned = std::make_unique<Pinned<uint8_t>>(device.context, size);
  }
  const nb::capsule owner(pinned.get(), [](void* owned) noexcept {
    const nb::gil_scoped_release released;  // This waits for any call on the context.
    delete static_cast<Pinned<uint8_t>*>(owned);
  });
  return {pinned.release()->data(), {size}, owner};
}

void DefineAll(nb::module_& module) {
  // Contexts are kept until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(RaiseFailure);
  module.def("version", kiln_version);
  module.def("providers", ListProviders);
  nb::class_<Device>(module, "Device")
      .def_static("on_provider", OpenProvider, WithoutGil())
      .def_static("by_name", OpenNamed, WithoutGil())
      .def_static("on_host", OpenHost, WithoutGil())
      .def_static("on_openmp", OpenOnOpenMp, WithoutGil())
      .def_static("on_threads", OpenOnThreads, WithoutGil())
      .def_static("on_stream", OpenStream, WithoutGil())
      .def(
          "finish", [](const Device& device) { device.context.Finish(); }, WithoutGil())
      .def(
          "self_test", [](const Device& device) { device.context.SelfTest(); }, WithoutGil())
      .def("provider", [](const Device& device) { return device.context.provider(); })
      .def("pinned", NewPinned)
      .def("take_warnings", TakeWarnings);
  DefineOptim(module);
  DefinePost(module);
  DefineScan(module);
  DefineSecrets(module);
  DefineTrace(module);
  DefineCommit(module);
}

}  // namespace
}  // namespace kiln::python

NB_MODULE(_native, module) { kiln::python::DefineAll(module); }
