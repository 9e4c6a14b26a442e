#pragma once

#include "kiln_secrets/report/report.hpp"
#include "secrets/filter/redact.hpp"
#include "secrets/filter/secret_hash.hpp"

namespace kiln::impl::tools {

// Holds a run's findings until all of its secrets are known, since any path, message or name may
// repeat any of them. Many findings wait in a temporary file.
class Redactor {
 public:
  // `hashes` says whether the entries are to have what a baseline needs.
  explicit Redactor(bool hashes)
      : salt_(hashes ? std::optional(secrets::Salt::Random()) : std::nullopt) {}

  void Hold(const Entry& entry);
  // Notes a secret that is not reported itself.
  void Conceal(std::string_view secret);

  // Gives the entries in order, and redacts the coverage's texts too.
  void Release(const std::function<void(Entry&)>& take, Coverage& coverage) &&;

 private:
  struct Held {
    secrets::Facts facts;
    uint64_t origin;  // An index into `origins_`.
  };

  secrets::Mask& MaskOf(const std::string& text);
  void HideSecrets();
  std::shared_ptr<const secrets::Origin> Redacted(const secrets::Origin& origin);
  void AddHashes(std::span<Entry> entries);

  std::optional<secrets::Salt> salt_;
  secrets::Spool entries_;
  secrets::Spool secrets_;
  std::vector<std::shared_ptr<const secrets::Origin>> origins_;
  std::map<std::string, secrets::Mask> masks_;  // One for each distinct text that will be shown.
  std::map<std::string, std::string> slow_hashes_;
};

}  // namespace kiln::impl::tools
