#include "bound/response.hpp"

#include "support/activations.hpp"
#include "support/awkward.hpp"

namespace cinch {
namespace {

BigFloat height(const Plane& plane, double z, double move) {
  return (BigFloat(plane.slopes[0]) * z) + (BigFloat(plane.slopes[1]) * move) + plane.offset;
}

Interval random_range(Rng& rng) {
  const double centre = rng.pick({0.0, rng.uniform(-4, 4)});
  const double reach = rng.pick({0.0, 1e-6, 0.1, 3.0});
  return {centre - (reach * rng.below(2)), centre + rng.uniform(0, reach)};
}

TEST(Response, PlanesEncloseIt) {
  const std::vector<Activation> functions = all_activations();
  int finite = 0;
  for_each_seed(4000, [&](Rng& rng) {
    const Response response{{rng.pick(functions)}, rng.one_in(2)};
    const Activation& function = response.function(0);
    const Interval argument = random_range(rng);
    const Interval moves = random_range(rng);
    const Relaxation relaxation = relax_pair(&response, 0, argument, moves);
    finite += relaxation.image.finite();
    for (int sample = 0; sample < 6; ++sample) {
      const double z = point_in(rng, argument);
      const double move = point_in(rng, moves);
      const auto change = [&](const BigFloat& by) {
        return activate(function, z + by) - activate(function, BigFloat(z));
      };
      // A quotient of differences stands in for the derivative, so it must stay in the range.
      const double tiny = z < argument.hi ? 0x1p-120 : -0x1p-120;
      const BigFloat value = response.infinitesimal ? change(tiny) / tiny * move : change(move);
      if (!value.finite() || (response.infinitesimal && argument.lo == argument.hi)) continue;
      const BigFloat doubt = response.infinitesimal ? 1e-30 : 0;
      ASSERT_TRUE(relaxation.image.lo <= value + doubt && value - doubt <= relaxation.image.hi);
      for (const int side : {0, 1}) {
        const Fan& fan = relaxation.sides[side];
        for (const Plane& plane : std::span(fan.planes).first(fan.size))
          ASSERT_LE((height(plane, z, move) - value) * (side == 0 ? 1 : -1), doubt);
      }
    }
  });
  EXPECT_GT(finite, 3000);
}

TEST(Response, IsAsSmallAsTheMoveWhateverTheArgument) {
  const Response response{{activation::Rectifier{}}};
  const Relaxation relaxation = relax_pair(&response, 0, {-100, 100}, {-0.5, 0.25});
  EXPECT_EQ(relaxation.image, Interval(-0.5, 0.25));
  for (const Fan& fan : relaxation.sides) EXPECT_LT(std::abs(fan.planes[fan.start].offset), 0.2);
  EXPECT_TRUE(relax_pair(&response, 0, {1, 100}, {-0.5, 0.25}).exact);
}

}  // namespace
}  // namespace cinch
