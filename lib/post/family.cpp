#include "post/family.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

namespace kiln::impl::post {
namespace {

void SelfTest(Context& context, TestRound round) {
  // The first answer is from a dump in gpu-post's tracker; the others cross 32 bits.
  std::array<uint64_t, 3> positions{0, 4294967295, 4294967296};
  std::array<std::string, 3> expected{"4d9e4cf13c3601f41f6693eb00175d33",
                                      "07e5303f0cacbc554b248269a373e40c",
                                      "630f00b69833cd0e9fd0e740889ac7fc"};
  std::ranges::rotate(positions, positions.begin() + round.number);
  std::ranges::rotate(expected, expected.begin() + round.number);
  std::vector<uint8_t> labels(16 * positions.size());
  Request request;
  request.key.id = {0x72, 0xf8, 0x3c, 0xa9, 0x96, 0x04, 0x81, 0x02, 0x87, 0x65, 0x2e,
                    0x34, 0x02, 0xf6, 0x27, 0x84, 0xf6, 0x6c, 0xee, 0xcc, 0x3c, 0xa7,
                    0xfd, 0xa2, 0x8e, 0x68, 0x0a, 0xa8, 0x16, 0xcf, 0xf1, 0x53};
  request.n = 8192;
  request.count = positions.size();
  request.positions = ListOfPositions(positions.data());
  request.labels = labels;
  request.label_bits = 128;
  Outcome outcome;
  context.State<Labeler>().Compute(request, Control(), outcome);
  if (Hex(labels) != expected[0] + expected[1] + expected[2]) {
    Fail(KILN_ERROR_DEVICE, "{} fails the known answers for labels; do not use it",
         context.title());
  }
}

// A search for a first solution may end at any moment, however long its range.
uint64_t LabelsAhead(const Request& request, const Outcome& outcome) {
  if (request.search == Search::kFirst) return 0;
  return request.count - outcome.computed + request.labels_to_follow;
}

}  // namespace

const Family kFamily{.name = kFamilyName, .self_test = SelfTest, .own_shapes = VariantNames};

void Labeler::Compute(const Request& request, const Control& of_call, Outcome& outcome) {
  const Control control(&of_call, &context_.control());
  const std::unique_lock lock = control.Lock(mutex_);
  if (SuitsTheHost(request)) {
    if (!lone_host_ || lone_host_->plan().n != request.n) {
      const Plan plan{.shape = &HostShape(), .n = request.n};
      lone_host_ = std::make_unique<CheckedEngine>(context_, plan, control);
    }
    lone_host_->Advance(request, control, outcome);
    return;
  }
  lone_host_.reset();  // Its table would come on top of the memory limit.
  while (!CheckedEngine::IsComplete(request, outcome)) {
    recovery_.Run(control, [&] { ComputeStretch(request, control, outcome); });
    recovery_.CountCleanStretch();
  }
}

Labeler::Readiness Labeler::Prepare(uint32_t n, const Control& of_call, Tunes tunes) {
  const Control control(&of_call, &context_.control());
  const std::unique_lock lock = control.Lock(mutex_);
  lone_host_.reset();
  Readiness ready;
  recovery_.Run(control, [&] {
    recovery_.Engine(n, control);
    if (tunes == Tunes::kNow) recovery_.Retune(Tuning::kSecondsOfSearch, control);
    const CheckedEngine& engine = recovery_.Engine(n, control);
    ready = {engine.plan(), engine.stretch(), engine.stretch_of_job(), engine.labels_per_second()};
  });
  return ready;
}

// Every batch has a label recomputed on the host, so for one label the device only adds latency.
bool Labeler::SuitsTheHost(const Request& request) const {
  const uint64_t limit = context_.memory_limit();
  const bool fits = limit == 0 || request.n * kEntryBytes <= limit;
  return request.count == 1 && fits && context_.variant().Text().empty() &&
         !context_.health().is_dropped() && !context_.provider().is_host();
}

void Labeler::ComputeStretch(const Request& request, const Control& control, Outcome& outcome) {
  const CheckedEngine& untuned = recovery_.Engine(request.n, control);
  const double search_seconds = tuning_.SecondsDue(untuned.plan(), untuned.labels_per_second(),
                                                   LabelsAhead(request, outcome));
  if (search_seconds != 0) recovery_.Retune(search_seconds, control);

  CheckedEngine& engine = recovery_.Engine(request.n, control);
  // After a failure, all that the stretch has gained is suspect, so it works on a copy.
  Outcome gained = outcome;
  const Stopwatch stopwatch;
  const double fastest = engine.Advance(request, control, gained);
  tuning_.Record(gained.computed - outcome.computed, stopwatch.seconds(), fastest);
  outcome = gained;
}

}  // namespace kiln::impl::post
