#include "bound/execution.hpp"

#include "bound/propagate.hpp"
#include "support/float_run.hpp"
#include "support/root.hpp"

namespace cinch {
namespace {

/// What the engine proves about the outputs of every run on the box.
std::vector<Interval> proven_outputs(const Graph& graph, const std::vector<Interval>& box) {
  Problem problem(with_rounding(graph, box), box);
  for (Index j = 0; j < problem.query.outputs; ++j) problem.limit_output(j, kInfinity);
  Root root(problem);
  Runtime runtime(1);
  Precision precision = Precision::float64;
  Propagation(runtime).run(root.goal, root.enclosure, {}, precision);
  const Index first = root.proof.program().form_neuron(0);
  std::vector<Question> questions;
  for (Index j = 0; j < problem.query.outputs; ++j) {
    for (const bool upper : {false, true})
      questions.push_back({&root.goal, kNoIndex, first + j, upper});
  }
  tighten(root.goal, root.enclosure, questions, {.precision = precision}, runtime);
  return {root.goal.ranges().begin() + first, root.goal.ranges().end()};
}

TEST(Execution, NoOrderOfSummationLeavesTheBounds) {
  int checked = 0;
  int tight = 0;
  for_each_seed(1500, [&](Rng& rng) {
    const GraphStyle style = random_style(rng);
    const Graph graph = in_float32(random_graph(rng, style));
    std::vector<Interval> box = random_box(rng, style);
    // On one point, nothing but the charge for rounding keeps a run inside.
    for (Interval& side : box) side = rng.one_in(20) ? side : side.lo;
    try {
      const std::vector<Interval> ranges = proven_outputs(graph, box);
      for (int run = 0; run < 8; ++run) {
        const std::vector<double> outputs = FloatRuntime(rng).run(graph, point_in(rng, box));
        for (Index j = 0; j < outputs.size(); ++j) ASSERT_TRUE(encloses(ranges[j], outputs[j]));
      }
      ++checked;
      tight += ranges[0].width() < 1e-3 * ranges[0].magnitude();
    } catch (const MayOverflow&) {
      return;
    }
  });
  EXPECT_GT(checked, 800);
  EXPECT_GT(tight, 500);
}

TEST(Execution, TheWorstOrderNearlyReachesTheBound) {
  constexpr Index kTerms = 200;
  // Each is just over half a unit in the last place of 1, so every addition rounds up.
  const float small = std::nextafter(0x1p-24F, 1.0F);
  Graph graph{.nodes = {{.size = kTerms}}, .inputs = {0}};
  graph.outputs = {append_affine(graph, 0, {std::vector<double>(kTerms, small)}, {1})};
  float sum = 1;
  for (Index term = 0; term < kTerms; ++term) sum += small;
  const Interval range = proven_outputs(graph, std::vector<Interval>(kTerms, 1))[0];
  EXPECT_TRUE(range.contains(sum));
  EXPECT_TRUE(range.contains(1 + (kTerms * double{small})));
  EXPECT_LT(range.hi - sum, 0.1 * (sum - range.centre()));
}

TEST(Execution, ABiasMayBeSummedFirstThoughItComesFromALaterNode) {
  constexpr Index kTerms = 200;
  const float small = std::nextafter(0x1p-24F, 0.0F);
  Graph graph{.nodes = {{.size = kTerms}}, .inputs = {0}};
  const Index product = append_affine(graph, 0, {std::vector<double>(kTerms, small)}, {0});
  graph.outputs = {append_affine(graph, product, {{1}}, {1})};
  // Every term is then absorbed.
  EXPECT_TRUE(proven_outputs(graph, std::vector<Interval>(kTerms, 1))[0].contains(1));
}

TEST(Execution, RefusesWhatMayOverflowOrIsUnknown) {
  Graph graph{.nodes = {{.size = 2}}, .inputs = {0}};
  graph.outputs = {append_affine(graph, 0, {{1e30, -1e30}}, {0})};
  const std::vector<Interval> box(2, 1e9);
  EXPECT_THROW(with_rounding(graph, box), MayOverflow);
  graph.precision = Precision::float64;
  EXPECT_NO_THROW(with_rounding(graph, box));
  graph.nodes[1].execution.kind = Execution::Kind::unknown;
  EXPECT_THROW(with_rounding(graph, box), Error);
}

}  // namespace
}  // namespace cinch
