#include "koalabear/poseidon2.hpp"

#include "koalabear/field.hpp"

namespace kiln::impl::koalabear {
namespace {

// Each full round has 16 constants. Those of the partial rounds follow, one for each.
constexpr size_t kFirstPartial = size_t{16} * kFullRounds;
constexpr auto kRoundConstants = [] {
  std::array<uint32_t, kFirstPartial + kPartialRounds> words{
      0x7ee56a48, 0x11367045, 0x12e41941, 0x7ebbc12b, 0x1970b7d5, 0x662b60e8, 0x3e4990c6,
      0x679f91f5, 0x350813bb, 0x00874ad4, 0x28a0081a, 0x18fa5872, 0x5f25b071, 0x5e5d5998,
      0x5e6fd3e7, 0x5b2e2660, 0x6f1837bf, 0x3fe6182b, 0x1edd7ac5, 0x57470d00, 0x43d486d5,
      0x1982c70f, 0x0ea53af9, 0x61d6165b, 0x51639c00, 0x2dec352c, 0x2950e531, 0x2d2cb947,
      0x08256cef, 0x1a0109f6, 0x1f51faf3, 0x5cef1c62, 0x3d65e50e, 0x33d91626, 0x133d5a1e,
      0x0ff49b0d, 0x38900cd1, 0x2c22cc3f, 0x28852bb2, 0x06c65a02, 0x7b2cf7bc, 0x68016e1a,
      0x15e16bc0, 0x5248149a, 0x6dd212a0, 0x18d6830a, 0x5001be82, 0x64dac34e, 0x5902b287,
      0x426583a0, 0x0c921632, 0x3fe028a5, 0x245f8e49, 0x43bb297e, 0x7873dbd9, 0x3cc987df,
      0x286bb4ce, 0x640a8dcd, 0x512a8e36, 0x03a4cf55, 0x481837a2, 0x03d6da84, 0x73726ac7,
      0x760e7fdf, 0x43e7dc24, 0x259a5d61, 0x27e85a3b, 0x1b9133fa, 0x343e5628, 0x485cd4c2,
      0x16e269f5, 0x165b60c6, 0x25f683d9, 0x124f81f9, 0x174331f9, 0x77344dc5, 0x5a821dba,
      0x5fc4177f, 0x54153bf5, 0x5e3f1194, 0x3bdbf191, 0x088c84a3, 0x68256c9b, 0x3c90bbc6,
      0x6846166a, 0x03f4238d, 0x463335fb, 0x5e3d3551, 0x6e59ae6f, 0x32d06cc0, 0x596293f3,
      0x6c87edb2, 0x08fc60b5, 0x34bcca80, 0x24f007f3, 0x62731c6f, 0x1e1db6c6, 0x0ca409bb,
      0x585c1e78, 0x56e94edc, 0x16d22734, 0x18e11467, 0x7b2c3730, 0x770075e4, 0x35d1b18c,
      0x22be3db5, 0x4fb1fbb7, 0x477cb3ed, 0x7d5311c6, 0x5b62ae7d, 0x559c5fa8, 0x77f15048,
      0x3211570b, 0x490fef6a, 0x77ec311f, 0x2247171b, 0x4e0ac711, 0x2edf69c9, 0x3b5a8850,
      0x65809421, 0x5619b4aa, 0x362019a7, 0x6bf9d4ed, 0x5b413dff, 0x617e181e, 0x5e7ab57b,
      0x33ad7833, 0x3466c7ca, 0x54dfeb5d, 0x7d40afd6, 0x722cb316, 0x106a4573, 0x45a7ccdb,
      0x44061375, 0x154077a5, 0x45744faa, 0x4eb5e5ee, 0x3794e83f, 0x47c7093c, 0x5694903c,
      0x69cb6299, 0x373df84c, 0x46a0df58, 0x46b8758a, 0x3241ebcb, 0x0b09d233, 0x1af42357,
      0x1e66cec2};
  for (uint32_t& word : words) word = FromCanonical(word);
  return words;
}();

// Lane i becomes (sum + d[i] * s[i]) / 2^32, for d = -2, 1, 2, 4, ..., 2^13, 2^15.
void Sp1InternalLayer(State& s) {
  uint64_t sum = 0;
  for (const uint32_t lane : s) sum += lane;
  s[0] = Reduce(sum - s[0] + Negate(s[0]));
  for (size_t i = 1; i < 16; ++i) s[i] = Reduce(sum + (uint64_t{s[i]} << (i == 15 ? 15 : i - 1)));
}

constexpr uint32_t Fraction(int numerator, uint32_t denominator) {
  const uint32_t whole = FromCanonical(kPrime + static_cast<uint32_t>(numerator));
  return Multiply(whole, Inverse(FromCanonical(denominator)));
}

// Lane i becomes sum + d[i] * s[i].
void Plonky3InternalLayer(State& s) {
  static constexpr State kDiagonal{
      Fraction(-2, 1),   Fraction(1, 1),   Fraction(2, 1),   Fraction(1, 2),
      Fraction(3, 1),    Fraction(4, 1),   Fraction(-1, 2),  Fraction(-3, 1),
      Fraction(-4, 1),   Fraction(1, 256), Fraction(1, 8),   Fraction(1, 1 << 24),
      Fraction(-1, 256), Fraction(-1, 8),  Fraction(-1, 16), Fraction(-1, 1 << 24)};
  uint32_t sum = 0;
  for (const uint32_t lane : s) sum = Add(sum, lane);
  for (size_t i = 0; i < 16; ++i) s[i] = Add(sum, Multiply(kDiagonal[i], s[i]));
}

constexpr Poseidon2Constants kForKernels = [] {
  Poseidon2Constants constants{};
  for (size_t i = 0; i < kFirstPartial; ++i)
    constants.full_addends[i / 16][i % 16] = kRoundConstants[i] - kPrime;
  for (uint32_t round = 0; round <= kPartialRounds; ++round) {
    const uint32_t scale = Power(FromCanonical(256), round);
    const uint32_t addend = round < kPartialRounds ? kRoundConstants[kFirstPartial + round] : 0;
    constants.sp1_addends[round] = Multiply(addend, scale) - kPrime;
    constants.sp1_unscales[round] = Inverse(scale);
    if (round == kPartialRounds) break;
    constants.sp1_cube_factors[round] = Inverse(Power(FromCanonical(256), (2 * round) + 3));
    constants.plonky3_addends[round] = addend - kPrime;
  }
  return constants;
}();

}  // namespace

std::span<const Poseidon2Constants> ConstantsForKernels() { return {&kForKernels, 1}; }

void ExternalLayer(State& s) {
  std::array<uint32_t, 4> sums{};
  for (size_t start = 0; start < 16; start += 4) {
    const std::array x{s[start], s[start + 1], s[start + 2], s[start + 3]};
    const uint32_t all = Add(Add(x[0], x[1]), Add(x[2], x[3]));
    for (size_t i = 0; i < 4; ++i) {
      const uint32_t next = x[(i + 1) % 4];
      s[start + i] = Add(Add(all, x[i]), Add(next, next));
      sums[i] = Add(sums[i], s[start + i]);
    }
  }
  for (size_t i = 0; i < 16; ++i) s[i] = Add(s[i], sums[i % 4]);
}

void FullRound(State& s, size_t round) {
  for (size_t i = 0; i < 16; ++i) s[i] = Cube(Add(s[i], kRoundConstants[(16 * round) + i]));
  ExternalLayer(s);
}

void PartialRound(State& s, size_t round, Permutation permutation) {
  s[0] = Cube(Add(s[0], kRoundConstants[kFirstPartial + round]));
  if (permutation == Permutation::kSp1) {
    Sp1InternalLayer(s);
  } else {
    Plonky3InternalLayer(s);
  }
}

void Permute(State& s, Permutation permutation) {
  ExternalLayer(s);
  for (size_t round = 0; round < 4; ++round) FullRound(s, round);
  for (size_t round = 0; round < kPartialRounds; ++round) PartialRound(s, round, permutation);
  for (size_t round = 4; round < kFullRounds; ++round) FullRound(s, round);
}

}  // namespace kiln::impl::koalabear
