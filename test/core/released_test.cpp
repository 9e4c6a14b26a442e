// Clients that were compiled against an earlier release, whose structs were shorter.
#include "commit/arguments.hpp"
#include "optim/arguments.hpp"
#include "post/arguments.hpp"
#include "postdata/commands/task.hpp"
#include "scan/arguments.hpp"
#include "support/dataset.hpp"
#include "trace/arguments.hpp"

using namespace kiln;
using namespace kiln::test;

namespace {

constexpr uint8_t kNeighbour = 0xee;

// A client's struct, and the client's other data behind it.
template <typename Struct>
struct OldStruct {
  OldStruct(const Struct& contents, size_t released_size) : size(released_size) {
    bytes.fill(kNeighbour);
    std::memcpy(bytes.data(), &contents, size);
    get()->struct_size = size;
  }

  Struct* get() { return reinterpret_cast<Struct*>(bytes.data()); }
  [[nodiscard]] bool IsNeighbourIntact() const {
    return std::ranges::all_of(std::span(bytes).subspan(size),
                               [](uint8_t byte) { return byte == kNeighbour; });
  }

  alignas(Struct) std::array<uint8_t, 2 * sizeof(Struct)> bytes{};
  size_t size;
};

// As a later release will define it.
template <typename Struct>
struct Grown : Struct {
  uint64_t appended;
};

}  // namespace

template <typename Struct>
struct KilnReleased<Grown<Struct>> : KilnReleased<Struct> {};

namespace {

template <typename Struct>
void ExpectOldClientsWork(size_t released_size) {
  BOOST_TEST(KilnReleased<Struct>::kSize == released_size);
  OldStruct<Grown<Struct>> theirs({}, released_size);
  Grown<Struct> ours = ReadStruct(theirs.get(), "theirs");
  BOOST_TEST(ours.appended == 0U);
  ours.appended = 1;
  WriteStruct(ours, theirs.get(), "theirs");
  BOOST_TEST(theirs.get()->struct_size == released_size);
  BOOST_TEST(theirs.IsNeighbourIntact());
}

}  // namespace

BOOST_AUTO_TEST_SUITE(core_released)

BOOST_AUTO_TEST_CASE(every_struct_may_keep_its_released_size_when_fields_are_appended) {
#define PASSED_IN(Struct, size) ExpectOldClientsWork<Struct>(size);
#define HANDED_OUT(Struct, size) static_assert(sizeof(Struct) >= (size));
#define FIXED(Struct, size) static_assert(sizeof(Struct) == (size));
#include "data/sizes.inc"
}

BOOST_FIXTURE_TEST_CASE(an_old_client_initialises_and_inspects_a_directory, Dataset) {
  OldStruct options(Options(), KilnReleased<kiln_postdata_options>::kSize);
  Check(kiln_postdata_init(options.get()));
  ExpectKnownData();
  OldStruct state(kiln_postdata_state{}, KilnReleased<kiln_postdata_state>::kSize);
  Check(kiln_postdata_inspect(path.c_str(), state.get(), nullptr, nullptr));
  BOOST_TEST(state.get()->nonce == nonce);
  BOOST_TEST(state.IsNeighbourIntact());
}

BOOST_AUTO_TEST_SUITE_END()
