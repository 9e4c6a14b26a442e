#include "runtime/devices/lineup.hpp"

#include "core/abi.hpp"
#include "runtime/devices/selection.hpp"
#include "runtime/faults/calls.hpp"

namespace kiln::impl {

// NVIDIA's driver reports a lost device as a shortage, and a driver's cache folder gives an I/O
// error.
bool AnotherProviderMayWork(const Failure& failure) {
  if (dynamic_cast<const FinalFailure*>(&failure) != nullptr) return false;
  const kiln_status status = failure.status();
  return status == KILN_ERROR_DEVICE || status == KILN_ERROR_BUILD ||
         status == KILN_ERROR_DRIVER_CRASH || status == KILN_ERROR_OUT_OF_MEMORY ||
         status == KILN_ERROR_IO;
}

void Lineup::Run(const std::function<void(Context&)>& work) {
  // A call that is too large for a device says nothing about the next call.
  bool was_shortage = false;
  for (size_t index = current_;; ++index) {
    try {
      work(*contexts_[index]);
      return;
    } catch (const Failure& failure) {
      if (!AnotherProviderMayWork(failure) || index + 1 == contexts_.size()) throw;
      first().log()(KILN_LOG_WARNING, "{}", DescribeTakeover(failure, *contexts_[index + 1]));
      was_shortage = was_shortage || failure.status() == KILN_ERROR_OUT_OF_MEMORY;
      size_t failed = index;
      if (!was_shortage) current_.compare_exchange_strong(failed, index + 1);
    }
  }
}

ptrdiff_t Lineup::first_reserve() const {
  return static_cast<ptrdiff_t>(std::max(chosen_, current_ + 1));
}

Lineup::Contexts Lineup::sharers() const {
  const auto begin = static_cast<ptrdiff_t>(current_.load());
  return {contexts_.begin() + begin, contexts_.begin() + first_reserve()};
}

Lineup::Contexts Lineup::reserves() const {
  return {contexts_.begin() + first_reserve(), contexts_.end()};
}

std::string DescribeTakeover(const Failure& failure, const Context& next) {
  return fmt::format("{}. Going on with {}", failure.what(), next.title());
}

Lineup& LineupOf(const kiln_context* handle) { return *Required(handle, "context").lineup; }

// A context opens its device only at first use, so reserves cost nothing.
kiln_context NewLineup(std::string_view names, const kiln_context_options& options) {
  const ProviderSelection selection = SelectProviders(names);
  Lineup::Contexts contexts;
  for (const auto& providers : {selection.chosen, selection.reserves}) {
    for (const Provider* provider : providers) {
      contexts.push_back(std::make_shared<Context>(*provider, options));
    }
  }
  return {std::make_shared<Lineup>(std::move(contexts), selection.chosen.size(), names.empty())};
}

}  // namespace kiln::impl
