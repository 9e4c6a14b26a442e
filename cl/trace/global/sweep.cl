// The running sums, for both shapes.
//
// Above the events' points stand levels, each with the sums of pairs in the one below. A launch for
// each level fills them on the way up. On the way down, another replaces each point with the sum of
// all that come before it, and appends the sum of them all. The top level begins with SP1's
// starting point. Within a launch no addition depends on another, so they can share inversions.
#pragma once

#include "septic.cl"

// (0, 0) is not on the curve, and stands for the identity.
typedef struct {
  Septic x, y;
} Point;

typedef struct {
  Point left, right;
} Pair;

typedef struct {
  __global uint* points;
  __global uint* parents;
  uint size;   // Counts `points`, as they are on the way up.
  uint pairs;  // The additions to do.
  bool is_down;
} Level;

INLINE flags is_identity(const Point point) { return is_zero(point.x) && is_zero(point.y); }

INLINE Point point_choose(flags takes_first, const Point first, const Point second) {
  Point chosen;
  chosen.x = septic_choose(takes_first, first.x, second.x);
  chosen.y = septic_choose(takes_first, first.y, second.y);
  return chosen;
}

// A pair's right point is the odd one on the way up, and the sum before the pair on the way down.
// What lies beyond the end of a level counts as the identity.
LARGE_FUNCTION Pair load_pair(const Level level, uint pair) {
  __global const uint* const points = level.points + place_in_tiles(2 * pair, kPointWords);
  __global const uint* const parent = level.parents + place_in_tiles(pair, kPointWords);
  const flags has_left = 2 * (pair + LANE_NUMBERS) < level.size;
  const flags has_right = pair + LANE_NUMBERS < level.pairs;
  Pair loaded;
  EACH(w, kPointWords) {
    felts left = load_every_other(points + w * kTilePoints, false);
    felts right = level.is_down ? load(parent + w * kTilePoints)
                                : load_every_other(points + w * kTilePoints, true);
    left = has_left ? left : (felts)0;
    right = has_right ? right : (felts)0;
    if (w < kDegree) {
      loaded.left.x.c[w % kDegree] = left;
      loaded.right.x.c[w % kDegree] = right;
    } else {
      loaded.left.y.c[w % kDegree] = left;
      loaded.right.y.c[w % kDegree] = right;
    }
  }
  return loaded;
}

// The denominator of the slope. It is 0 only where the sum is the identity.
INLINE Septic run_of(const Pair pair) {
  const Septic run = septic_subtract(pair.right.x, pair.left.x);
  return septic_choose(is_zero(run), septic_add(pair.left.y, pair.right.y), run);
}

// A zero would spoil all the inverses that it shares a product with.
INLINE Septic invertible(const Septic a) {
  return septic_choose(is_zero(a), septic_constant(ONE), a);
}

INLINE Septic rise_of(const Pair pair) {
  const Septic rise = septic_subtract(pair.right.y, pair.left.y);
  const flags is_tangent = is_zero(septic_subtract(pair.right.x, pair.left.x));
  if (!any_lane(is_tangent)) return rise;
  const Septic square = septic_square(pair.left.x);
  const Septic derivative =
      septic_add(septic_add(square, square), septic_add(square, septic_constant(SMALL(45))));
  return septic_choose(is_tangent, derivative, rise);
}

INLINE Point add_points(const Pair pair, const Septic inverse_run) {
  const Septic slope = septic_multiply(rise_of(pair), inverse_run);
  Point sum, identity;
  sum.x = septic_subtract(septic_square(slope), septic_add(pair.left.x, pair.right.x));
  sum.y = septic_subtract(septic_multiply(slope, septic_subtract(pair.left.x, sum.x)), pair.left.y);
  identity.x = identity.y = septic_constant(0);
  sum = point_choose(is_zero(run_of(pair)), identity, sum);
  sum = point_choose(is_identity(pair.left), pair.right, sum);
  return point_choose(is_identity(pair.right), pair.left, sum);
}

INLINE void store_sum(const Level level, uint pair, const Point sum) {
  __global uint* const points = level.points + place_in_tiles(2 * pair, kPointWords);
  __global uint* const parent = level.parents + place_in_tiles(pair, kPointWords);
  EACH(w, kPointWords) {
    const felts word = w < kDegree ? sum.x.c[w % kDegree] : sum.y.c[w % kDegree];
    if (level.is_down) {
      store_in_turns(load(parent + w * kTilePoints), word, points + w * kTilePoints);
    } else {
      store(word, parent + w * kTilePoints);
    }
  }
}

// Montgomery's trick: the inverse of the product of all runs gives the inverse of each. `products`
// holds, for each pair, the product of the runs before it.
LARGE_FUNCTION void add_pairs(const Level level, uint first, uint batch, __global uint* products,
                              __constant Tables* tables) {
  const uint step = GROUP * WIDTH;
  Septic all = septic_constant(ONE);
  uint pair = first;
  ROLLED for (; pair < min(first + batch * step, level.pairs); pair += step) {
    __global uint* const before = products + place_in_tiles(pair, kDegree);
    COEFFICIENTS(i) store(all.c[i], before + i * kTilePoints);
    all = septic_multiply(all, invertible(run_of(load_pair(level, pair))));
  }
  Septic inverse_of_all = septic_inverse(all, tables);
  ROLLED while (pair > first) {
    pair -= step;
    Septic before;
    COEFFICIENTS(i) before.c[i] = load(products + place_in_tiles(pair, kDegree) + i * kTilePoints);
    const Septic inverse_run = septic_multiply(inverse_of_all, before);
    const Pair operands = load_pair(level, pair);
    inverse_of_all = septic_multiply(inverse_of_all, invertible(run_of(operands)));
    store_sum(level, pair, add_points(operands, inverse_run));
  }
}

// Each lane does up to `batch` additions. Offsets are in words of `work`.
KERNEL sweep(__global uint* work, ulong points_offset, ulong parents_offset, ulong products_offset,
             uint size, uint is_down, uint batch, __constant Tables* tables, RECEIPT_PARAMETERS) {
  SIGN_LAUNCH();
  const Level level = {work + points_offset, work + parents_offset, size, size / 2 + is_down,
                       is_down != 0};
  const uint first = ((uint)GROUP_ID * batch * GROUP + (uint)get_local_id(0)) * WIDTH;
  if (first < level.pairs) add_pairs(level, first, batch, work + products_offset, tables);
  if (get_local_id(0) == 0) SIGN_RECEIPT(1);
}
