#include "support/activations.hpp"
#include "support/big_float.hpp"
#include "support/seeded.hpp"

namespace cinch {
namespace {

TEST(Activation, DerivativeAgreesWithFiniteDifferences) {
  for (const Activation& function : all_activations()) {
    SCOPED_TRACE(function.index());
    for_each_seed(100, [&](Rng& rng) {
      const double x = rng.uniform(-8, 8);
      const BigFloat step = 1e-20;
      const BigFloat rise = activate(function, x + step) - activate(function, x - step);
      const double slope = (rise / (2 * step)).nearest();
      const double exact = activate(function, BigFloat(x)).nearest();
      if (std::isnan(exact) || jumps(function)) return;
      const auto [value, derivative] = tangent(function, x);
      EXPECT_NEAR(value, exact, 1e-13 * (1 + std::abs(exact)));
      EXPECT_NEAR(derivative, slope, 1e-13 * (1 + std::abs(slope)));
    });
  }
}

/// Draws the two ends of a chord in one piece, often very near where that piece ends.
Interval random_chord(Rng& rng, Interval piece) {
  const double width = rng.pick({1e-12, 1e-3, 0.1});
  const double start = rng.pick({piece.lo + width, piece.hi - (2 * width),
                                 rng.uniform(piece.lo + width, piece.hi - (2 * width))});
  return {start, start + width};
}

TEST(Activation, PiecesHaveTheirStatedCurvature) {
  for (const Activation& function : all_activations()) {
    SCOPED_TRACE(function.index());
    const Pieces pieces = pieces_of(function);
    for_each_seed(100, [&](Rng& rng) {
      const auto piece = static_cast<int>(rng.below(pieces.size()));
      const Interval range = intersect(pieces.closure(piece), {-8, 8});
      if (!(range.lo < range.hi) || pieces[piece].curvature == Curvature::periodic) return;
      const auto [a, b] = random_chord(rng, range);
      const BigFloat sag = activate(function, BigFloat(a)) + activate(function, BigFloat(b)) -
                           (2 * activate(function, (BigFloat(a) + b) / 2));
      if (!sag.finite()) return;
      const Curvature bend = sag > 0 ? Curvature::convex : Curvature::concave;
      EXPECT_EQ(sag == 0 ? Curvature::linear : bend, pieces[piece].curvature) << Interval(a, b);
    });
  }
}

TEST(Activation, NeighbouringPiecesMeet) {
  for (const Activation& function : all_activations()) {
    if (!is_continuous(function)) continue;
    for (const BigFloat joint : joints_of(function)) {
      const BigFloat jump = activate(function, joint + 1e-40) - activate(function, joint - 1e-40);
      EXPECT_TRUE(encloses({-1e-39, 1e-39}, jump)) << function.index();
    }
  }
}

TEST(Activation, DescentsSeeThroughJumps) {
  EXPECT_GT(tangent(activation::Sign{}, -30.0).second, 0);
  EXPECT_LT(tangent(activation::Sign{1, 0, 0}, 2.0).second, 0);
  EXPECT_EQ(tangent(activation::Staircase{true}, 2.5), std::pair(2.0, 1.0));
}

TEST(Activation, SignIsZeroAtZeroAlone) {
  EXPECT_EQ(activate(activation::Sign{}, -1e-320), -1);
  EXPECT_EQ(activate(activation::Sign{}, -0.0), 0);
  EXPECT_EQ(activate(activation::Sign{}, 1e-320), 1);
}

}  // namespace
}  // namespace cinch
