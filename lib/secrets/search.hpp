// The library's way in. docs/internals/scanning.md describes the stages.
#pragma once

#include <future>

#include "secrets/sift.hpp"
#include "secrets/workers.hpp"

namespace kiln::impl::secrets {

// Takes texts, and gives their findings in the same order. While the caller reads the next batch,
// the device sifts the last one, and the workers locate matches in those before.
class Search {
 public:
  // The functions are called on the thread that calls Add and Finish, and may throw.
  struct Options {
    bool obeys_marker = true;  // Policy explains these two.
    bool drops_generic = true;
    uint32_t most_rounds = 5;
    // Returns the context for so many more bytes.
    std::function<Context(uint64_t bytes)> context_for;
    std::function<void(Finding)> found;
    std::function<void()> tick = [] {};  // It is called several times a second.
  };

  Search(Detector& detector, Options options);

  void Add(Origin origin, std::string_view text);
  void Add(const Origin& origin, const Text& text);
  // Delivers all findings so far. More texts may follow.
  void Finish();

  [[nodiscard]] const Config& config() const { return detector_.config(); }
  Tally& tally() { return tally_; }
  void Tick() const { options_.tick(); }

 private:
  Sifter SifterFor(uint64_t bytes);
  void StartSifting(std::launch how);
  void AwaitSifting();
  void Locate(Sifted sifted);

  Detector& detector_;
  Options options_;
  Tally tally_;
  Batch batch_;
  std::future<Sifted> sifting_;
  Workers workers_;
};

}  // namespace kiln::impl::secrets
