// kiln-secrets: lib/secrets with git, reports and flags.
#include "common/context_choice.hpp"
#include "kiln_secrets/git/history.hpp"
#include "kiln_secrets/git/revisions.hpp"
#include "kiln_secrets/report/progress.hpp"
#include "kiln_secrets/report/reporter.hpp"
#include "kiln_secrets/settings.hpp"
#include "secrets/filter/baseline.hpp"

namespace kiln::impl::tools {
namespace {

using secrets::Finding;

constexpr int kExitError = 2;

secrets::Baseline BaselineOf(const Arguments& arguments, const Words& folders) {
  if (arguments.baseline.empty()) return {};
  secrets::Baseline baseline(arguments.baseline, folders);
  if (baseline.vague_entries() != 0) {
    Warn(arguments.baseline, 0,
         fmt::format("it knows {} only by place and entropy; a new report from --format json "
                     "knows them exactly",
                     Counted(baseline.vague_entries(), "redacted secret")));
  }
  return baseline;
}

secrets::OwnFiles OwnFilesOf(const Arguments& arguments, const secrets::Config& config) {
  Words files = config.files;
  files.insert(files.end(), {arguments.baseline, arguments.report_file});
  return secrets::OwnFiles(files);
}

// One run, from its settings to its status.
class Run {
 public:
  Run(const Arguments& arguments, const Repository* repository)
      : arguments_(arguments), repository_(repository) {}

  int Finish() {
    // Whatever ends a scan early, what it has found is reported.
    Attempt([this] {
      if (repository_ != nullptr) {
        ScanHistory();
      } else {
        AddPaths(arguments_.paths, own_, arguments_.follows_links, opener_);
        search_.Finish();
      }
    });
    Attempt([this] { ConcealSecretsInNames(); });
    const std::string& name = detector_.config().name;
    coverage_.rules = name.empty() ? "the built-in rules" : "the rules of " + name;
    coverage_.gaps = search_.tally().gaps;
    for (const auto& [origin, reason] : search_.tally().errors) {
      const std::string commit = origin.commit ? " (commit " + origin.commit->hash + ")" : "";
      coverage_.errors.push_back(fmt::format("{}{}: {}", ShownPath(origin), commit, reason));
    }
    reporter_.Finish(coverage_);
    progress_.Summarise(search_.tally(), coverage_);
    if (!coverage_.errors.empty()) return kExitError;
    return progress_.counts().findings != 0 ? arguments_.findings_status : 0;
  }

 private:
  void Attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const Failure& failure) {
      coverage_.errors.emplace_back(failure.what());
    }
  }

  void ScanHistory() {
    std::vector<Revision> revisions = ListRevisions(arguments_, *repository_, search_);
    if (arguments_.mode == Arguments::Mode::kHistory || arguments_.mode == Arguments::Mode::kPush)
      progress_.counts().commits = std::ranges::count(revisions, "", &Revision::tag);
    History history(*repository_, std::move(revisions),
                    versions_.emplace(*repository_, own_, search_, opener_), search_);
    Attempt([&] { history.Scan(); });
    history.Report([this](Finding finding) { Report(std::move(finding)); });
  }

  // A file's name may hold a secret that no text has.
  void ConcealSecretsInNames() {
    if (arguments_.shows_secrets) return;
    for (const secrets::Unread& unread : search_.tally().errors)
      shown_names_.insert(unread.origin.path_in_folder());
    secrets::Search names(detector_,
                          {.obeys_marker = false,
                           .most_rounds = arguments_.decode_depth,
                           .context_for = std::bind_front(&ContextChoice::For, &contexts_),
                           .found = std::bind_front(&Reporter::Conceal, &reporter_)});
    for (const std::string& name : shown_names_) names.Add({}, name);
    names.Finish();
  }

  void Take(Finding finding) {
    reporter_.Conceal(finding);
    if (versions_) {
      versions_->Keep(std::move(finding));
    } else {
      Report(std::move(finding));
    }
  }

  void Report(Finding finding) {
    if (ignore_list_.Has(finding) || baseline_.Take(finding)) {
      ++progress_.counts().known_findings;
      return;
    }
    ++progress_.counts().findings;
    shown_names_.insert(finding.origin->path_in_folder());
    reporter_.Add(std::move(finding));
  }

  const Arguments& arguments_;
  const Repository* repository_;
  Progress progress_{arguments_};
  ContextChoice contexts_{arguments_.provider};
  secrets::Detector detector_{FindConfig(arguments_, repository_)};
  Words folders_ = ScannedFolders(arguments_, repository_);
  secrets::IgnoreList ignore_list_ = FindIgnoreList(arguments_, folders_);
  secrets::Baseline baseline_ = BaselineOf(arguments_, folders_);
  secrets::OwnFiles own_ = OwnFilesOf(arguments_, detector_.config());
  Reporter reporter_{arguments_, detector_.config(), repository_};
  Coverage coverage_;
  std::set<std::string> shown_names_;
  secrets::Search search_{detector_,
                          {.obeys_marker = !arguments_.ignores_marker,
                           .most_rounds = arguments_.decode_depth,
                           .context_for = std::bind_front(&ContextChoice::For, &contexts_),
                           .found = std::bind_front(&Run::Take, this),
                           .tick = [this] { progress_.Tick(search_.tally()); }}};
  secrets::Opener opener_{search_, arguments_.limits};
  std::optional<Versions> versions_;
};

int FindSecrets(int argc, char** argv) {
  const std::optional<Arguments> arguments = ParseArguments(argc, argv);
  if (!arguments) return 0;
  if (arguments->mode == Arguments::Mode::kFiles) return Run(*arguments, nullptr).Finish();
  const Repository repository(arguments->paths.front());
  return Run(*arguments, &repository).Finish();
}

}  // namespace
}  // namespace kiln::impl::tools

int main(int argc, char** argv) {
  using namespace kiln::impl::tools;
  return RunTool("kiln-secrets", [&] { return FindSecrets(argc, argv); }, kExitError);
}
