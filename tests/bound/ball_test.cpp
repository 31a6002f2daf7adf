// The ball's term of the dual, against high-precision values at points of the ball.
#include "query/ball.hpp"

#include "bound/ball_minimiser.hpp"
#include "bound/propagate.hpp"
#include "support/balls.hpp"
#include "support/reference.hpp"
#include "support/root.hpp"

namespace cinch {
namespace {

/// How far a function's value at the point lies above its least on the box.
BigFloat height(std::span<const double> coefficients, std::span<const Interval> box,
                std::span<const double> point) {
  BigFloat sum;
  for (std::size_t i = 0; i < box.size(); ++i)
    sum += (BigFloat(point[i]) - (coefficients[i] > 0 ? box[i].lo : box[i].hi)) * coefficients[i];
  return sum;
}

TEST(BallMinimiser, NeverExceedsAValueInTheBallAndMeetsItsOwnPoint) {
  BallMinimiser minimiser;
  int met = 0;
  for_each_seed(4000, [&](Rng& rng) {
    const GraphStyle style{.inputs = rng.between(1, 12), .extreme = rng.one_in(2)};
    const std::vector<Interval> box = random_box(rng, style);
    Ball ball = random_ball(rng, box);
    // As after a split of the box, which may leave the centre outside.
    for (std::size_t i = 0; i < box.size(); ++i) {
      if (rng.one_in(4)) ball.centre[i] = ball.centre[i].lo + (rng.sign() * box[i].width() / 2);
    }
    std::vector<double> coefficients(box.size());
    for (double& value : coefficients)
      value = random_weight(rng, style, random_scale(rng, style)).lo;
    std::vector<double> best = coefficients;
    minimiser.reset(ball, box, all_indices(style.inputs));
    const double gain = minimiser.minimise(best);

    for (std::size_t i = 0; i < box.size(); ++i)
      best[i] = std::clamp(best[i], box[i].lo, box[i].hi);
    for (std::vector<double> point : {point_in(rng, box), point_in(rng, box), best}) {
      if (!ball.admit(box, Precision::float64, point)) continue;
      ASSERT_TRUE(lies_in(ball, point));
      ASSERT_LE(BigFloat(gain), height(coefficients, box, point));
    }
    if (style.extreme || !ball.admit(box, Precision::float64, best)) return;
    EXPECT_NEAR(gain, height(coefficients, box, best).nearest(), 1e-6);
    ++met;
  });
  EXPECT_GT(met, 1000);
}

TEST(BallMinimiser, SeesThatABoxMissesTheBallOnAnInputItDoesNotRead) {
  for (const Norm norm : {Norm::one, Norm::two}) {
    const Ball ball{norm, {0, 0}, {1, 2}, 1};
    BallMinimiser minimiser;
    std::vector<double> coefficients{1};
    minimiser.reset(ball, std::vector<Interval>{{-1, 1}, {0.51, 1}}, std::vector<Index>{0});
    EXPECT_EQ(minimiser.minimise(coefficients), kInfinity);
    coefficients = {1};
    minimiser.reset(ball, std::vector<Interval>{{-1, 1}, {0.5, 1}}, std::vector<Index>{0});
    EXPECT_LE(minimiser.minimise(coefficients), 1);
  }
}

TEST(Ranges, EncloseEveryNeuronInABallAndAreNarrowerThanOnItsBox) {
  Runtime runtime(1);
  std::array<double, 2> widths{};
  for_each_seed(400, [&](Rng& rng) {
    const GraphStyle style = random_style(rng);
    Problem problem{random_graph(rng, style), random_box(rng, style)};
    const Ball ball = random_ball(rng, problem.box);
    const Schedule schedule = rng.one_in(2) ? Schedule{} : Schedule{4, 0.5, 0.9, 0.5};
    for (const bool in_ball : {false, true}) {
      if (in_ball) problem.query.ball = std::make_shared<const Ball>(ball);
      Root root(problem);
      Precision precision = rng.pick({Precision::float32, Precision::float64});
      Propagation(runtime).run(root.goal, root.enclosure,
                               {.schedule = schedule, .every_neuron = true}, precision);
      for (const Interval range : root.goal.ranges())
        widths[in_ball ? 1 : 0] += std::min(range.width(), 10.0);
      for (int i = 0; i < 6 && in_ball; ++i) {
        std::vector<double> point = point_in(rng, problem.box);
        if (!ball.admit(problem.box, Precision::float64, point)) continue;
        const Trace values = trace(rng, root.proof.program(), point);
        if (values.empty()) continue;
        ASSERT_FALSE(root.goal.closed());
        ASSERT_TRUE(encloses_all(root.goal.ranges(), values));
      }
    }
  });
  EXPECT_LT(widths[1], 0.97 * widths[0]);
}

}  // namespace
}  // namespace cinch
