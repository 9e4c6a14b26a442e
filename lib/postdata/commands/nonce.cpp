#include "postdata/commands/commands.hpp"

#include <algorithm>
#include <tuple>

#include "core/error.hpp"
#include "core/sizes.hpp"
#include "post/reference.hpp"

namespace kiln::impl::postdata {
namespace {

using post::Solution;

class Scanner {
 public:
  explicit Scanner(const Parameters& parameters)
      : key_(parameters.key()), hash_(parameters.n), threshold_(parameters.layout.Difficulty()) {}

  [[nodiscard]] const std::optional<Solution>& best() const { return best_; }

  // Returns false if it meets a wrong label.
  bool Consider(uint64_t first_position, std::span<const Label> labels) {
    // Random damage rarely looks like a nonce. This much of it is a pattern, and would take hours.
    constexpr unsigned kMaxImpostors = 1000;
    bool sound = true;
    for (size_t i = 0; i < labels.size(); ++i) {
      if (labels[i][0] > threshold_[0] || labels[i] > LabelOf(threshold_)) continue;
      if (labels[i] == Label{}) {
        sound = false;
        continue;
      }
      const post::Hash hash = hash_(key_, first_position + i);
      if (hash < threshold_) {
        threshold_ = hash;
        best_ = Solution{.position = first_position + i, .hash = hash};
      }
      if (LabelOf(hash) == labels[i]) continue;
      sound = false;
      if (++impostors_ > kMaxImpostors) {
        Fail(KILN_ERROR_DAMAGED,
             "too many stored labels are wrong to find the nonce; verify and repair the data");
      }
    }
    return sound;
  }

