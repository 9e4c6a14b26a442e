#include <mpi.h>

#include <algorithm>
#include <climits>
#include <future>
#include <random>
#include <thread>

#include "common/tool.hpp"
#include "kiln_post/dispenser.hpp"
#include "kiln_post/runner.hpp"
#include "kiln_post/team.hpp"

namespace kiln::impl::tools {
namespace {

// MPI's blocking calls spin, on a core that may be computing.
void Idle() { std::this_thread::sleep_for(std::chrono::milliseconds(2)); }

void Await(MPI_Request& request) {
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) Idle();
}

// Gathers every rank's values, in order of rank.
template <typename T>
std::vector<T> FromEveryRank(const std::vector<T>& own) {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::vector<T> all(own.size() * static_cast<size_t>(ranks));
  const int bytes = static_cast<int>(own.size() * sizeof(T));
  MPI_Request request{};
  MPI_Iallgather(own.data(), bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, MPI_COMM_WORLD,
                 &request);
  Await(request);
  return all;
}

// Ranks of one machine that see the same GPUs divide them, unless the user named the providers.
std::string OwnProviders(const std::string& wished) {
  const std::vector<uint32_t> gpus = Gpus();
  std::string seen;
  for (const uint32_t id : gpus) {
    const kiln_provider_info gpu = Providers().at(id);
    seen += fmt::format("{} {};", gpu.uuid, gpu.pci_address);
  }
  MPI_Comm machine{};
  MPI_Comm sharers{};
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_split(machine, static_cast<int>(std::hash<std::string>()(seen) % INT_MAX), 0, &sharers);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(sharers, &rank);
  MPI_Comm_size(sharers, &ranks);
  MPI_Comm_free(&sharers);
  MPI_Comm_free(&machine);
  if (ranks == 1 || gpus.empty() || (!wished.empty() && wished != "gpu" && wished != "all")) {
    return wished;
  }

  // The best GPU comes first, so it is used even if there are fewer ranks than GPUs.
  const auto first = static_cast<size_t>(rank);
  const auto stride = static_cast<size_t>(ranks);
  std::string own = std::to_string(gpus[first % gpus.size()]);
  for (size_t i = first + stride; !wished.empty() && i < gpus.size(); i += stride) {
    own += fmt::format(",{}", gpus[i]);
  }
  return own;
}

class Member {
 public:
  Member(const Arguments& arguments, int rank)
      : arguments_(arguments),
        rank_(rank),
        display_(arguments.progress, rank),
        runner_(arguments, display_) {}

  void Run() {
    Join();
    const Status before(arguments_.datadir);
    const uint64_t first = arguments_.from_file;
    const uint64_t end = arguments_.to_file.value_or(before.state.total_files - 1) + 1;
    Dispenser dispenser(before.files, LengthsOnEveryRank(), first, end, arguments_.progress);
    RequireSpace(dispenser.bytes_needed());
    if (rank_ == 0) {
      FillAndServe(dispenser);
    } else {
      FillEach(AskForFile);
    }
    ShareNonces();
    if (rank_ == 0 && dispenser.bytes_needed() != 0) {
      Fail(KILN_ERROR_IO, "no rank has the free space for the last {}",
           ByteSize(dispenser.bytes_needed()));
    }
    if (end - first == before.state.total_files) {
      if (rank_ == 0) job_->SearchNonce();
      ShareNonces();
    }
    const Dispenser left(before.files, LengthsOnEveryRank(), first, end, ProgressStyle::kNone);
    if (rank_ == 0 && left.bytes_needed() != 0) {
      Fail(KILN_ERROR_IO, "{} of the files went missing during the job; run it again",
           ByteSize(left.bytes_needed()));
    }
    if (job_->leads()) runner_.display().Outcome(Status(arguments_.datadir));
  }

 private:
  [[nodiscard]] std::vector<uint64_t> LengthsOnEveryRank() const {
    const Status own(arguments_.datadir);
    std::vector<uint64_t> lengths(own.files.size());
    std::ranges::transform(own.files, lengths.begin(), &Status::File::bytes);
    return FromEveryRank(lengths);
  }

  // What a rank's directory holds.
  struct Found {
    enum class Kind : uint8_t { kNothing, kKey, kData };

    Kind kind = Kind::kNothing;
    kiln_postdata_state state = Sized<kiln_postdata_state>();
  };

  [[nodiscard]] Found Look() const {
    Found found;
    if (kiln_postdata_inspect(arguments_.datadir.c_str(), &found.state, nullptr, nullptr) ==
        KILN_OK) {
      found.kind = found.state.has_metadata != 0 ? Found::Kind::kData : Found::Kind::kKey;
    }
    return found;
  }

