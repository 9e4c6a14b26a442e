#include "secrets/workers.hpp"

#include <chrono>
#include <future>
#include <utility>

#include "core/error.hpp"
#include "core/os/system.hpp"
#include "core/parallel.hpp"
#include "secrets/filter/findings.hpp"

namespace kiln::impl::secrets {

// Some documents, which the pool works through one part at a time. A part ends when its findings
// fill a buffer, and the next one starts only when they have been delivered.
struct Workers::Job {
  Job(std::vector<Document> all, const Policy& rules) : documents(std::move(all)), policy(rules) {
    StartPart();
  }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() {
    if (part.valid()) part.wait();
  }

  void StartPart() {
    auto task = std::make_shared<std::packaged_task<Results()>>([this] { return NextPart(); });
    part = task->get_future();
    RunOnPool([task] { (*task)(); });
  }

  // Ask this only while no part is running.
  [[nodiscard]] bool is_done() const { return current == documents.size(); }

  Results NextPart() {
    constexpr size_t kPartBytes = 256 << 10;
    Results results;
    for (size_t bytes = 0; !is_done() && bytes < kPartBytes;) {
      if (std::optional<Finding> finding = NextFinding(results.errors)) {
        bytes += sizeof(Finding) + finding->match.size();
        results.findings.push_back(std::move(*finding));
      } else {
        findings.reset();
        ++current;
      }
    }
    return results;
  }

  std::optional<Finding> NextFinding(std::vector<Unread>& errors) {
    try {
      if (!findings) findings.emplace(documents[current], policy);
      return findings->Next();
    } catch (const Failure& failure) {
      errors.push_back({.origin = *documents[current].origin, .reason = failure.what()});
      return std::nullopt;
    }
  }

  std::vector<Document> documents;
  Policy policy;
  size_t current = 0;
  std::optional<Findings> findings;
  std::future<Results> part;
};

Workers::Workers(const Policy& policy, std::function<void(Results)> deliver)
    : policy_(policy),
      deliver_(std::move(deliver)),
      // With spare jobs, one slow job does not leave the other cores idle.
      most_jobs_(size_t{2} * ProcessorCount()) {}

Workers::~Workers() = default;

void Workers::Add(Document document) {
  // A smaller job would not be worth handing to another thread.
  constexpr uint64_t kJobBytes = 128 << 10;
  for (const Layer& layer : document.layers) waiting_bytes_ += sizeof(Layer) + layer.text.size();
  waiting_.push_back(std::move(document));
  if (waiting_bytes_ >= kJobBytes) StartJob();
}

void Workers::StartJob() {
  if (waiting_.empty()) return;
  while (jobs_.size() >= most_jobs_) DeliverOldest();
  jobs_.push_back(std::make_unique<Job>(std::exchange(waiting_, {}), policy_));
  waiting_bytes_ = 0;
}

void Workers::DeliverOldest() {
  Job& job = *jobs_.front();
  while (job.part.wait_for(std::chrono::milliseconds(250)) != std::future_status::ready)
    deliver_({});
  Results results = job.part.get();
  if (job.is_done()) {
    jobs_.pop_front();
  } else {
    job.StartPart();
  }
  deliver_(std::move(results));
}

void Workers::Poll() {
  StartJob();
  while (!jobs_.empty() &&
         jobs_.front()->part.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    DeliverOldest();
  }
}

void Workers::Finish() {
  StartJob();
  while (!jobs_.empty()) DeliverOldest();
}

}  // namespace kiln::impl::secrets
