// Every kind of fact that the trusted kernel makes, against high-precision evaluation.
#include <stdexcept>

#include "bound/propagate.hpp"
#include "bound/zonotope.hpp"
#include "support/device.hpp"
#include "support/random_questions.hpp"
#include "support/reference.hpp"
#include "support/root.hpp"
#include "support/splits.hpp"
#include "support/targets.hpp"

namespace cinch {
namespace {

constexpr Schedule kAscent{.steps = 4, .rate = 0.5, .decay = 0.9, .momentum = 0.5};

void climb_fully(Dual& dual, const Schedule& schedule) {
  climb(dual, schedule, Deadline(), [] { return false; }, [] {});
}

double total_width(std::span<const Interval> ranges) {
  double total = 0;
  for (const Interval range : ranges) total += range.width();
  return total;
}

/// The ranges of a fresh goal after back-substitution.
std::vector<Interval> propagated(const Problem& problem, const Propagation::Effort& effort,
                                 Precision precision, Runtime& runtime) {
  Root root(problem);
  Propagation(runtime).run(root.goal, root.enclosure, effort, precision);
  EXPECT_FALSE(root.goal.closed());
  return {root.goal.ranges().begin(), root.goal.ranges().end()};
}

TEST(Ranges, EncloseEveryNeuron) {
  Runtime runtime(1);
  for_each_seed(1500, [&](Rng& rng) {
    const Problem problem = planted_problem(rng, random_style(rng));
    const Root root(problem);
    const std::vector traces = sample_traces(rng, root.proof.program(), problem.box, 6);
    for (const Trace& values : traces) ASSERT_TRUE(encloses_all(root.goal.ranges(), values));
    const Detail detail = rng.pick({Detail::coarse, Detail::fine});
    for_each_target([&] {
      for (const Precision precision : {Precision::float32, Precision::float64}) {
        for (const Schedule& schedule : {Schedule{}, kAscent}) {
          const std::vector ranges =
              propagated(problem, {.schedule = schedule, .detail = detail, .every_neuron = true},
                         precision, runtime);
          for (const Trace& values : traces) ASSERT_TRUE(encloses_all(ranges, values));
        }
      }
    });
  });
}

TEST(Ranges, NarrowFromIntervalsToFixedSlopesToFreeSlopes) {
  Runtime runtime(1);
  double intervals = 0;
  double fixed = 0;
  double free = 0;
  for_each_seed(50, [&](Rng& rng) {
    const Problem problem = planted_problem(
        rng, {.width = 12, .depth = 4, .functions = {activation::Rectifier{}}, .products = false});
    intervals += total_width(Root(problem).goal.ranges());
    fixed += total_width(propagated(problem, {}, Precision::float32, runtime));
    free += total_width(propagated(problem, {.schedule = kAscent}, Precision::float32, runtime));
  });
  EXPECT_LT(fixed, 0.9 * intervals);
  EXPECT_LT(free, 0.99 * fixed);
}

TEST(Focus, LeavesOutWhatTheFormsDoNotRead) {
  Graph graph{.nodes = {{.size = 2}}, .inputs = {0}};
  graph.outputs = {append_relu(graph, append_affine(graph, 0, {{1, 1}, {1, -1}}, {0, 0}))};
  Problem problem(graph, {{-1, 1}, {-1, 1}});
  problem.limit_output(1, 0.5);
  const Root root(problem);
  std::vector<Index> neurons;
  Focus(root.goal.program()).find(root.goal, 1, neurons);
  EXPECT_EQ(neurons, std::vector<Index>{3});
}

/// The ranges of a fresh goal after a zonotope has narrowed some of its layers, or all.
std::vector<Interval> screened(Rng& rng, const Problem& problem, Runtime& runtime, bool all) {
  Root root(problem);
  root.enclosure.begin(root.goal);
  Zonotope zonotope(root.goal, root.enclosure, runtime, rng.one_in(2));
  for (Index id = 1; id < root.goal.program().layers(); ++id) {
    root.enclosure.step(root.goal);
    if (all || rng.one_in(2)) zonotope.narrow();
    root.enclosure.relax(rng.pick({Detail::coarse, Detail::fine}));
  }
  EXPECT_FALSE(root.goal.closed());
  return {root.goal.ranges().begin(), root.goal.ranges().end()};
}

TEST(Zonotope, EnclosesEveryNeuron) {
  Runtime runtime(2);
  for_each_seed(1500, [&](Rng& rng) {
    GraphStyle style = random_style(rng);
    if (rng.one_in(10)) style.inputs = style.width = 24;  // For several tiles.
    const Problem problem = planted_problem(rng, style);
    const Root root(problem);
    const std::vector traces = sample_traces(rng, root.proof.program(), problem.box, 6);
    for_each_target([&] {
      const std::vector ranges = screened(rng, problem, runtime, rng.one_in(2));
      for (const Trace& values : traces) ASSERT_TRUE(encloses_all(ranges, values));
    });
  });
}

TEST(Zonotope, IsNearlyExactWhereNoNeuronIsUnstable) {
  // y = 3 * relu(x1 + x2 + 5) - 3 * relu(x1 - x2 + 5) = 6 * x2, for which intervals give +-12.
  Graph graph{.nodes = {{.size = 2}}, .inputs = {0}};
  const Index hidden = append_relu(graph, append_affine(graph, 0, {{1, 1}, {1, -1}}, {5, 5}));
  graph.outputs = {append_affine(graph, hidden, {{3, -3}}, {0})};
  Problem problem(graph, {{-1, 1}, {-1, 1}});
  problem.limit_output(0, 0);
  Runtime runtime(1);
  for_each_seed(1, [&](Rng& rng) {
    const Interval range = screened(rng, problem, runtime, true).back();
    EXPECT_TRUE(range.contains(-6) && range.contains(6));
    EXPECT_LT(range.width(), 12 + 1e-12);
  });
}

/// The most by which a point misses an atom of the goal's only clause.
BigFloat excess(const Goal& goal, const Trace& values) {
  BigFloat most = -kInfinity;
  for (const Atom& atom : goal.clause(0)) {
    most = std::max(most, values[goal.program().form_neuron(atom.form)] - atom.limit.hi);
  }
  return most;
}

bool lies_in(const ProvenHalfSpace& half_space, const Trace& values) {
  if (half_space.offset() == -kInfinity) return true;
  BigFloat sum = half_space.offset();
  for (const auto [input, coefficient] : half_space.terms()) sum += values[input] * coefficient;
  return sum <= 0;
}

/// Proves limits on a few random sums of values and outputs, and gives them to the goal as rows.
void add_random_rows(Rng& rng, Root& root, Dual& dual, const std::vector<Trace>& traces) {
  const Program& program = root.proof.program();
  for (Index rows = rng.below(4); rows > 0 && !root.goal.closed(); --rows) {
    const std::vector form = random_form(rng, program);
    const std::vector<Question> questions{{.goal = &root.goal, .form = form}};
    dual.load(root.enclosure, questions, Dual::Slopes::free,
              rng.pick({Precision::float32, Precision::float64}));
    climb_fully(dual, kAscent);
    for (const Trace& values : traces) EXPECT_TRUE(holds_at(dual.row(0).row(), program, values));
    root.goal.apply(dual.row(0));
  }
}

/// Gives some lanes multipliers, step sizes and positions that no optimiser would.
void scramble_hints(Rng& rng, Dual& dual) {
  const auto wild = [&] {
    return rng.pick({awkward_value(rng), rng.uniform(0, 2), -1.0, kInfinity, std::nan("")});
  };
  for (int lane = 0; lane < dual.lanes(); ++lane) {
    const bool tame = rng.one_in(2);
    for (std::size_t k = 0; k < dual.multipliers(lane); ++k) {
      const double value = tame || rng.one_in(2) ? rng.uniform(0, 1) : wild();
      dual.set_multiplier(lane, k, value, tame ? 1 : wild());
    }
    if (tame) continue;
    WarmStart start = dual.warm_starts(1U << lane)[lane];
    for (Index i = 0; i < start.positions.size && test_device() == nullptr; ++i)
      start.positions.data.get()[i] = rng.below(1 << 16);
    for (float& multiplier : start.rows) multiplier = static_cast<float>(wild());
    dual.resume(lane, start);
  }
}

/// Returns how many facts that say something were put to the test.
int check_facts(const Dual& dual, const std::vector<Question>& questions,
                const std::vector<Trace>& traces) {
  int checked = 0;
  for (int lane = 0; lane < dual.lanes(); ++lane) {
    const Question& question = questions[lane];
    for (const Trace& values : traces) {
      if (!meets_splits(*question.goal, values)) continue;
      const BigFloat miss = excess(*question.goal, values);
      if (question.neuron == kNoIndex) {
        EXPECT_LE(dual.margin(lane).value(), miss) << "lane " << lane;
        EXPECT_TRUE(miss > 0 || lies_in(dual.half_space(lane), values)) << "lane " << lane;
        checked += std::isfinite(dual.margin(lane).value());
      } else if (question.clause == kNoIndex || miss <= 0) {
        const Constraint bound = dual.bound(lane).constraint();
        EXPECT_TRUE(meets(bound, values)) << "lane " << lane << ": " << bound.direction << " * "
                                          << values[bound.neuron] << " <= " << bound.limit;
        checked += std::isfinite(bound.limit);
      }
    }
  }
  return checked;
}

TEST(Dual, FactsHoldUnderSplitsAndRowsWhateverTheHints) {
  Dual dual(test_device());  // Shared, so that what one problem leaves behind meets the next.
  int checked = 0;
  for_each_target([&] {
    for_each_seed(seeds_for_device(1500), [&](Rng& rng) {
      const Problem problem = planted_problem(rng, random_style(rng));
      Root root(problem);
      const std::vector traces = sample_traces(rng, root.proof.program(), problem.box, 6);
      add_random_rows(rng, root, dual, traces);
      const std::vector leaves = random_leaves(rng, std::move(root.goal), root.enclosure);
      for (const Trace& values : traces) {
        EXPECT_TRUE(std::ranges::any_of(leaves, [&](auto& g) { return meets_splits(g, values); }));
      }

      const std::vector questions = random_questions(rng, leaves);
      const auto slopes = rng.one_in(4) ? Dual::Slopes::fixed : Dual::Slopes::free;
      dual.load(root.enclosure, questions, slopes,
                rng.pick({Precision::float32, Precision::float64}));
      for (int round = 0; round < 3; ++round) {
        dual.evaluate();
        checked += check_facts(dual, questions, traces);
        if (rng.one_in(4)) {
          dual.promote();
          check_facts(dual, questions, traces);
          dual.evaluate();
        }
        if (slopes == Dual::Slopes::free) dual.ascend(rng.pick({0.3, 0.3, 1e30}), 0.5);
        if (rng.one_in(2)) scramble_hints(rng, dual);
      }
    });
  });
  EXPECT_GT(checked, seeds_for_device(10'000));
}

TEST(Dual, ErrorIsSmallOnALinearNetwork) {
  const GraphStyle style{.depth = 0};
  Dual dual;
  for_each_seed(100, [&](Rng& rng) {
    const Problem problem = planted_problem(rng, style);
    const Root root(problem);
    const Index neuron = root.proof.program().form_neuron(0);
    const std::vector<Question> questions{{.goal = &root.goal, .neuron = neuron, .upper = true}};
    dual.load(root.enclosure, questions, Dual::Slopes::fixed, Precision::float32);
    dual.evaluate();
    EXPECT_LT(dual.bound(0).constraint().limit, root.goal.ranges()[neuron].hi + 1e-3);
    dual.promote();
    dual.evaluate();
    EXPECT_LT(dual.bound(0).constraint().limit, root.goal.ranges()[neuron].hi + 1e-11);
  });
}

TEST(Dual, BoundSurvivesOverflowInTheGradient) {
  Graph graph{.nodes = {{.size = 1}}, .inputs = {0}};
  const Index beyond_float = append_relu(graph, append_affine(graph, 0, {{1e20}}, {0}));
  graph.outputs = {append_affine(graph, beyond_float, {{1e-30}}, {0})};
  Problem problem(graph, {{1e19, 1e20}});
  problem.limit_output(0, 1e11);
  const Root root(problem);
  const std::vector<Question> questions{
      {.goal = &root.goal, .neuron = root.proof.program().form_neuron(0), .upper = true}};
  Dual dual;
  dual.load(root.enclosure, questions, Dual::Slopes::free, Precision::float32);
  climb_fully(dual, kAscent);
  EXPECT_GE(dual.bound(0).constraint().limit, BigFloat(1e20) * 1e20 * 1e-30);
  EXPECT_LT(dual.bound(0).constraint().limit, 1.01e10);
}

TEST(Dual, PromotionKeepsMultipliersWithTheirRows) {
  Graph graph{.nodes = {{.size = 1}}, .inputs = {0}};
  graph.outputs = {append_affine(graph, 0, {{1}}, {0})};
  Problem problem(graph, {{0, 1}});
  problem.limit_output(0, 1);
  Root root(problem);
  Dual dual;
  for (const double coefficient : {1e100, 1.0}) {  // Only the second row fits single precision.
    const std::vector<SideRow::Term> form{{.signal = {.neuron = 0}, .coefficient = coefficient}};
    const std::vector<Question> questions{{.goal = &root.goal, .form = form}};
    dual.load(root.enclosure, questions, Dual::Slopes::fixed, Precision::float64);
    dual.evaluate();
    root.goal.apply(dual.row(0));
  }
  const std::vector<Question> questions{{.goal = &root.goal, .clause = 0}};
  dual.load(root.enclosure, questions, Dual::Slopes::free, Precision::float32);
  dual.set_row_multiplier(0, 1, 0.5, 0);
  dual.promote();
  EXPECT_EQ(dual.warm_starts(1)[0].rows, (std::vector<float>{0, 0.5}));
}

/// Loads the refutation of the root's clause, and evaluates it once.
void evaluate_clause(Dual& dual, const Root& root, Precision precision = Precision::float64) {
  const std::vector<Question> questions{{.goal = &root.goal, .clause = 0}};
  dual.load(root.enclosure, questions, Dual::Slopes::free, precision);
  dual.evaluate();
}

TEST(Goal, ClippingKeepsEveryPointThatSatisfiesTheClause) {
  Dual dual;
  int shrunk = 0;
  for_each_seed(500, [&](Rng& rng) {
    const Problem problem = planted_problem(rng, random_style(rng), 3);
    Root root(problem);
    evaluate_clause(dual, root, rng.pick({Precision::float32, Precision::float64}));
    const std::vector half_spaces{dual.half_space(0)};
    root.goal.clip(half_spaces);
    ASSERT_FALSE(root.goal.closed());
    shrunk += total_width(root.goal.box()) < 0.99 * total_width(problem.box);

    const Index input = rng.below(problem.box.size());
    const double middle = root.goal.box()[input].centre();
    auto halves = std::move(root.goal).split_input(input, middle);
    for (Goal& half : halves) half.clip(half_spaces);
    for (const Trace& values : sample_traces(rng, root.proof.program(), problem.box, 12)) {
      if (excess(halves[0], values) > 0) continue;
      EXPECT_TRUE(std::ranges::any_of(halves, [&](const Goal& half) {
        return !half.closed() && encloses_all(half.ranges(), values);
      }));
    }
  });
  EXPECT_GT(shrunk, 30);
}

TEST(Goal, RefusesFactsAboutAnotherGoal) {
  const Problem problem = two_by_two(4.5);
  Root root(problem);
  auto [left, right] = std::move(root.goal).split_input(0, 0);
  root.enclosure.enclose(left, Detail::fine);
  Dual dual;
  std::vector<Question> questions{{.goal = &left, .clause = 0}, {.goal = &left, .neuron = 1}};
  dual.load(root.enclosure, questions, Dual::Slopes::fixed, Precision::float64);
  dual.evaluate();
  EXPECT_THROW(right.apply(dual.margin(0)), std::logic_error);
  EXPECT_THROW(right.apply(dual.bound(1)), std::logic_error);
  EXPECT_THROW(right.clip(std::vector{dual.half_space(0)}), std::logic_error);
  questions[0].goal = &right;
  EXPECT_THROW(dual.load(root.enclosure, questions, Dual::Slopes::fixed, Precision::float64),
               std::logic_error);
}

TEST(Goal, RefusesFactsFromAnotherProof) {
  const Problem holds = two_by_two(6.5);
  const Problem fails = two_by_two(3.5);
  const Root proved(holds);
  Root other(fails);
  Dual dual;
  evaluate_clause(dual, proved);
  EXPECT_THROW(other.goal.apply(dual.margin(0)), std::logic_error);
  EXPECT_FALSE(other.proof.complete());
}

TEST(Proof, StaysIncompleteIfAGoalIsDropped) {
  const Problem problem = two_by_two(6.5);
  for (const bool drop : {false, true}) {
    Root root(problem);
    auto [left, right] = std::move(root.goal).split_input(0, 0);
    const auto refute = [&](Goal goal) {
      root.goal = std::move(goal);
      root.enclosure.enclose(root.goal, Detail::fine);
      Dual dual;
      evaluate_clause(dual, root);
      root.goal.apply(dual.margin(0));
    };
    refute(std::move(left));
    EXPECT_FALSE(root.proof.complete());
    if (drop) {
      const Goal dropped = std::move(right);
    } else {
      refute(std::move(right));
    }
    EXPECT_EQ(root.proof.complete(), !drop);
  }
}

}  // namespace
}  // namespace cinch
