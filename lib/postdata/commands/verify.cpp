#include "postdata/commands/verify.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "postdata/commands/nonce.hpp"
#include "postdata/commands/notices.hpp"
#include "postdata/commands/repair.hpp"
#include "postdata/storage/lock.hpp"

namespace kiln::impl::postdata {
namespace {

// The index of the first stored label that differs. Labels within a page or so of each other are
// read together.
std::optional<uint64_t> FirstDifference(const Place& path, uint64_t first_position,
                                        std::span<const uint64_t> positions,
                                        std::span<const Label> labels) {
  constexpr uint64_t kLargestGap = 256;
  constexpr uint64_t kLargestRead = 1 << 18;
  const File file(path, File::Mode::kRead);
  for (size_t begin = 0, end = 1; begin < positions.size(); begin = end++) {
    while (end < positions.size() && positions[end] - positions[end - 1] <= kLargestGap &&
           positions[end] - positions[begin] < kLargestRead) {
      ++end;
    }
    const std::vector<Label> stored = ReadLabels(file, positions[begin] - first_position,
                                                 positions[end - 1] - positions[begin] + 1);
    for (size_t i = begin; i < end; ++i) {
      if (stored[positions[i] - positions[begin]] != labels[i])
        return positions[i] - first_position;
    }
  }
  return std::nullopt;
}

class Verifier {
 public:
  Verifier(const Directory& directory, const Parameters& parameters, FileRange range,
           const Verification& verification, bool has_job)
      : directory_(directory),
        parameters_(parameters),
        layout_(parameters.layout),
        range_(range),
        verification_(verification),
        has_job_(has_job) {}

  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }
  // Whether something is lacking that init has yet to write.
  [[nodiscard]] bool is_unfinished() const { return lacks_ != 0; }
  // The findings that are more than that.
  [[nodiscard]] size_t damage() const { return findings_.size() - (has_job_ ? 0 : lacks_); }

  void CheckLengths() {
    for (uint64_t file = range_.first; file < range_.end; ++file) {
      const uint64_t bytes = directory_.Bytes(file);
      const uint64_t expected = layout_.BytesIn(file);
      const uint64_t end = directory_.StoredLabels(layout_, file) * kLabelBytes;
      if (directory_.unreadable.contains(file)) {
        Add(KILN_POSTDATA_UNREADABLE_FILE, file, 0, directory_.unreadable.at(file));
      } else if (directory_.broken_links.contains(FileName(file))) {
        Add(KILN_POSTDATA_MISSING_FILE, file, 0, directory_.DescribeMissing(file));
      } else if (!directory_.sizes.contains(file)) {
        AddLack(KILN_POSTDATA_MISSING_FILE, file, 0, directory_.DescribeMissing(file));
      } else if (bytes < expected) {
        AddLack(KILN_POSTDATA_SHORT_FILE, file, end,
                fmt::format("too short: {} bytes instead of {}", bytes, expected));
      } else if (bytes > expected) {
        Add(KILN_POSTDATA_LONG_FILE, file, end,
            fmt::format("too long: {} bytes instead of {}", bytes, expected));
      }
    }
    for (const auto& [file, bytes] : directory_.sizes) {
      if (file < layout_.files()) continue;
      Add(KILN_POSTDATA_EXTRA_FILE, file, 0,
          fmt::format("not part of this data, whose last file is {}", layout_.files() - 1));
    }
  }

  // A part need not hold a nonce, but one that is recorded must be right.
  void CheckNonce() {
    const Metadata& metadata = directory_.RequireMetadata();
    nonce_ = Qualify(parameters_, metadata.nonce);
    if (!metadata.nonce) {
      if (range_.IsAllOf(layout_)) AddLack(KILN_POSTDATA_BAD_NONCE, 0, 0, "Nonce is missing");
    } else if (!nonce_) {
      Add(KILN_POSTDATA_BAD_NONCE, 0, 0, fmt::format("Nonce {} does not qualify", *metadata.nonce));
    } else if (metadata.nonce_value && *metadata.nonce_value != LabelOf(nonce_->hash)) {
      Add(KILN_POSTDATA_BAD_NONCE, 0, 0,
          fmt::format("NonceValue is {}, but the label at Nonce {} is {}",
                      Hex(*metadata.nonce_value), nonce_->position, Hex(LabelOf(nonce_->hash))));
    }
  }

  void CheckLabels(DevicePool& pool, uint64_t& checked) {
    const Selection selection = DrawSamples();
    Progress progress(pool.listener(), KILN_POSTDATA_VERIFYING, 0, selection.size());
    std::optional<post::Solution> best;
    pool.Run(parameters_, selection, post::Search::kSmallest, &progress, [&](const Chunk& chunk) {
      chunk.ForEachFile(layout_, [&](uint64_t file, auto positions, auto labels) {
        pool.control().ThrowIfCancelled();
        Compare(file, positions, labels);
      });
      checked += chunk.labels.size();
      best = Better(layout_, best, chunk.solution);
      return true;
    });
    if (!nonce_) return;
    const uint64_t file = nonce_->position / layout_.labels_per_file();
    if (range_.Contains(file) &&
        nonce_->position - layout_.FirstLabel(file) < directory_.StoredLabels(layout_, file)) {
      Compare(file, std::array{nonce_->position}, std::vector<Label>{LabelOf(nonce_->hash)});
    }
    // The network takes any qualifying nonce, so this is no finding.
    if (best && best->hash < nonce_->hash) {
      pool.listener().Notice(
          fmt::format("nonce {} is valid, but {} is smaller; find-nonce records the smallest",
                      nonce_->position, best->position));
    }
  }

