#include <algorithm>
#include <cmath>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "postdata/commands/commands.hpp"
#include "postdata/commands/task.hpp"

namespace kiln::impl::postdata {
namespace {

// Returns the index of the first stored label that differs. Labels within a page or so of each
// other are read together.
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
  Verifier(Task& task, const kiln_postdata_sampling& sampling, bool has_job)
      : task_(task), sampling_(sampling), has_job_(has_job) {}

  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }

  void CheckLengths() {
    for (uint64_t file = task_.range.first; file < task_.range.end; ++file) {
      const uint64_t bytes = directory_.Bytes(file);
      const uint64_t expected = layout_.BytesIn(file);
      const uint64_t end = directory_.StoredLabels(layout_, file) * kLabelBytes;
      const auto link = directory_.broken_links.find(FileName(file));
      if (directory_.unreadable.contains(file)) {
        Add(KILN_POSTDATA_UNREADABLE_FILE, file, 0, directory_.unreadable.at(file));
      } else if (link != directory_.broken_links.end()) {
        Add(KILN_POSTDATA_MISSING_FILE, file, 0, "missing: " + DescribeBrokenLink(link->second));
      } else if (!directory_.sizes.contains(file)) {
        AddLack(KILN_POSTDATA_MISSING_FILE, file, 0, "missing");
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
    nonce_ = Qualify(task_.parameters, metadata.nonce);
    if (!metadata.nonce) {
      if (task_.range == layout_.all_files())
        AddLack(KILN_POSTDATA_BAD_NONCE, 0, 0, "Nonce is missing");
    } else if (!nonce_) {
      Add(KILN_POSTDATA_BAD_NONCE, 0, 0, fmt::format("Nonce {} does not qualify", *metadata.nonce));
    } else if (metadata.nonce_value && *metadata.nonce_value != LabelOf(nonce_->hash)) {
      Add(KILN_POSTDATA_BAD_NONCE, 0, 0,
          fmt::format("NonceValue is {}, but the label at Nonce {} is {}",
                      Hex(*metadata.nonce_value), nonce_->position, Hex(LabelOf(nonce_->hash))));
    }
  }

  void CheckLabels(uint64_t& checked) {
    const Selection selection = DrawSamples();
    Progress progress(task_.listener, KILN_POSTDATA_VERIFYING, 0, selection.size());
    std::optional<post::Solution> best;
    const auto receive = [&](const Chunk& chunk) {
      Compare(chunk.file, chunk.positions, chunk.labels);
      checked += chunk.labels.size();
      best = Better(layout_, best, chunk.solution);
      return true;
    };
    task_.pool.Run(task_.parameters, selection, post::Search::kSmallest, &progress, receive);
    if (!nonce_) return;
    const uint64_t file = nonce_->position / layout_.labels_per_file();
    if (task_.range.Contains(file) &&
        nonce_->position - layout_.FirstLabel(file) < directory_.StoredLabels(layout_, file)) {
      Compare(file, std::array{nonce_->position}, std::vector<Label>{LabelOf(nonce_->hash)});
    }
    // The network takes any qualifying nonce, so this is no finding.
    if (best && best->hash < nonce_->hash) {
      task_.listener.Notice(
          "nonce {} is valid, but {} is smaller; finding the nonce anew records the smallest",
          nonce_->position, best->position);
    }
  }

  void RequireSound() const {
    const size_t problems = findings_.size();
    const std::string counted = fmt::format("{} problem{}", problems, problems == 1 ? "" : "s");
    const bool has_damage = problems > (has_job_ ? 0 : lacks_);
    if (has_damage) {
      Fail(KILN_ERROR_DAMAGED, "{} has {}; {}verify again with repair to rewrite what is wrong",
           QuotePath(task_.path), counted,
           has_job_ ? "once the job that is running there has ended, " : "");
    }
    if (lacks_ == 0) return;
    if (has_job_) {
      Fail(KILN_ERROR_BUSY,
           "{} is unfinished, and a job is running there. The labels that were checked are right",
           QuotePath(task_.path));
    }
    Fail(KILN_ERROR_DAMAGED,
         "{} has {}: it is unfinished, but the labels that were checked are right. init completes "
         "it",
         QuotePath(task_.path), counted);
  }

 private:
  // A file's last label is always drawn, since crashes and preallocation leave their mark there.
  [[nodiscard]] Selection DrawSamples() const {
    Selection selection(sampling_.seed);
    for (uint64_t file = task_.range.first; file < task_.range.end; ++file) {
      const uint64_t stored = directory_.StoredLabels(layout_, file);
      if (stored == 0) continue;
      const double share = std::ceil(static_cast<double>(stored - 1) * sampling_.percent / 100);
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

  void Add(uint64_t kind, uint64_t file, uint64_t offset, const std::string& message) {
    findings_.push_back({kind, file});
    const std::string name = kind == KILN_POSTDATA_BAD_NONCE ? kMetadataName : FileName(file);
    const kiln_postdata_finding finding{.struct_size = sizeof finding,
                                        .kind = kind,
                                        .offset = offset,
                                        .name = name.c_str(),
                                        .message = message.c_str(),
                                        .file = file};
    if (sampling_.finding != nullptr) sampling_.finding(sampling_.user_data, &finding);
  }

  // While a job runs, what it has not written yet is no finding.
  void AddLack(uint64_t kind, uint64_t file, uint64_t offset, const std::string& message) {
    ++lacks_;
    if (!has_job_) Add(kind, file, offset, message);
  }

  Task& task_;
  const Directory& directory_ = task_.directory;
  const Layout& layout_ = task_.layout();
  const kiln_postdata_sampling& sampling_;
  bool has_job_;
  size_t lacks_ = 0;  // Counts the files and the nonce that a job has yet to write.
  std::vector<Finding> findings_;
  std::set<uint64_t> bad_files_;
  std::optional<post::Solution> nonce_;
};

Parameters WithGivenN(const Directory& directory, const Requested& requested) {
  Parameters parameters = directory.RequireMetadata().parameters;
  parameters.n = requested.n;
  RequireAgreement(directory.place, parameters, requested);
  return parameters;
}

}  // namespace

void Verify(Task& task, const kiln_postdata_sampling& sampling, uint64_t& labels_checked) {
  const bool repairs = task.Has(KILN_POSTDATA_REPAIR);
  const bool labels_only = task.Has(KILN_POSTDATA_LABELS_ONLY);
  if (std::isnan(sampling.percent) || sampling.percent <= 0 || sampling.percent > 100) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "percent is {}; it must be above 0 and at most 100",
         sampling.percent);
  }
  if (labels_only && (repairs || task.requested.n == 0)) {
    Fail(KILN_ERROR_INVALID_ARGUMENT, "checking labels only needs scrypt_n, and cannot repair");
  }
  bool has_job = false;
  if (repairs) {
    task.Lock();
  } else {
    // A job may end or begin during the look, so the lock is tested before and after it.
    has_job = DirectoryLock::IsHeld(task.path);
    task.directory = Directory(task.path);
    has_job = has_job || DirectoryLock::IsHeld(task.directory.place);
  }
  task.Settle(labels_only ? WithGivenN(task.directory, task.requested)
                          : StoredParameters(task.directory, task.requested));
  task.NoteRangeBeyondPart();
  task.NoteBrokenLinks(task.directory);
  if (repairs) task.RequireLinkTargets(task.range);
  task.AnnounceStart();

  Verifier verifier(task, sampling, has_job);
  verifier.CheckLengths();
  if (!labels_only) verifier.CheckNonce();
  verifier.CheckLabels(labels_checked);
  if (!task.directory.place.IsStillAtPath()) {
    Fail(KILN_ERROR_IO, "{} was removed or replaced while it was verified", QuotePath(task.path));
  }
  if (!repairs) {
    verifier.RequireSound();
  } else if (!verifier.findings().empty()) {
    Repair(task, verifier.findings());
  }
}

}  // namespace kiln::impl::postdata
