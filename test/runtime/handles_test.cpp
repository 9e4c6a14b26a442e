#include <algorithm>
#include <functional>

#include "support/dataset.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

struct Handles {
  enum Which : uint8_t { kContext, kBuffer, kOptimizer, kSession, kStream };

  Handles() {
    auto tensor = Sized<kiln_optim_tensor>();
    uint64_t offset = 0;
    for (kiln_optim_array* array : {&tensor.p, &tensor.g, &tensor.m, &tensor.v}) {
      *array = {.buffer = buffer.get(),
                .offset = offset,
                .count = 1,
                .type = KILN_FLOAT32,
                .reserved = 0};
      ++offset;
    }
    optimizer = MakeOptimizer(context.get(), {&tensor, 1});
  }

  void Destroy(Which which) {
    if (which == kContext) context.reset();
    if (which == kContext) log.reset();
    if (which == kBuffer) buffer.reset();
    if (which == kOptimizer) optimizer.reset();
    if (which == kSession) session.reset();
    if (which == kStream) stream.reset();
  }

  void UseTheRest() const {
    float value = 1;
    if (buffer) Check(kiln_buffer_read(buffer.get(), 4, &value, sizeof value));
    BOOST_TEST(value == (buffer ? 0 : 1));
    uint32_t row = 0;
    if (stream) Check(kiln_scan_stream_write(stream.get(), "ab", 2));
    if (stream) Check(kiln_scan_stream_finish(stream.get(), &row, 1));
    BOOST_TEST(row == (stream ? 1U : 0U));
    const kiln_optim_group group = KILN_OPTIM_GROUP_DEFAULTS;
    if (optimizer) Check(kiln_optim_step(optimizer.get(), &group, 1, nullptr));
  }

  std::unique_ptr<Log> log = std::make_unique<Log>();
  UniqueContext context = Open(VariantUnderTest(), log->options());
  UniqueBuffer buffer = MakeBuffer(context.get(), 16);
  UniqueOptimizer optimizer;
  UniqueScanSession session =
      MakeScanSession(context.get(), CompileRules(std::array<std::string_view, 1>{"ab"}).get());
  UniqueScanStream stream = MakeScanStream(session.get());
};

}  // namespace

BOOST_AUTO_TEST_SUITE(runtime_handles)

BOOST_AUTO_TEST_CASE(they_may_be_destroyed_in_any_order_and_the_rest_still_work) {
  using enum Handles::Which;
  std::array order{kContext, kBuffer, kOptimizer, kSession, kStream};
  for (int permutation = 0; std::ranges::next_permutation(order).found; ++permutation) {
    if (VariantUnderTest() != "host" && permutation % 11 != 0) continue;
    Handles handles;
    for (const Handles::Which which : order) {
      handles.Destroy(which);
      handles.UseTheRest();
    }
  }
}

BOOST_FIXTURE_TEST_CASE(a_job_outlives_its_context_and_its_control, Dataset) {
  kiln_postdata_job* job = nullptr;
  {
    const UniqueContext context = Open(VariantUnderTest());
    const UniqueControl control = MakeControl();
    kiln_context* const device = context.get();
    kiln_postdata_options options = Options();
    options.contexts = &device;
    options.control = control.get();
    Check(kiln_postdata_job_create(&options, 0, &job, nullptr));
  }
  for (uint64_t file = 0; file < 5; ++file) Check(kiln_postdata_job_fill(job, file));
  kiln_postdata_job_destroy(job);
  ExpectKnownData();
}

BOOST_AUTO_TEST_SUITE_END()