 private:
  post::Key key_;
  post::Reference hash_;
  post::Hash threshold_;
  std::optional<Solution> best_;
  unsigned impostors_ = 0;
};

// Returns the best of the labels stored in the range, recomputed so that damage cannot win.
std::optional<Solution> ScanForNonce(const Task& task, const Directory& directory,
                                     FileRange range) {
  constexpr uint64_t kLabelsARead = 4 * kMiB / kLabelBytes;
  const Layout& layout = task.layout();
  Progress progress(task.listener, KILN_POSTDATA_SCANNING, 0,
                    directory.StoredLabels(layout, range));
  Scanner scanner(task.parameters);
  uint64_t done = 0;
  for (uint64_t number = range.first; number < range.end; ++number) {
    const uint64_t stored = directory.StoredLabels(layout, number);
    if (stored == 0) continue;
    const File file(directory.FilePath(number), File::Mode::kRead);
    progress.SetFile(number);
    bool sound = true;
    for (uint64_t first = 0; first < stored; first += kLabelsARead) {
      task.pool.control().Rest(0);
      const std::vector<Label> labels =
          ReadLabels(file, first, std::min(kLabelsARead, stored - first));
      sound = scanner.Consider(layout.FirstLabel(number) + first, labels) && sound;
      done += labels.size();
      progress.Report(done);
    }
    if (!sound) {
      task.listener.Notice("{} holds wrong labels; verify and repair the data", FileName(number));
    }
  }
  return scanner.best();
}

}  // namespace

std::optional<Solution> Qualify(const Parameters& parameters, std::optional<uint64_t> index) {
  if (!index) return std::nullopt;
  const post::Hash hash = post::Reference(parameters.n)(parameters.key(), *index);
  if (hash >= parameters.layout.Difficulty()) return std::nullopt;
  return Solution{*index, hash};
}

std::optional<Solution> Better(const Layout& layout, const std::optional<Solution>& a,
                               const std::optional<Solution>& b) {
  if (!a || !b) return a ? a : b;
  const auto rank = [&](const Solution& nonce) {
    const bool past = nonce.position >= layout.total_labels();
    return std::tuple(past, past ? post::Hash{} : nonce.hash, nonce.position);
  };
  return rank(*b) < rank(*a) ? b : a;
}

std::optional<Solution> BestStoredNonce(const Task& task, const Directory& directory) {
  const Layout& layout = task.layout();
  const auto recorded = directory.metadata ? directory.metadata->nonce : std::nullopt;
  std::optional<Solution> nonce = Qualify(task.parameters, recorded);
  if (recorded && !nonce) {
    task.listener.Notice("the recorded nonce {} does not qualify for {} units", *recorded,
                         layout.units);
  }
  if (nonce && nonce->position >= layout.total_labels()) {
    // A nonce past the data shows that the data has none, if it was found for this very data.
    const bool shrunk =
        directory.metadata && directory.metadata->parameters.layout.units > layout.units;
    if (!shrunk && directory.IsComplete(layout)) return nonce;
    if (shrunk) nonce.reset();
  } else if (nonce) {
    return nonce;
  }
  return Better(layout, nonce, ScanForNonce(task, directory, layout.all_files()));
}

void FindNonce(Task& task) {
  task.Lock();
  const Directory& directory = task.directory;
  task.NoteBrokenLinks(directory);
  task.Settle(StoredParameters(directory, task.requested));
  const Layout& layout = task.layout();
  RequireMatchingLabels(directory, task.parameters);
  task.AnnounceStart();
  const auto is_incomplete = [&](uint64_t file) {
    return file < task.range.end && directory.StoredLabels(layout, file) < layout.LabelsIn(file);
  };
  for (uint64_t file = task.range.first; file < task.range.end; ++file) {
    if (!is_incomplete(file)) continue;
    const uint64_t first = file;
    while (is_incomplete(file + 1)) ++file;
    task.listener.Notice("{} {} missing or incomplete", FileName(first),
                         file == first ? "is" : "to " + FileName(file) + " are");
  }
  // A recorded nonce must stand for every stored label, so without one the range cannot save time.
  const auto recorded = Qualify(task.parameters, directory.RequireMetadata().nonce);
  const FileRange scanned = recorded ? task.range : layout.all_files();
  const auto nonce = Better(layout, recorded, ScanForNonce(task, directory, scanned));
  if (!nonce) {
    Fail(KILN_ERROR_DAMAGED,
         "no label in {} qualifies as the nonce; init completes the data and searches past it",
         QuotePath(task.path));
  }
  NonceKeeper(task, directory.metadata).Start(nonce);
}

NonceKeeper::NonceKeeper(Task& task, const std::optional<Metadata>& previous)
    : task_(task), writer_(*task.writer), metadata_(previous.value_or(Metadata{})) {
  // Fewer units mean an easier difficulty, which positions already passed may meet.
  if (task.layout().units < metadata_.parameters.layout.units) metadata_.last_position.reset();
  metadata_.parameters = task.parameters;
}

void NonceKeeper::Start(const std::optional<Solution>& nonce) {
  best_ = nonce;
  Save();
}

void NonceKeeper::Offer(const std::optional<Solution>& candidate) {
  const auto improves = [&] {
    const std::optional<Solution> better = Better(task_.layout(), best_, candidate);
    return better && (!best_ || better->position != best_->position);
  };
  if (!improves()) return;
  writer_.lock().Exclusively([&] {
    Reload();
    if (!improves()) return;
    best_ = candidate;
    metadata_.last_position.reset();
    Save();
  });
}

void NonceKeeper::Complete() {
  writer_.lock().Exclusively([&] {
    Reload();
    metadata_.part.reset();
    Save();
  });
  if (!best_) SearchPastData();
}

void NonceKeeper::SearchPastData() {
  constexpr double kSecondsBetweenSaves = 60;
  const uint64_t total = task_.layout().total_labels();
  // A LastPosition from which the search could not end is no record of a real search.
  const uint64_t resumed = metadata_.last_position.value_or(0);
  uint64_t next = resumed > total && resumed < kUnlimited / 2 ? resumed : total;
  task_.listener.Notice("no stored label qualifies as the nonce; searching past the data");

  const auto save_position = [&] {
    metadata_.last_position = next;
    writer_.lock().Exclusively([&] { Save(); });
  };
  Selection onward;
  onward.AddRun(next, kUnlimited - next);
  Progress progress(task_.listener, KILN_POSTDATA_SEARCHING, 0, total / 8);
  Stopwatch since_save;
  const auto receive = [&](const Chunk& chunk) {
    Offer(chunk.solution);
    if (best_) return false;
    next = chunk.positions.back() + 1;
    if (since_save.seconds() > kSecondsBetweenSaves) {
      save_position();
      since_save = {};
    }
    return true;
  };
  try {
    task_.pool.Run(task_.parameters, onward, post::Search::kFirst, &progress, receive);
  } catch (const Failure& failure) {
    if (failure.status() == KILN_ERROR_CANCELLED) save_position();
    throw;
  }
}

// Another member of the team may have saved a better nonce.
void NonceKeeper::Reload() {
  writer_.RequireOurs();
  const std::optional<Metadata> stored = LoadMetadata(writer_.place());
  if (!stored || (best_ && stored->nonce == best_->position)) return;
  best_ = Better(task_.layout(), best_, Qualify(task_.parameters, stored->nonce));
}

void NonceKeeper::Save() {
  metadata_.nonce = best_ ? std::optional(best_->position) : std::nullopt;
  metadata_.nonce_value = best_ ? std::optional(LabelOf(best_->hash)) : std::nullopt;
  writer_.SaveMetadata(metadata_);
}

}  // namespace kiln::impl::postdata
