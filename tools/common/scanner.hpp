#pragma once

#include <future>

#include "common/batcher.hpp"
#include "common/tool.hpp"

namespace kiln::impl::tools {

// Scans batches on the providers that the user named.
class Scanner {
 public:
  // Starts to open the provider, which takes about as long as loading the rules does.
  explicit Scanner(const std::string& providers);

  // Call this once, before any scan.
  void SetRules(const scan::Rules& rules);

  // A region is an index into the batch's origins. A text in pieces has its matches with the last.
  std::vector<scan::Match> Scan(const Batch& batch);

  [[nodiscard]] const Context& context() const { return context_.get(); }
  [[nodiscard]] const scan::Session& session() const { return *session_; }
  // Whether the latest scan ran on the host. Beside a card, the default begins there too.
  [[nodiscard]] bool last_used_host() const {
    return session_->provider() + 1 == kiln_provider_count();
  }
  // The answer changes if a device fails and the work falls to the host.
  [[nodiscard]] bool is_on_host() const {
    return context().provider() + 1 == kiln_provider_count();
  }

 private:
  std::vector<scan::Match> ScanWholeTexts(const Batch& batch);
  std::vector<scan::Match> ScanPiece(const Batch& batch);

  std::shared_future<Context> context_;
  std::unique_ptr<scan::Session> session_;
  // A text in pieces has a stream for each of its readings.
  std::vector<scan::Stream> streams_;
};

}  // namespace kiln::impl::tools
