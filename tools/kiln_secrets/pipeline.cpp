#include "kiln_secrets/pipeline.hpp"

#include <algorithm>

namespace kiln::impl::tools::secrets {
namespace {

// The workers need the texts after the batch has been filled again.
std::vector<Text> CopiesOf(const std::vector<std::string_view>& readings) {
  std::vector<Text> copies;
  copies.reserve(readings.size());
  for (const std::string_view reading : readings) copies.emplace_back(std::string(reading));
  return copies;
}

}  // namespace

Pipeline::Pipeline(const Stages& stages)
    : stages_(stages),
      workers_(stages.policy, [this](const Workers::Results& results) { Deliver(results); }) {}

void Pipeline::Add(const Batch& batch) {
  for (const Origin& unread : batch.errors) SayError(unread);
  const std::vector<scan::Match> matches = stages_.scanner.Scan(batch);
  stages_.progress.tally().bytes += batch.size;
  if (batch.kind == Batch::Kind::kWholeTexts) {
    for (size_t region = 0; region < batch.origins.size(); ++region) {
      AddText(batch.origins[region],
              std::ranges::equal_range(matches, region, {}, &scan::Match::region),
              [&] { return CopiesOf(batch.readings(region)); });
    }
  } else {
    AddPiece(batch, matches);
  }
  workers_.Poll();
  stages_.progress.Tick();
}

void Pipeline::AddPiece(const Batch& batch, std::span<const scan::Match> matches) {
  if (batch.kind == Batch::Kind::kBrokenOff) {
    large_text_.reset();
    return;
  }
  if (large_text_) {
    large_text_->Add(batch.readings(0));
  } else {
    large_text_.emplace(batch.origins.front(), batch.readings(0));
  }
  if (batch.kind != Batch::Kind::kLastPiece) return;
  AddText(batch.origins.front(), matches, [&] { return large_text_.value().Readings(); });
  large_text_.reset();
}

void Pipeline::AddText(const Origin& origin, std::span<const scan::Match> matches,
                       const std::function<std::vector<Text>()>& readings) {
  stages_.progress.Count(origin);
  const std::vector<const Rule*> rules = stages_.admission.Admit(origin, matches);
  if (rules.empty()) return;
  for (const Text& text : readings()) {
    workers_.Add({.origin = std::make_shared<const Origin>(origin), .text = text, .rules = rules});
  }
}

bool Pipeline::IsRepeat(const Finding& finding) {
  if (!finding.is_of_path()) return false;
  std::erase_if(path_findings_,
                [&](const Finding& old) { return !old.origin->IsInSameFileAs(*finding.origin); });
  if (std::ranges::count(path_findings_, finding.rule, &Finding::rule) != 0) return true;
  path_findings_.push_back(finding);
  return false;
}

void Pipeline::Deliver(const Workers::Results& results) {
  Progress& progress = stages_.progress;
  for (const Origin& unread : results.errors) SayError(unread);
  for (const Finding& finding : results.findings) {
    if (IsRepeat(finding)) continue;
    if (stages_.ignore_list.Has(finding) || stages_.baseline.Has(finding)) {
      ++progress.tally().known_findings;
      continue;
    }
    EraseProgressLine();
    stages_.report.Add(finding);
    ++progress.tally().findings;
  }
  progress.Tick();
}

void Pipeline::SayError(const Origin& origin) {
  EraseProgressLine();
  std::fflush(stdout);
  Say(fmt::format("error: {}: {}", Printable(ShownPath(origin)), origin.error));
  ++stages_.progress.tally().errors;
}

}  // namespace kiln::impl::tools::secrets
