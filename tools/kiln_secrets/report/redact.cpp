#include <algorithm>

#include "kiln_secrets/locate/repaired.hpp"
#include "kiln_secrets/report/report.hpp"

namespace kiln::impl::tools::secrets {
namespace {

// A text, and which of its bytes are not to be shown.
class Mask {
 public:
  explicit Mask(std::string_view text) : text_(text), is_hidden_(text.size()) {}

  void Hide(Span span) {
    for (uint64_t at = span.start; at < std::min<uint64_t>(span.end, text_.size()); ++at)
      is_hidden_[at] = true;
  }

  void HideEvery(std::string_view secret) {
    if (secret.empty()) return;
    for (size_t at = text_.find(secret); at != std::string::npos;
         at = text_.find(secret, at + secret.size())) {
      Hide({.start = at, .end = at + secret.size()});
    }
  }

  // Words such as a1b2c3d4 may be secrets that no rule has found here.
  void HideTokenLikeWords() {
    constexpr size_t kShortest = 8;
    for (auto start = text_.begin(); start != text_.end();) {
      const auto end = std::find_if_not(start, text_.end(), IsLetterOrDigit);
      const std::string_view word(start, end);
      const auto offset = static_cast<uint64_t>(start - text_.begin());
      if (word.size() >= kShortest && word.find_first_of("0123456789") != std::string::npos) {
        Hide({.start = offset, .end = offset + word.size()});
      }
      start = std::find_if(end, text_.end(), IsLetterOrDigit);
    }
  }

  [[nodiscard]] std::string Shown() const {
    std::string shown;
    for (size_t at = 0; at < text_.size(); ++at) {
      if (!is_hidden_[at]) {
        shown += text_[at];
      } else if (at == 0 || !is_hidden_[at - 1]) {
        shown += kRedacted;
      }
    }
    return shown;
  }

 private:
  std::string_view text_;
  std::vector<bool> is_hidden_;
};

Finding WithoutSecrets(Finding finding) {
  if (finding.is_of_path()) return finding;
  Mask mask(finding.match);
  mask.HideEvery(finding.secret);
  mask.HideTokenLikeWords();
  const uint64_t start = finding.span.start;
  for (const Span& span : finding.secrets_within) {
    mask.Hide(
        {.start = std::max(span.start, start) - start, .end = std::max(span.end, start) - start});
  }
  finding.match = mask.Shown();
  finding.secret = kRedacted;
  return finding;
}

// A commit's message may repeat any of its secrets, so its findings wait for each other.
class Redactor : public Report {
 public:
  explicit Redactor(std::unique_ptr<Report> report) : report_(std::move(report)) {}

  void Add(const Finding& finding) override {
    if (finding.origin->commit != commit_) {
      Release();
      commit_ = finding.origin->commit;
      is_crowded_ = false;
    }
    if (!commit_) {
      report_->Add(WithoutSecrets(finding));
      return;
    }
    held_.push_back(finding);
    if (held_.size() < kMostHeld) return;
    is_crowded_ = true;
    Release();
  }

  void Finish(bool is_complete) override {
    Release();
    report_->Finish(is_complete);
  }

 private:
  static constexpr size_t kMostHeld = 10'000;

  void Release() {
    if (held_.empty()) return;
    Mask mask(commit_->message);
    mask.HideTokenLikeWords();
    for (const Finding& finding : held_) mask.HideEvery(finding.secret);
    const auto commit = std::make_shared<Commit>(*commit_);
    commit->message = is_crowded_ ? std::string(kRedacted) : mask.Shown();
    for (Finding& finding : held_) {
      const auto origin = std::make_shared<Origin>(*finding.origin);
      origin->commit = commit;
      finding.origin = origin;
      report_->Add(WithoutSecrets(std::move(finding)));
    }
    held_.clear();
  }

  std::unique_ptr<Report> report_;
  std::shared_ptr<const Commit> commit_;
  std::vector<Finding> held_;
  bool is_crowded_ =
      false;  // The commit has too many findings to hold, so all its message is hidden.
};

}  // namespace

std::unique_ptr<Report> Redacting(std::unique_ptr<Report> report) {
  return std::make_unique<Redactor>(std::move(report));
}

}  // namespace kiln::impl::tools::secrets
