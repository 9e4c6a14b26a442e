#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "secrets/finding.hpp"
#include "secrets/tally.hpp"

namespace kiln::impl::secrets {

// Locates and filters matches on all cores. Results come back in order, on the calling thread, and
// only a bounded number of them wait at a time.
class Workers {
 public:
  struct Results {
    std::vector<Finding> findings;
    std::vector<Unread> errors;
  };

  // During a long wait, `deliver` is also called with no results.
  Workers(const Policy& policy, std::function<void(Results)> deliver);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  void Add(Document document);
  // Delivers what is ready, without waiting.
  void Poll();
  void Finish();

 private:
  struct Job;

  void StartJob();
  // Delivers one part of the oldest job's results.
  void DeliverOldest();

  Policy policy_;
  std::function<void(Results)> deliver_;
  size_t most_jobs_;
  std::vector<Document> waiting_;
  uint64_t waiting_bytes_ = 0;
  std::deque<std::unique_ptr<Job>> jobs_;
};

}  // namespace kiln::impl::secrets
