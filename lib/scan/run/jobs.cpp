#include "scan/run/jobs.hpp"

#include <utility>

#include "core/sizes.hpp"

namespace kiln::impl::scan {
namespace {

void Unite(Jobs::Set& to, std::span<const uint64_t> more) {
  to.resize(more.size());
  for (size_t w = 0; w < more.size(); ++w) to[w] |= more[w];
}

}  // namespace

Job WholeRegion(uint32_t rule, std::span<const uint32_t> bounds, uint32_t region, Edges edges) {
  const auto begin = static_cast<int32_t>(bounds[region]);
  const auto end = static_cast<int32_t>(bounds[region + 1]);
  return {.rule = rule,
          .region = region,
          .at = edges.start ? begin - 1 : begin,
          .handover = 0,
          .stop = edges.end ? end + 1 : end,
          .begin = begin,
          .end = end,
          .is_probe = 0,
          .sets = 0,
          .status = kRunning};
}

void Jobs::AddSegments(Job job) {
  // A large set gets longer segments, so that one region's jobs take only a few rounds.
  const int32_t length = std::max(kernels_.segment_bytes(),
                                  static_cast<int32_t>(2048 * tables_.headers[job.rule].words));
  for (; job.at < EndOf(job); job.at = job.handover) {
    job.handover = job.at + length;
    job.stop = std::min(job.handover + length, EndOf(job));
    Queue(job, {});
    RunIfFull();
  }
}

void Jobs::AddContinuation(Job job, std::span<const uint64_t> old) {
  job.handover = job.at - 1;
  if (!IsEmpty(old)) Queue(job, old);
  RunIfFull();
}

std::map<uint32_t, Jobs::Set> Jobs::Finish() {
  Run();
  return std::exchange(unsettled_, {});
}

void Jobs::Queue(Job job, std::span<const uint64_t> old) {
  const size_t words = tables_.headers[job.rule].words;
  if (words == 0 || IsFound(job)) return;
  job.sets = static_cast<uint32_t>(sets_.size());
  job.status = kRunning;
  jobs_.push_back(job);
  sets_.insert(sets_.end(), old.begin(), old.end());
  // Each job gets whole cache lines, so that two cores do not write to the same line.
  sets_.resize(job.sets + RoundUp(3 * words, 16));
}

void Jobs::RunIfFull() {
  constexpr size_t kMaxWords = 1 << 20;
  if (sets_.size() >= kMaxWords) Run();
}

// A job goes one segment past its own. What outlives that is carried on by a single job for each
// rule and region, which takes the others along as it reaches them. So the work is linear.
void Jobs::Run() {
  while (!jobs_.empty()) {
    kernels_.Simulate(rules_, jobs_, sets_);
    for (const Job& job : jobs_) Apply(job);
    jobs_.clear();
    sets_.clear();
    std::erase_if(survivors_, [&](const auto& entry) {
      const auto& [job, sets] = entry.second;
      return sets.empty() || IsFound(job);
    });
    for (auto& entry : survivors_) {
      auto& [job, sets] = entry.second;
      const auto first = sets.extract(sets.begin());
      job.at = first.key();
      job.handover = job.at - 1;
      job.stop = sets.empty() ? EndOf(job) : sets.begin()->first;
      Queue(job, first.mapped());
    }
  }
}

void Jobs::Apply(const Job& job) {
  const size_t words = tables_.headers[job.rule].words;
  const auto old = std::span(sets_).subspan(job.sets, words);
  const auto fresh = std::span(sets_).subspan(job.sets + words, words);
  if (job.status == kMatched) {
    found_.insert({job.region, job.rule});
  } else if (job.is_probe != 0) {
    if (!IsEmpty(old)) Unite(unsettled_[job.rule], old);
  } else if (job.at == EndOf(job)) {
    if (live_ == nullptr) return;
    Unite((*live_)[job.rule], old);
    Unite((*live_)[job.rule], fresh);
  } else if (!IsEmpty(old)) {
    Survivors& survivors = survivors_[{job.region, job.rule}];
    survivors.job = job;
    Unite(survivors.sets[job.at], old);
  }
}

}  // namespace kiln::impl::scan
