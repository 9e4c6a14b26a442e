#pragma once

#include <deque>
#include <tuple>

#include "secrets/filter/secret_hash.hpp"
#include "secrets/finding.hpp"

namespace kiln::impl::secrets {

// The findings of an earlier JSON report, Kiln's or gitleaks', redacted or not.
class Baseline {
 public:
  Baseline() = default;
  // The folders are those that are being scanned.
  Baseline(const std::string& file, const std::vector<std::string>& folders);

  // Each entry hides one finding, so a further copy of a known secret is reported.
  bool Take(const Finding& finding);

  // Counts the entries that were redacted without a hash. They know a secret only by its place and
  // its entropy.
  [[nodiscard]] uint64_t vague_entries() const { return vague_entries_; }

 private:
  struct Entry {
    std::string secret;
    std::string match;
    uint64_t start_column = 0;
    uint64_t end_line = 0;
    uint64_t end_column = 0;
    float entropy = 0;
    std::string file{};  // Its path, if a secret has been redacted in that.
    bool is_taken = false;

    [[nodiscard]] bool IsAtPlaceOf(const Finding& finding) const;
  };

  // The commit, the rule, and a spelling of the path.
  using File = std::tuple<std::string, std::string, std::string>;
  struct InFile {
    std::set<Salt> salts;
    std::multimap<std::string, Entry*> by_secret;  // A key is a secret, or else its hash.
    std::multimap<uint64_t, Entry*> vague_by_line;
  };

  class Item;
  void Add(const Item& item, const std::vector<std::string>& folders);
  bool TakeFrom(InFile& known, const Finding& finding);
  std::string HashOf(const std::string& secret, const Salt& salt);

  std::deque<Entry> entries_;
  std::map<File, InFile> files_;
  std::map<std::pair<Salt, std::string>, std::string> slow_hashes_;
  uint64_t vague_entries_ = 0;
};

}  // namespace kiln::impl::secrets
