// Values worked by hand, and a counterexample to each error in GRENA's paper and code.
#include <gmock/gmock.h>

#include "hull/group_hull.hpp"
#include "lp/relaxation_program.hpp"
#include "refine/refinement.hpp"
#include "search/solver.hpp"
#include "support/root.hpp"

namespace cinch {
namespace {

constexpr Schedule kLong{600, 0.5, 0.99, 0.5};
constexpr double kExact = 1e-9;
/// What is left of the gap after a long ascent.
constexpr double kClose = 2e-3;

// The neurons of `two_by_two`.
constexpr Index kX1 = 0;
constexpr Index kZ1 = 2;
constexpr Index kMargin = 6;

/// A root with the means to put questions to it.
struct Example {
  Problem problem;
  Root root{problem};
  Runtime runtime{1};
  Dual dual;

  explicit Example(Problem given) : problem(std::move(given)) {}

  /// Loads one question about the goal, with every ReLU's lower slope at 1/2.
  void ask(Question question) {
    constexpr std::uint16_t kHalfAPlane = 1 << 12;
    question.goal = &root.goal;
    dual.load(root.enclosure, {&question, 1}, Dual::Slopes::free, Precision::float64);
    WarmStart start = dual.warm_starts(1)[0];
    std::fill_n(start.positions.data.get(), start.positions.size, kHalfAPlane);
    dual.resume(0, start);
  }
  double value() {
    dual.evaluate();
    return dual.estimate(0);
  }
  double optimum() {
    climb(dual, kLong, Deadline(), [] { return false; }, [] {});
    return -dual.bound(0).constraint().limit;
  }
  /// HiGHS's least value of a neuron, or of minus it; infinite if the relaxation is empty.
  [[nodiscard]] double lp_optimum(Index clause, Index neuron, bool upper = false) const {
    const RelaxationProgram relaxation(root.goal, root.enclosure, clause);
    return LpSolver(relaxation.program)
        .minimise(relaxation.cost_of(neuron, upper), Deadline())
        .bound;
  }
  Assessment assessment() { return assess(root.goal, root.enclosure, kLong, runtime); }
  /// Solves for the neurons, all from the old bounds, and relaxes them again.
  void solve_for(const std::vector<Index>& neurons) {
    Refinement(root.goal, root.enclosure, runtime).solve(neurons, assessment(), kLong);
    root.enclosure.enclose(root.goal, Detail::fine);
  }
  [[nodiscard]] Verdict verdict(Method method) {
    return solve(problem.graph, problem.query, {.method = method, .attack = false}, runtime)
        .verdict;
  }
};

TEST(Worked, MarginIsThatOfTheRelaxation) {
  for (const double b : {3.5, 4.5, 6.5}) {
    Example example(two_by_two(b));
    example.ask({.clause = 0});
    EXPECT_NEAR(example.value(), b - 5, kExact);
    EXPECT_NEAR(example.lp_optimum(kNoIndex, kMargin), b - 5, kExact);
    example.root.goal.apply(example.dual.margin(0));
    EXPECT_EQ(example.root.proof.complete(), b > 5);
  }
}

TEST(Worked, AssumedViolationBoundsAnInput) {
  Example example(two_by_two(4.5));
  for (const auto& [multiplier, bound] : {std::pair(0.0, -1.0), {0.5, -0.25}, {1, 0.5}, {2, 0}}) {
    example.ask({.clause = 0, .neuron = kX1});
    example.dual.set_multiplier(0, 0, multiplier, 1);
    EXPECT_NEAR(example.value(), bound, kExact);
  }
  EXPECT_TRUE(encloses({0.5 - kClose, 0.5}, example.optimum()));
  EXPECT_NEAR(example.lp_optimum(0, kX1), 0.5, kExact);
}

TEST(Worked, GradientIsTheRelaxedMargin) {
  Example example(two_by_two(4.5));
  for (const auto& [multiplier, expected] : {std::pair(0.5, 1.5), {2, -0.5}}) {
    example.ask({.clause = 0, .neuron = kX1});
    example.dual.set_multiplier(0, 0, multiplier, 1);
    example.dual.evaluate();
    example.dual.ascend(0.1, 0);
    double gradient = 0;
    example.dual.for_each_value([&](Index neuron, const auto& values) {
      if (neuron == kMargin) gradient = values[0];
    });
    EXPECT_NEAR(gradient, expected, kExact);
    EXPECT_EQ(example.dual.multiplier(0, 0) > multiplier, expected > 0);
  }
}

TEST(Worked, OneRoundEmptiesTheRelaxation) {
  Example example(two_by_two(4.5));
  const std::vector<Interval> expected{{0.5, 1},  {-1, 1},     {-0.5, 2},
                                       {-0.5, 2}, {-1.5, 1.5}, {-1.5, 1.5}};
  for (Index neuron = 0; neuron < kMargin; ++neuron) {
    EXPECT_NEAR(example.lp_optimum(0, neuron), expected[neuron].lo, kExact);
    EXPECT_NEAR(-example.lp_optimum(0, neuron, true), expected[neuron].hi, kExact);
  }
  example.solve_for(all_indices(kMargin));
  for (Index neuron = 0; neuron < kMargin; ++neuron) {
    EXPECT_NEAR(example.root.goal.ranges()[neuron].lo, expected[neuron].lo, kClose);
    EXPECT_NEAR(example.root.goal.ranges()[neuron].hi, expected[neuron].hi, kClose);
  }
  EXPECT_EQ(example.lp_optimum(0, kMargin), kInfinity);
  example.assessment();
  EXPECT_TRUE(example.root.proof.complete());
}

TEST(Worked, RoundsCloseInOnACounterexample) {
  Example example(two_by_two(3.5));
  for (const double least : {-0.5, -0.1875, 0.0078125}) {
    example.solve_for(all_indices(kMargin));
    ASSERT_FALSE(example.root.goal.closed());
    EXPECT_NEAR(example.root.goal.box()[kX1].lo, least, kClose);
  }
}

/// The row is 2 y1 + 2 y2 - z1 - z2 <= 2.
TEST(Worked, HullRowLiftsTheMargin) {
  Example example(two_by_two(4.5));
  Goal& goal = example.root.goal;
  std::vector<ProvenRow> facets;
  for (const auto& [a, b] : {std::pair(1.0, 1.0), {1, -1}, {-1, 1}, {-1, -1}}) {
    const std::vector<SideRow::Term> form{{{kZ1}, a}, {{kZ1 + 1}, b}};
    example.ask({.form = form});
    example.dual.evaluate();
    facets.push_back(example.dual.row(0));
  }
  const GroupHull hull(goal, example.root.enclosure,
                       NeuronGroup::activations(goal.program(), std::vector{kZ1, kZ1 + 1}), facets,
                       GroupHull::Source::wrapping);
  const auto violated = hull.most_violated({0, 0}, {1, 1});
  ASSERT_TRUE(violated);
  const double scale = violated->row.row().limit / 2;
  ASSERT_EQ(violated->row.row().terms.size(), 4);
  for (const auto& [signal, coefficient] : violated->row.row().terms)
    EXPECT_NEAR(coefficient / scale, signal.output ? 2 : -1, kExact);

  goal.apply(violated->row);
  for (const auto& [multiplier, bound] : {std::pair(0.0, -0.5), {0.25, 0}, {0.5, 0.5}, {1, -0.5}}) {
    example.ask({.clause = 0});
    example.dual.set_row_multiplier(0, 0, multiplier / scale, 1);
    EXPECT_NEAR(example.value(), bound, kExact);
  }
  EXPECT_NEAR(example.lp_optimum(kNoIndex, kMargin), 0.5, kExact);
}

TEST(Worked, SeveralClausesShareOneRow) {
  Problem problem({.nodes = {{.size = 3}}, .inputs = {0}, .outputs = {0}},
                  {{-1, 2}, {-1, 3}, {-1, 4}});
  Formula::Choice& choice = problem.query.formula.choices.emplace_back();
  for (Index output = 0; output < 3; ++output) {
    problem.limit_output(output, 0);
    choice.push_back({.atoms = std::exchange(problem.query.formula.atoms, {})});
  }
  const Root root(problem);
  const std::optional<ProvenRow> hull = root.goal.clauses_row();
  ASSERT_TRUE(hull);
  EXPECT_NEAR(hull->row().limit, 2, kExact);
  ASSERT_EQ(hull->row().terms.size(), 3);
  for (const auto& [signal, coefficient] : hull->row().terms)
    EXPECT_NEAR(coefficient, 1.0 / (2 + signal.neuron - root.goal.program().form_neuron(0)),
                kExact);
}

Index append_sum(Graph& graph, const std::vector<Index>& sources) {
  const Index size = graph.nodes[sources[0]].size;
  Affine sum{{}, std::vector<Interval>(size)};
  for (const Index source : sources)
    sum.terms.push_back({source, std::make_shared<const LinearMap>(LinearMap::identity(size))});
  graph.nodes.push_back({.size = size, .operation = std::move(sum)});
  return static_cast<Index>(graph.nodes.size() - 1);
}

/// Without the skip, the margin would seem to be at least 1.5. At (1, -1) it is -0.5.
TEST(Erratum, E1IdentitySkipsCount) {
  Graph graph = two_by_two(3.5).graph;
  graph.nodes.pop_back();
  graph.outputs = {append_affine(graph, append_sum(graph, {2, 4}), {{-1, -1}}, {3.5})};
  Problem problem(graph, {{-1, 1}, {-1, 1}});
  problem.limit_output(0, 0);
  ASSERT_THAT(evaluate<double>(graph, std::vector{1.0, -1.0}), testing::ElementsAre(-0.5));
  Example example(problem);
  example.ask({.neuron = example.root.goal.program().form_neuron(0)});
  EXPECT_NEAR(example.optimum(), -1.5, kExact);
  EXPECT_NE(example.verdict(Method::refine), Verdict::unsat);
}

/// relu(h) + h + x1 with h = x1 + x2 + x3 + x4 + 1, so both x and h have two readers.
TEST(Erratum, E2SharedNodesCountOnceForEachReader) {
  Graph graph{.nodes = {{.size = 4}}, .inputs = {0}};
  const Index shared = append_affine(graph, 0, {{1, 1, 1, 1}}, {1});
  graph.outputs = {append_sum(
      graph, {append_relu(graph, shared), shared, append_affine(graph, 0, {{1, 0, 0, 0}}, {0})})};
  Problem problem(graph, std::vector<Interval>(4, {-1, 1}));
  problem.limit_output(0, 0);
  Example example(problem);
  const Index sum = example.root.goal.program().form_neuron(0);
  example.ask({.neuron = sum});
  EXPECT_NEAR(example.optimum(), -4, kExact);
  example.ask({.neuron = sum, .upper = true});
  EXPECT_NEAR(example.optimum(), -11, kExact);
}

/// With z1 in [1, 2], the row z2 - z1 <= 0 must not turn into z2 <= 0.
TEST(Erratum, E3RowsKeepTheirStableNeurons) {
  Graph graph{.nodes = {{.size = 2}}, .inputs = {0}};
  graph.outputs = {append_affine(graph, append_relu(graph, 0), {{1, 1}}, {0})};
  Problem problem(graph, {{1, 2}, {-1, 1}});
  problem.limit_output(0, 100);
  Example example(problem);
  const std::vector<SideRow::Term> form{{{kZ1 + 1}, 1}, {{kZ1}, -1}};
  example.ask({.form = form});
  example.dual.evaluate();
  example.root.goal.apply(example.dual.row(0));
  EXPECT_NEAR(example.root.goal.rows()[0].limit, 0, kExact);

  example.ask({.clause = 0, .neuron = kZ1 + 1, .upper = true});
  example.dual.set_row_multiplier(0, 0, 1, 1);
  EXPECT_NEAR(example.value(), -2, kExact);
  EXPECT_TRUE(encloses({1, 1 + kClose}, -example.optimum()));
}

/// z = x1 + x2 is refined to z >= 0.5. Its planes then say only y = z, which allows y = -2.
TEST(Erratum, E4StableNeuronsKeepTheirBounds) {
  Graph graph{.nodes = {{.size = 2}}, .inputs = {0}};
  const Index z = append_affine(graph, 0, {{1, 1}}, {0});
  graph.outputs = {append_affine(graph, z, {{-1}}, {0}), append_relu(graph, z)};
  Problem problem(graph, {{-1, 1}, {-1, 1}});
  problem.limit_output(0, -0.5);
  problem.limit_output(1, 100);
  problem.query.formula.atoms.pop_back();

  Example bare(problem);
  const Index y = bare.root.goal.program().form_neuron(1);
  bare.solve_for({kZ1});
  bare.ask({.neuron = y});
  EXPECT_NEAR(bare.optimum(), -2, kExact);

  Example example(problem);
  Refinement(example.root.goal, example.root.enclosure, example.runtime)
      .round(example.assessment(), {.schedule = kLong});
  ASSERT_EQ(example.root.goal.rows().size(), 1);
  example.ask({.neuron = y});
  example.dual.set_row_multiplier(0, 0, 0, 1);
  EXPECT_TRUE(encloses({0.5 - kClose, 0.5}, example.optimum()));
}

TEST(Erratum, E5TheDualProvesEmptiness) {
  Example example(two_by_two(6.5));
  EXPECT_EQ(example.lp_optimum(0, kX1), kInfinity);
  for (const double multiplier : {1.0, 10.0, 1000.0}) {
    example.ask({.clause = 0});
    example.dual.set_multiplier(0, 0, multiplier, 0);
    EXPECT_NEAR(example.value(), 1.5, kExact);  // For each unit of the multiplier.
    EXPECT_TRUE(example.dual.margin(0).refutes());
  }
  // A bound that crosses the other is a proof too, and no sign of divergence.
  example.ask({.clause = 0, .neuron = kX1});
  example.dual.set_multiplier(0, 0, 0.5, 1);
  EXPECT_GT(example.optimum(), 10);
  example.root.goal.apply(example.dual.bound(0));
  EXPECT_TRUE(example.root.proof.complete());
}

TEST(Erratum, E6ATieIsNoProof) {
  Example relaxed_tie(two_by_two(5));
  relaxed_tie.ask({.clause = 0});
  EXPECT_NEAR(relaxed_tie.value(), 0, kExact);
  EXPECT_FALSE(relaxed_tie.dual.margin(0).refutes());
  EXPECT_EQ(relaxed_tie.verdict(Method::refine), Verdict::unsat);

  Problem touching({.nodes = {{.size = 1}}, .inputs = {0}, .outputs = {0}}, {{0, 1}});
  touching.limit_output(0, 0);
  const Root root(touching);
  ASSERT_FALSE(root.goal.closed());
  EXPECT_EQ(root.goal.worst().margin, 0);

  Example true_tie(two_by_two(4));
  for (const Method method : {Method::hull, Method::refine})
    EXPECT_NE(true_tie.verdict(method), Verdict::unsat);
  EXPECT_EQ(true_tie.verdict(Method::automatic), Verdict::sat);
}

}  // namespace
}  // namespace cinch