 private:
  // Always with a file's last label, where crashes and preallocation leave their mark.
  [[nodiscard]] Selection DrawSamples() const {
    Selection selection(verification_.seed);
    for (uint64_t file = range_.first; file < range_.end; ++file) {
      const uint64_t stored = directory_.StoredLabels(layout_, file);
      if (stored == 0) continue;
      const double share = std::ceil(static_cast<double>(stored - 1) * verification_.percent / 100);
      selection.AddSample(layout_.FirstLabel(file), stored - 1,
                          std::min(static_cast<uint64_t>(share), stored - 1));
      selection.AddRun(layout_.FirstLabel(file) + stored - 1, 1);
    }
    return selection;
  }

  // Reports a file once.
  void Compare(uint64_t file, std::span<const uint64_t> positions, std::span<const Label> labels) {
    if (bad_files_.contains(file)) return;
    const uint64_t first = layout_.FirstLabel(file);
    try {
      const auto wrong = FirstDifference(directory_.FilePath(file), first, positions, labels);
      if (!wrong) return;
      Add(KILN_POSTDATA_WRONG_LABEL, file, *wrong * kLabelBytes, "wrong label");
    } catch (const Failure& failure) {
      Add(KILN_POSTDATA_UNREADABLE_FILE, file, (positions.front() - first) * kLabelBytes,
          failure.what());
    }
    bad_files_.insert(file);
  }

  void Add(uint64_t kind, uint64_t file, uint64_t offset, std::string message) {
    verification_.on_finding(
        findings_.emplace_back(Finding{kind, file, offset, std::move(message)}));
  }

  // While a job runs, what it has not written yet is no finding.
  void AddLack(uint64_t kind, uint64_t file, uint64_t offset, std::string message) {
    ++lacks_;
    if (!has_job_) Add(kind, file, offset, std::move(message));
  }

  const Directory& directory_;
  const Parameters& parameters_;
  const Layout& layout_;
  FileRange range_;
  const Verification& verification_;
  bool has_job_;
  size_t lacks_ = 0;
  std::vector<Finding> findings_;
  std::set<uint64_t> bad_files_;
  std::optional<post::Solution> nonce_;
};

Parameters WithGivenN(const Directory& directory, const RequestedParameters& requested) {
  Parameters parameters = directory.RequireMetadata().parameters;
  parameters.n = requested.n;
  RequireAgreement(directory.place, parameters, requested);
  return parameters;
}

void RequireSound(const Path& path, const Verifier& verifier, bool has_job) {
  const size_t problems = verifier.findings().size();
  const std::string counted = fmt::format("{} problem{}", problems, problems == 1 ? "" : "s");
  if (verifier.damage() != 0) {
    Fail(KILN_ERROR_DAMAGED, "{} has {}; {}verify --repair rewrites what is wrong", QuotePath(path),
         counted, has_job ? "once the job that is running there has ended, " : "");
  }
  if (!verifier.is_unfinished()) return;
  if (has_job) {
    Fail(KILN_ERROR_BUSY,
         "{} is unfinished, and a job is running there. The labels that were checked are right",
         QuotePath(path));
  }
  Fail(KILN_ERROR_DAMAGED,
       "{} has {}: it is unfinished, but the labels that were checked are right. init completes it",
       QuotePath(path), counted);
}

}  // namespace

std::string Finding::name() const {
  return kind == KILN_POSTDATA_BAD_NONCE ? kMetadataName : FileName(file);
}

void Verify(const Path& path, const RequestedParameters& requested,
            const Verification& verification, DevicePool& pool, uint64_t& labels_checked) {
  if (std::isnan(verification.percent) || verification.percent <= 0 || verification.percent > 100) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "percent is {}; it must be above 0 and at most 100",
         verification.percent);
  }
  if (verification.labels_only && (verification.repair || requested.n == 0)) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "checking labels only needs scrypt_n, and cannot repair");
  }
  const std::unique_ptr<Writer> writer =
      verification.repair
          ? Writer::IfPresent(path, {0, requested.may_create_link_targets}, pool.control())
          : nullptr;
  // Before and after the look, since a job may end or begin in between.
  bool has_job = !writer && DirectoryLock::IsHeld(path);
  const Directory directory = LookAt(path, writer);
  has_job = has_job || (!writer && DirectoryLock::IsHeld(directory.place));
  const Parameters parameters = verification.labels_only ? WithGivenN(directory, requested)
                                                         : StoredParameters(directory, requested);
  const FileRange range = RequestedRange(requested, parameters.layout);
  NoteRangeBeyondPart(directory, range, pool.listener());
  NoteBrokenLinks(directory, pool.listener());
  if (writer && !requested.may_create_link_targets) directory.RequireLinkTargets(range);
  AnnounceStart(directory, parameters, true, range, pool.listener());

  Verifier verifier(directory, parameters, range, verification, has_job);
  verifier.CheckLengths();
  if (!verification.labels_only) verifier.CheckNonce();
  verifier.CheckLabels(pool, labels_checked);
  const std::vector<Finding>& findings = verifier.findings();
  if (!directory.place.IsStillAtPath()) {
    Fail(KILN_ERROR_IO, "{} was removed or replaced while it was verified", QuotePath(path));
  }
  if (!writer) {
    RequireSound(path, verifier, has_job);
  } else if (!findings.empty()) {
    Repair(directory, parameters, range, findings, *writer, pool);
  }
}

}  // namespace kiln::impl::postdata