  // One rank goes first and settles the parameters, which may take a new key. It is one that has
  // data, or else a key, since a job may be continued with fresh machines in any place.
  void Join() {
    std::random_device random;
    const uint64_t team =
        FromEveryRank<uint64_t>({std::uniform_int_distribution<uint64_t>(1)(random)})[0];
    const std::vector found = FromEveryRank<Found>({Look()});
    const auto founder =
        static_cast<int>(std::ranges::max_element(found, {}, &Found::kind) - found.begin());

    postdata::Options options = runner_.options();
    if (rank_ == founder) CreateJob(options, team);
    const auto settled = FromEveryRank<Found>({Look()}).at(static_cast<size_t>(founder)).state;
    if (rank_ == founder) return;
    options.node_id = std::to_array(settled.node_id);
    options.commitment_atx_id = std::to_array(settled.commitment_atx_id);
    options.units = settled.units;
    options.labels_per_unit = settled.labels_per_unit;
    options.max_file_size = settled.max_file_size;
    options.scrypt_n = settled.scrypt_n;
    CreateJob(options, team);
  }

  void CreateJob(const postdata::Options& options, uint64_t team) {
    job_ =
        std::make_unique<postdata::TeamJob>(postdata::Directory(arguments_.datadir), options, team);
  }

  void RequireSpace(uint64_t needed) {
    const std::vector leaders = FromEveryRank<uint32_t>({job_->leads() ? 1U : 0U});
    ranks_ = static_cast<int>(leaders.size());
    one_directory_ = std::ranges::count(leaders, 1U) == 1;
    if (one_directory_ && job_->leads()) job_->CheckSpace();
    uint64_t free = 0;
    for (const uint64_t bytes :
         FromEveryRank<uint64_t>({job_->leads() ? Look().state.free_bytes : 0}))
      free += bytes;
    if (!one_directory_ && rank_ == 0 && free < needed) {
      Fail(KILN_ERROR_IO, "not enough free space: {} more is needed, and the ranks have {} in all",
           ByteSize(needed), ByteSize(free));
    }
  }

  void FillEach(const auto& next_file) {
    while (true) {
      const uint64_t file = next_file(one_directory_ ? kUnlimited : Look().state.free_bytes);
      if (file == Dispenser::kNoFile) return;
      job_->Fill(file);
    }
  }

  static uint64_t AskForFile(uint64_t free_bytes) {
    uint64_t file = Dispenser::kNoFile;
    MPI_Request request{};
    MPI_Irecv(&file, 1, MPI_UINT64_T, 0, 0, MPI_COMM_WORLD, &request);
    MPI_Send(&free_bytes, 1, MPI_UINT64_T, 0, 0, MPI_COMM_WORLD);
    Await(request);
    return file;
  }

  // Rank 0 computes on a second thread, which makes no MPI call.
  void FillAndServe(Dispenser& dispenser) {
    auto own_work = std::async(std::launch::async, [&] {
      FillEach([&](uint64_t free_bytes) { return dispenser.Next(0, free_bytes); });
    });
    for (int asking = ranks_ - 1; asking > 0;) {
      if (own_work.valid() &&
          own_work.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
        own_work.get();
      }
      int arrived = 0;
      MPI_Status request{};
      MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &arrived, &request);
      if (arrived == 0) {
        Idle();
        continue;
      }
      uint64_t free_bytes = 0;
      MPI_Recv(&free_bytes, 1, MPI_UINT64_T, request.MPI_SOURCE, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
      const uint64_t file = dispenser.Next(request.MPI_SOURCE, free_bytes);
      MPI_Send(&file, 1, MPI_UINT64_T, request.MPI_SOURCE, 0, MPI_COMM_WORLD);
      if (file == Dispenser::kNoFile) --asking;
    }
    if (own_work.valid()) own_work.get();
  }

  // Afterwards every directory records the best nonce that any rank has found.
  void ShareNonces() {
    for (const auto& state :
         FromEveryRank<kiln_postdata_state>({Status(arguments_.datadir).state})) {
      if (state.has_nonce != 0 && job_->leads()) job_->OfferNonce(state.nonce);
    }
  }

  const Arguments& arguments_;
  int rank_;
  Display display_;
  Runner runner_;
  std::unique_ptr<postdata::TeamJob> job_;
  int ranks_ = 0;
  bool one_directory_ = false;
};

}  // namespace

bool IsTeamMember() { return true; }

int InitAsTeam(const Arguments& arguments, char** /*argv*/) {
  int threading = 0;
  int rank = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  try {
    Arguments own = arguments;
    own.providers = OwnProviders(arguments.providers);
    Member(own, rank).Run();
  } catch (...) {
    // The other ranks may be killed at any point; the next run continues from there.
    MPI_Abort(MPI_COMM_WORLD, ReportFailure());
  }
  MPI_Finalize();
  return 0;
}

}  // namespace kiln::impl::tools
