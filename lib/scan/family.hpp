// Which regexes occur in which regions.
#pragma once

#include "runtime/programs/family.hpp"
#include "scan/engine.hpp"

namespace kiln::impl::scan {

extern const Family kFamily;

// A set of rules, resident on a context's provider. Work that a device gets wrong is repeated.
class Session {
 public:
  Session(Context& context, std::shared_ptr<const Rules> rules, const Control& control);

  [[nodiscard]] std::vector<Mark> Scan(const MemoryView& haystack, const Query& query,
                                       const Control& control);
  // Returns a stream's state after these bytes, so that a failure leaves the old one.
  [[nodiscard]] StreamState Continue(StreamState state, std::string_view bytes, bool is_last);
  // Returns those of `rules` whose matches may get as far as a loop in the text.
  [[nodiscard]] std::vector<uint32_t> EnteringLoops(std::string_view text,
                                                    const std::vector<uint32_t>& rules);

  [[nodiscard]] Context& context() const { return *context_; }
  [[nodiscard]] const Rules& rules() const { return *rules_; }

 private:
  void Feed(StreamState& state, std::string_view piece, bool is_last);

  std::shared_ptr<Context> context_;
  std::shared_ptr<const Rules> rules_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace kiln::impl::scan
