#pragma once

#include <future>

#include "native.hpp"

namespace kiln::python {

// A call on a thread of its own. Meanwhile Python's thread handles signals and runs the callbacks.
class LongCall {
 public:
  // progress(done, total) and notice(message) may be None.
  explicit LongCall(nb::object progress = nb::none(), nb::object notice = nb::none())
      : on_progress_(std::move(progress)), on_notice_(std::move(notice)) {}

  [[nodiscard]] kiln_control* control() const { return control_.get(); }

  post::Settings LabelSettings(const nb::bytes& id, const nb::bytes& salt, uint64_t n,
                               uint32_t bits) {
    return {.id = Bytes32Of(id),
            .salt = Bytes32Of(salt),
            .n = n,
            .label_bits = bits,
            .control = control_,
            .progress = [this](uint64_t done, uint64_t total) { progress_.Put({done, total}); }};
  }

  postdata::Options DirectoryOptions(const std::vector<Device>& devices) {
    postdata::Options options{.control = control_};
    for (const Device& device : devices) options.contexts.push_back(device.context);
    options.progress = [this](const kiln_postdata_progress& now) {
      if (now.phase != KILN_POSTDATA_SEARCHING) progress_.Put({now.labels_done, now.labels_total});
    };
    options.notice = [this](std::string_view message) { notices_.Put(std::string(message)); };
    return options;
  }

  // Ctrl-C, or an exception from a callback, cancels the work and is raised once that has stopped.
  void Run(const std::function<void()>& work) {
    std::future<void> result = std::async(std::launch::async, work);
    try {
      for (bool has_ended = false; !has_ended;) {
        has_ended = WaitBriefly(result);
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
        RunCallbacks();
      }
    } catch (...) {
      control_.Cancel();
      while (!WaitBriefly(result)) continue;
      throw;
    }
    result.get();
  }

  static post::Bytes32 Bytes32Of(const nb::bytes& bytes) {
    post::Bytes32 array{};
    if (bytes.size() != array.size())
      throw Failure(
          KILN_ERROR_INVALID_ARGUMENT,
          "an id, a salt or a difficulty has 32 bytes, not " + std::to_string(bytes.size()));
    std::copy_n(bytes.c_str(), array.size(), array.begin());
    return array;
  }

 private:
  static bool WaitBriefly(const std::future<void>& result) {
    const nb::gil_scoped_release released;
    return result.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
  }

  void RunCallbacks() {
    for (const std::string& message : notices_.TakeAll()) {
      if (!on_notice_.is_none()) on_notice_(ToStr(message));
    }
    const auto reports = progress_.TakeAll();
    if (!reports.empty() && !on_progress_.is_none())
      on_progress_(reports.back().first, reports.back().second);
  }

  nb::object on_progress_;
  nb::object on_notice_;
  Control control_;
  Mailbox<std::pair<uint64_t, uint64_t>> progress_;
  Mailbox<std::string> notices_;
};

}  // namespace kiln::python
