// No bound or row that is derived under an assumption may exclude a point that meets it.
#include "refine/planted.hpp"

#include <stdexcept>

#include "bound/cover.hpp"
#include "hull/lazy_hulls.hpp"
#include "refine/clause_bounds.hpp"
#include "refine/refinement.hpp"
#include "search/range_search.hpp"
#include "search/solver.hpp"
#include "support/root.hpp"

namespace cinch {
namespace {

constexpr Schedule kAscent{15, 0.7, 0.95, 0.5};

Planted plant_any(Rng& rng, Index clauses) {
  return plant(rng, rng.one_in(2) ? random_style(rng) : residual_relu(rng.between(2, 6)), clauses);
}

int count_narrowed(std::span<const Interval> before, std::span<const Interval> after) {
  int count = 0;
  for (std::size_t i = 0; i < before.size(); ++i)
    count += after[i].width() < 0.9 * before[i].width();
  return count;
}

std::vector<Interval> ranges_of(const Goal& goal) {
  return {goal.ranges().begin(), goal.ranges().end()};
}

TEST(Refinement, RoundsAndHullRowsKeepThePlantedPoint) {
  Runtime runtime(1);
  int narrowed = 0;
  std::size_t rows = 0;
  for_each_seed(400, [&](Rng& rng) {
    const Planted planted = plant_any(rng, rng.between(1, 3));
    Root root(planted.problem);
    const std::vector<Interval> before = ranges_of(root.goal);
    const auto choice = rng.pick({LazyHulls::Choice::by_dual, LazyHulls::Choice::by_width});
    // It outlives the rounds, so that rows of old groups meet neurons that have become stable.
    LazyHulls hulls(root.goal, root.enclosure, {.block = 8, .size = rng.pick({2, 3})}, choice,
                    runtime);
    for (int round = 0; round < 3; ++round) {
      Assessment assessment = assess(root.goal, root.enclosure, kAscent, runtime);
      rows += hulls.round(assessment);
      ASSERT_TRUE(covers(root.goal, planted.values));
      Refinement(root.goal, root.enclosure, runtime)
          .round(assessment, {.schedule = kAscent, .inputs = rng.below(6)});
      ASSERT_TRUE(covers(root.goal, planted.values));
    }
    narrowed += count_narrowed(before, root.goal.ranges());
  });
  EXPECT_GT(narrowed, 2000);
  EXPECT_GT(rows, 200);
}

TEST(Refinement, UnderASplitKeepsThePlantedPointOnItsSide) {
  Runtime runtime(1);
  int split = 0;
  for_each_seed(300, [&](Rng& rng) {
    const Planted planted = plant_any(rng, 1);
    Root root(planted.problem);
    if (root.enclosure.relaxed().empty()) return;
    const Index neuron = root.enclosure.relaxed()[rng.below(root.enclosure.relaxed().size())];
    const Interval range = root.goal.ranges()[neuron];
    const double point = std::clamp(range.centre(), range.lo, range.hi);
    auto halves = std::move(root.goal).split_range(neuron, point);
    Goal& half = halves[planted.values[neuron] <= point ? 0 : 1];
    root.enclosure.enclose(half, Detail::fine);
    const Assessment assessment = assess(half, root.enclosure, kAscent, runtime);
    Refinement(half, root.enclosure, runtime).round(assessment, {.schedule = kAscent, .inputs = 4});
    EXPECT_TRUE(covers(half, planted.values));
    EXPECT_EQ(root.proof.open_goals(), 2);
    ++split;
  });
  EXPECT_GT(split, 200);
}

TEST(RangeSearch, KeepsEveryPointOfTheBox) {
  Runtime runtime(1);
  int narrowed = 0;
  for_each_seed(200, [&](Rng& rng) {
    const Planted planted = plant_any(rng, rng.between(1, 2));
    Root root(planted.problem);
    const std::vector<Interval> before = ranges_of(root.goal);
    std::vector<Index> neurons;
    for (Index layer = 1; layer < root.goal.program().layers(); ++layer) {
      find_unstable(root.goal, layer, neurons);
      search_ranges(root.goal, root.enclosure, neurons, rng.pick({1, 4, 30}), runtime);
      root.enclosure.enclose(root.goal, Detail::fine);
    }
    EXPECT_TRUE(covers(root.goal, planted.values));
    for (const Trace& values : sample_traces(rng, root.goal.program(), planted.problem.box, 8))
      EXPECT_TRUE(encloses_all(root.goal.ranges(), values));
    narrowed += count_narrowed(before, root.goal.ranges());
  });
  EXPECT_GT(narrowed, 500);
}

TEST(Goal, ClausesRowHoldsWhereAnyClauseDoes) {
  int rows = 0;
  for_each_seed(400, [&](Rng& rng) {
    const Planted planted = plant_any(rng, rng.between(1, 4));
    Root root(planted.problem);
    const std::optional<ProvenRow> row = root.goal.clauses_row();
    if (!row) return;
    ++rows;
    root.goal.apply(*row);
    EXPECT_TRUE(covers(root.goal, planted.values));
  });
  EXPECT_GT(rows, 150);
}

TEST(Goal, ExclusiveClausesLeaveEachPointToSomeGoal) {
  Runtime runtime(1);
  std::size_t denials = 0;
  for_each_seed(400, [&](Rng& rng) {
    const Planted planted = plant_any(rng, rng.between(2, 5));
    Root root(planted.problem);
    if (rng.one_in(2)) assess(root.goal, root.enclosure, kAscent, runtime);
    std::vector<Goal> leaves;
    // A goal that is divided again must not deny the clauses that its siblings took.
    for (Goal& part : std::move(root.goal).split_clauses(rng.between(1, 3), rng.one_in(2))) {
      for (Goal& leaf : std::move(part).split_clauses(rng.between(1, 2), true)) {
        denials += leaf.rows().size();
        leaves.push_back(std::move(leaf));
      }
    }
    EXPECT_EQ(root.proof.open_goals(), leaves.size());
    EXPECT_TRUE(std::ranges::any_of(
        leaves, [&](const Goal& leaf) { return static_cast<bool>(covers(leaf, planted.values)); }));
  });
  EXPECT_GT(denials, 500);
}

/// x <= -0.5 or x <= 0.5, with x in [-1, 1].
Problem nested_clauses() {
  Problem problem({.nodes = {{.size = 1}}, .inputs = {0}, .outputs = {0}}, {{-1, 1}});
  problem.limit_output(0, 0);
  problem.query.formula.atoms.clear();
  problem.query.formula.choices = {{{.atoms = {{0, -0.5}}}, {.atoms = {{0, 0.5}}}}};
  return problem;
}

TEST(Goal, ACopyDeniesNoClauseThatItLacks) {
  const Problem problem = nested_clauses();
  const Root root(problem);
  for (const Index clause : {0, 1})
    EXPECT_TRUE(Attempt(root.goal, clause).take().split_clauses(1, true)[0].rows().empty());
}

ProvenBound bound_of(const Enclosure& enclosure, const Question& question) {
  Dual dual;
  dual.load(enclosure, {&question, 1}, Dual::Slopes::fixed, Precision::float64);
  dual.evaluate();
  return dual.bound(0);
}

TEST(Goal, RefusesWhatHoldsUnderAnotherAssumption) {
  const Problem problem = nested_clauses();
  Root root(problem);
  EXPECT_THROW(root.goal.apply(bound_of(root.enclosure, {&root.goal, 0, 0})), std::logic_error);
  std::vector<Goal> parts = std::move(root.goal).split_clauses();
  // They still share their ranges, so neither may narrow them.
  EXPECT_THROW(parts[0].apply(bound_of(root.enclosure, {parts.data(), kNoIndex, 0})),
               std::logic_error);
  for (Goal& part : parts) root.enclosure.enclose(part, Detail::fine);
  EXPECT_THROW(parts[0].apply(parts[1].range_row(0, true)), std::logic_error);
  EXPECT_THROW(parts[0].apply(parts[1].clauses_row().value()), std::logic_error);
  EXPECT_THROW(parts[0].apply(Cover(parts[1], 0, true).bound()), std::logic_error);
  EXPECT_THROW(Attempt(parts[1]).conclude(parts[0]), std::logic_error);
  const Index other = parts[0].clauses()[0].index;
  EXPECT_THROW(parts[1].apply(bound_of(root.enclosure, {&parts[1], other, 0})), std::logic_error);
}

TEST(Cover, GivesItsWeakestBoundAndRefusesOthers) {
  constexpr Index kFirst = 2;
  constexpr Index kSecond = 4;  // y1 - y2, which is at most 0 where the first neuron is off.
  const Problem problem = two_by_two(3.5);
  const Root root(problem);
  Cover cover(root.goal, kSecond, true);
  cover.split(0, {.output = kFirst, .cut = {.point = 0, .last_piece_below = 0}});
  const auto answer = [&](std::size_t part, Index neuron, bool upper) {
    return bound_of(root.enclosure, {&cover.part(part), kNoIndex, neuron, upper});
  };
  Dual dual;
  const Question off{&cover.part(0), kNoIndex, kSecond, true};
  dual.load(root.enclosure, {&off, 1}, Dual::Slopes::free, Precision::float64);
  climb(dual, kAscent, Deadline(), [] { return false; }, [] {});
  EXPECT_NEAR(dual.bound(0).constraint().limit, 0, 1e-9);
  cover.apply(0, dual.bound(0));
  EXPECT_EQ(cover.weakest(), 1);
  EXPECT_GE(cover.bound().constraint().limit, 2);
  EXPECT_THROW(cover.apply(1, dual.bound(0)), std::logic_error);
  EXPECT_THROW(cover.apply(1, answer(1, kFirst, true)), std::logic_error);
  EXPECT_THROW(cover.apply(1, answer(1, kSecond, false)), std::logic_error);
}

TEST(Attempt, RefutesOnlyWhatAllOfItsPartsDo) {
  Runtime runtime(1);
  int refuted = 0;
  for_each_seed(300, [&](Rng& rng) {
    const Planted planted = plant_any(rng, 3);
    Root root(planted.problem);
    const std::vector<Interval> before = ranges_of(root.goal);
    const std::size_t open = root.goal.clauses().size();
    for (const Index clause : {kNoIndex, Index{0}, Index{1}, Index{2}}) {
      Attempt attempt(root.goal, clause);
      const Index input = rng.below(root.goal.box().size());
      for (Goal& half : attempt.take().split_input(input, point_in(rng, root.goal.box()[input]))) {
        if (rng.one_in(4)) continue;
        Enclosure enclosure;
        enclosure.enclose(half, Detail::fine);
        const Assessment assessment = assess(half, enclosure, kAscent, runtime);
        Refinement(half, enclosure, runtime).round(assessment, {.schedule = kAscent, .inputs = 2});
      }
      attempt.conclude(root.goal);
      ASSERT_TRUE(covers(root.goal, planted.values));
    }
    EXPECT_EQ(ranges_of(root.goal), before);
    EXPECT_FALSE(root.proof.complete());
    refuted += static_cast<int>(open - root.goal.clauses().size());
  });
  EXPECT_GT(refuted, 20);
}

TEST(Attempt, CannotStartFromAGoalThatWasMovedFrom) {
  const Problem problem = nested_clauses();
  Root root(problem);
  Goal moved = std::move(root.goal);
  EXPECT_THROW(Attempt(root.goal).conclude(moved), std::logic_error);  // NOLINT(*-use-after-move)
  EXPECT_FALSE(root.proof.complete());
}

TEST(Solver, NeverProvesClausesOfWhichOneIsPlanted) {
  for_each_seed(100, [&](Rng& rng) {
    // With this many inputs, the default method works on neurons.
    GraphStyle style = rng.one_in(3) ? random_style(rng) : residual_relu(0);
    style.inputs = 24;
    const Planted planted = plant(rng, style, rng.between(2, 5));
    for (const auto& [method, labels] : {std::pair(Method::refine, 1),
                                         {Method::refine, 2},
                                         {Method::refine, 3},
                                         {Method::hull, 1},
                                         {Method::automatic, 1}}) {
      Runtime runtime(1, Deadline(0.02));  // The answer may hang on rounding.
      const Result result =
          solve(planted.problem.graph, planted.problem.query,
                {.method = method, .attack = false, .labels_at_once = labels}, runtime);
      EXPECT_NE(result.verdict, Verdict::unsat) << static_cast<int>(method) << ", " << labels;
    }
  });
}

void expect_within(std::span<const Narrowed> bounds, std::span<const BigFloat> values,
                   bool satisfied) {
  ASSERT_EQ(bounds.size(), values.size());
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const auto [lower, upper] = satisfied ? bounds[i].after : bounds[i].before;
    EXPECT_TRUE(encloses({lower, upper}, values[i]));
  }
}

TEST(Tighten, BoundsHoldForTheTensorsTheyName) {
  Runtime runtime(1);
  int tensors = 0;
  for_each_seed(100, [&](Rng& rng) {
    const Index clauses = rng.between(1, 3);
    Planted planted = plant_any(rng, clauses);
    Graph& graph = planted.problem.graph;
    const Query& query = planted.problem.query;
    for (Index id = 0; id < graph.nodes.size(); ++id) graph.nodes[id].name = std::to_string(id);
    const TightenResult result = tighten_clauses(graph, query, {.rounds = 2}, runtime);
    ASSERT_EQ(result.clauses.size(), clauses);

    const std::vector<BigFloat> outputs = evaluate<BigFloat>(graph, planted.input);
    for (const TightenedClause& clause : result.clauses) {
      const bool satisfied = std::ranges::all_of(
          query.formula.choices[0][clause.number - 1].atoms, [&](const Atom& atom) {
            return detail::value_of(query.forms[atom.form], planted.input, outputs) <=
                   atom.limit.hi;
          });
      ASSERT_FALSE(satisfied && clause.empty);
      if (clause.empty) continue;
      expect_within(clause.inputs, Trace(planted.input.begin(), planted.input.end()), satisfied);
      for (const TightenedLayer& layer : clause.layers) {
        if (layer.tensor.empty()) continue;
        Graph probe = graph;
        probe.outputs = {static_cast<Index>(std::stoi(layer.tensor))};
        expect_within(layer.neurons, evaluate<BigFloat>(probe, planted.input), satisfied);
        ++tensors;
      }
    }
  });
  EXPECT_GT(tensors, 200);
}

}  // namespace
}  // namespace cinch
