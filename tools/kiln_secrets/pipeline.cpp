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
  // A text in pieces stays where it began, unless its device fails.
  if (!large_text_) uses_keywords_ = IsTooSmallForCard(batch);
  if (stages_.scanner.is_on_host()) uses_keywords_ = true;
  if (uses_keywords_ && !keywords_) keywords_.emplace(*stages_.policy.config);
  const std::vector<scan::Match> matches =
      uses_keywords_ ? std::vector<scan::Match>() : stages_.scanner.Scan(batch);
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

// The search for keywords costs a core about 16 ms more for each MiB than a device's scan does, and
// a card takes 0.2 s to start.
bool Pipeline::IsTooSmallForCard(const Batch& batch) const {
  if (!stages_.scanner.last_used_host()) return false;
  const uint64_t most = 13 * kMiB * Providers().back().compute_units;
  const uint64_t room = most - std::min(most, stages_.progress.tally().bytes);
  if (batch.kind != Batch::Kind::kPiece) return batch.size < room;
  std::error_code unknown;  // The size is then the largest number.
  return std::filesystem::file_size(ToPath(batch.origins.front().file), unknown) < room;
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
  const Admission& admission = stages_.admission;
  const std::vector<const Rule*> rules =
      uses_keywords_ ? admission.AdmitByPath(origin) : admission.Admit(origin, matches);
  if (rules.empty()) return;
  const auto may_occur = [context = stages_.scanner.context()](const Regex& regex,
                                                               const Text& text) {
    return MayOccur(regex, text, context);
  };
  for (const Text& text : readings()) {
    workers_.Add({.origin = std::make_shared<const Origin>(origin),
                  .text = text,
                  .rules = rules,
                  .keywords = uses_keywords_ && keywords_ ? &*keywords_ : nullptr,
                  .may_occur = may_occur});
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
