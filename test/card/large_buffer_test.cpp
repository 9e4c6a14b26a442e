#include <random>

#include "runtime/devices/lineup.hpp"
#include "support/support.hpp"

using namespace kiln;
using namespace kiln::test;

BOOST_AUTO_TEST_SUITE(large_buffer)

// Drivers have kept the sizes and offsets of fills and copies in 31 or 32 bits.
BOOST_AUTO_TEST_CASE(it_starts_as_zeros_and_keeps_what_is_written_across_2_and_4_gib) {
  constexpr uint64_t kGiB = 1 << 30;
  constexpr uint64_t kPiece = 16 << 20;
  const UniqueContext context = Open(VariantUnderTest());
  const Context& device = ContextOf(context.get());
  const uint64_t most =
      std::min({9 * kGiB, device.largest_buffer(), device.provider().memory / 4 * 3});
  const uint64_t size = most - 1;  // An odd size takes a driver's slowest fill.
  fmt::print("the buffer has {}\n", ByteSize(size));
  Bytes written(kPiece);
  std::ranges::generate(written, [random = std::mt19937(1)]() mutable { return random() | 1; });
  Bytes read(kPiece);

  // The second buffer probably gets the first one's memory.
  for (const char* const round : {"first", "second"}) {
    const UniqueBuffer buffer = MakeBuffer(context.get(), size);
    for (const uint64_t offset : {uint64_t{0}, (2 * kGiB) - 5, (4 * kGiB) - 5, size - kPiece}) {
      if (offset + (2 * kPiece) > size && offset != size - kPiece) continue;
      BOOST_TEST_INFO_SCOPE("the " << round << " buffer, at " << offset);
      ReadBuffer(buffer.get(), std::span(read), offset);
      BOOST_TEST((read == Bytes(kPiece)));
      WriteBuffer(buffer.get(), std::span(written), offset);
      ReadBuffer(buffer.get(), std::span(read), offset);
      BOOST_TEST((read == written));
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
