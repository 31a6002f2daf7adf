#include "search/related/related.hpp"

#include "search/related/changes.hpp"
#include "support/pairs.hpp"
#include "support/problem.hpp"

namespace cinch {
namespace {

GraphStyle tame_style(Rng& rng) {
  return {.inputs = rng.between(1, 3),
          .width = 4,
          .depth = rng.between(1, 3),
          .functions = rng.one_in(2) ? total_activations() : piecewise_linear_activations()};
}

/// Conjoins `first - second <= limit` for two variables, of which the first is the later.
void limit_difference(Query& query, Index first, Index second, double limit, bool strict) {
  query.formula.atoms.push_back({static_cast<Index>(query.forms.size()), limit, strict});
  query.forms.push_back({{{second, -1}, {first, 1}}});
}

/// Says that the first output falls as the first input grows.
Problem fall_of(const Graph& graph, std::vector<Interval> box) {
  box.push_back(box[0]);
  Problem problem(side_by_side(graph, graph, true), std::move(box));
  Query& query = problem.query;
  query.formula.atoms.push_back({0, 0});
  query.forms.push_back({{{0, 1}, {query.inputs - 1, -1}}});
  limit_difference(query, query.inputs + graph.output_size(), query.inputs, 0, true);
  return problem;
}

Result prove(const Problem& problem, Method method, double seconds) {
  Runtime runtime(1, Deadline(seconds));
  Family family(problem.graph);
  return solve_related(family, problem.query, {.method = method, .attack = false}, runtime, {});
}

TEST(Differences, GiveTheSameOutputs) {
  int compared = 0;
  for_each_seed(300, [&](Rng& rng) {
    const GraphStyle style = tame_style(rng);
    const Graph first = random_graph(rng, style);
    const bool moves = rng.one_in(2);
    const Graph both = side_by_side(first, perturbed(rng, first, 0.2), moves);
    const Graph expanded = without_maxima(both);
    const std::optional<Pairing> pairing = pair_networks(expanded);
    ASSERT_TRUE(pairing);
    const std::vector point = point_in(rng, std::vector<Interval>(both.input_size(), {-1, 1}));
    const auto plain = exact_outputs(both, point);
    const auto rewritten = exact_outputs(by_differences(expanded, *pairing, {}), point);
    // A difference of weights is rounded, and next to a jump or a pole that shows.
    const auto is_rough = [](const Node& node) {
      const auto* const step = std::get_if<Elementwise>(&node.operation);
      return step != nullptr && !std::ranges::all_of(step->functions, is_continuous);
    };
    if (!plain || !rewritten || std::ranges::any_of(both.nodes, is_rough)) return;
    for (std::size_t j = 0; j < plain->size(); ++j) {
      const double expected = (*plain)[j].nearest();
      EXPECT_NEAR((*rewritten)[j].nearest(), expected, 1e-11 * (1 + std::abs(expected)));
    }
    ++compared;
  });
  EXPECT_GT(compared, 150);
}

TEST(Differences, ProveWhatBoundsOnEachNetworkCannot) {
  int apart = 0;
  int together = 0;
  for_each_seed(40, [&](Rng& rng) {
    const GraphStyle style = tame_style(rng);
    const Graph first = random_graph(rng, style);
    Problem problem(side_by_side(first, perturbed(rng, first, 1e-6), false),
                    random_box(rng, style));
    const Index inputs = problem.query.inputs;
    limit_difference(problem.query, inputs + first.output_size(), inputs, -1e-4, false);
    Runtime runtime(1);
    const Options crown{.method = Method::crown, .attack = false};
    apart += solve(problem.graph, problem.query, crown, runtime).verdict == Verdict::unsat;
    together += prove(problem, Method::crown, kInfinity).verdict == Verdict::unsat;
  });
  EXPECT_GE(together, 30);
  EXPECT_GE(together, apart + 10);
}

TEST(Derivatives, NeverProveMonotoneWhatFalls) {
  int proved = 0;
  int fell = 0;
  for_each_seed(300, [&](Rng& rng) {
    const GraphStyle style = tame_style(rng);
    const Graph graph = random_graph(rng, style);
    const std::vector<Interval> box = random_box(rng, style);
    bool falls = false;
    for (int line = 0; line < 20 && !falls; ++line) {
      std::vector<double> point = point_in(rng, box);
      double previous = -kInfinity;
      for (int step = 0; step <= 20; ++step) {
        point[0] = std::lerp(box[0].lo, box[0].hi, step / 20.0);
        const double value = evaluate<double>(graph, point)[0];
        falls = falls || value < std::exchange(previous, value) - (1e-9 * (1 + std::abs(value)));
      }
    }
    const Verdict verdict = prove(fall_of(graph, box), Method::automatic, 0.02).verdict;
    EXPECT_FALSE(falls && verdict == Verdict::unsat);
    proved += verdict == Verdict::unsat;
    fell += falls;
  });
  EXPECT_GT(proved, 50);
  EXPECT_GT(fell, 50);
}

TEST(Derivatives, AJumpIsNoProof) {
  Graph graph{.nodes = {{.size = 1}}, .inputs = {0}};
  graph.nodes.push_back({.size = 1, .operation = Elementwise{0, {activation::Sign{}}}});
  graph.outputs = {append_affine(graph, 1, {{-1}}, {0})};
  EXPECT_EQ(prove(fall_of(graph, {{-1, 1}}), Method::automatic, 10).verdict, Verdict::sat);
}

TEST(Derivatives, ReachExactlyZeroInALargeNetwork) {
  constexpr Index kWidth = 80;
  Rng rng(0);
  Graph graph{.nodes = {{.size = kWidth}}, .inputs = {0}};
  Index last = 0;
  for (const Index size : {kWidth, kWidth, Index{1}}) {
    std::vector weights(size, std::vector<double>(kWidth));
    for (auto& row : weights) std::ranges::generate(row, [&] { return rng.uniform(0, 1); });
    last = append_relu(graph, append_affine(graph, last, weights, std::vector<Interval>(size, -1)));
  }
  graph.outputs = {last};
  Problem problem = fall_of(graph, std::vector<Interval>(kWidth, {-1, 1}));
  EXPECT_EQ(prove(problem, Method::crown, kInfinity).verdict, Verdict::unsat);
  // Where the two inputs meet, or all is off, the outputs are equal.
  problem.query.formula.atoms.back().strict = false;
  EXPECT_EQ(prove(problem, Method::crown, kInfinity).verdict, Verdict::sat);
}

}  // namespace
}  // namespace cinch
