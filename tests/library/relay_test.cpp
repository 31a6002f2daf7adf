#include "search/relay.hpp"

#include "library/archive.hpp"
#include "search/solver.hpp"
#include "support/brute_force.hpp"
#include "support/problem.hpp"

namespace cinch {
namespace {

struct Outcome {
  bool sat = false;
  bool proved = true;
  int pieces = 0;
};

/// Cuts every run short at a random moment, and gives each subproblem a run of its own. The time
/// grows with the generation, so that they end.
void solve_in_pieces(Rng& rng, const Problem& problem, const std::optional<Remainder>& start,
                     double seconds, Outcome& outcome) {
  constexpr int kMostPieces = 50;
  const double limit = ++outcome.pieces > kMostPieces ? 30 : rng.uniform(0, seconds);
  Runtime runtime(1, Deadline(limit));
  Relay relay(start, rng.between(1, 4));
  const Options options{.method = rng.pick({Method::automatic, Method::branch}), .attack = false};
  const Verdict verdict =
      solve(problem.graph, problem.query, options, runtime, {.relay = &relay}).verdict;
  outcome.sat = outcome.sat || verdict == Verdict::sat;
  if (verdict == Verdict::timed_out && !relay.stopped() && outcome.pieces <= kMostPieces)
    return solve_in_pieces(rng, problem, start, 2 * seconds, outcome);
  if (!relay.left() || outcome.pieces > kMostPieces) {
    outcome.proved = outcome.proved && verdict == Verdict::unsat;
    return;
  }
  const Remainder left = unpack_remainder(pack(*relay.left()), problem.query);
  for (const Subproblem& subproblem : left.subproblems) {
    if (!outcome.sat)
      solve_in_pieces(rng, problem, Remainder{left.layer_sizes, {subproblem}}, 2 * seconds,
                      outcome);
  }
}

TEST(Relay, PiecesAgreeWithBruteForce) {
  // The first is branched on by inputs, and the second by neurons.
  for (const Index inputs : {4, 60}) {
    SCOPED_TRACE(testing::Message() << inputs << " inputs");
    GraphStyle style{.inputs = inputs, .width = 4, .depth = 2, .products = false};
    style.functions = piecewise_linear_activations();
    for_each_seed(12, [&](Rng& rng) {
      const Problem region{random_graph(rng, style), random_box(rng, style)};
      const double least = brute_force_minimum(region.graph, region.box);
      for (const double shift : {-1e-4, 1e-4}) {
        // Only one of the clauses can hold.
        Problem problem = region;
        problem.limit_output(0, least + shift);
        const Atom near = std::exchange(problem.query.formula.atoms, {})[0];
        const Atom far{.form = near.form, .limit = least - 2e-4};
        Formula::Choice& choice = problem.query.formula.choices.emplace_back();
        choice = {{.atoms = {near}}, {.atoms = {far}}};
        rng.shuffle(choice);

        // Those that take long in one piece are left out.
        Runtime alone(1, Deadline(0.05));
        const Result whole = solve(problem.graph, problem.query, {.attack = false}, alone);
        if (whole.verdict == Verdict::timed_out) continue;
        Outcome outcome;
        solve_in_pieces(rng, problem, std::nullopt, alone.deadline().elapsed(), outcome);
        EXPECT_EQ(outcome.sat, shift > 0);
        EXPECT_EQ(outcome.proved, shift < 0);
      }
    });
  }
}

TEST(Relay, AGoalThatIsNotHandedOverLeavesNoPieces) {
  const Problem problem = two_by_two(4.5);
  Proof proof(problem.graph, problem.query, problem.box);
  const auto [below, above] = std::move(proof.next_goals().at(0)).split_input(0, 0);
  EXPECT_FALSE(proof.hand_over(std::array{&below, &below}, {}, {}));
  EXPECT_EQ(proof.hand_over(std::array{&below, &above}, {}, {}).value().subproblems.size(), 2);
}

TEST(Relay, BoxesStandForTheirGoalOnlyIfNoneIsMissing) {
  const Problem problem = two_by_two(4.5);
  Proof proof(problem.graph, problem.query, problem.box);
  const Goal goal = std::move(proof.next_goals().at(0));
  Attempt attempt(goal);
  const auto [below, above] = attempt.take().split_input(0, 0);
  const auto left = [&](const std::vector<const Goal*>& boxes) {
    return proof.hand_over(std::array{&goal}, {&attempt, 1}, boxes).value().subproblems;
  };
  EXPECT_EQ(left({&below, &above}).size(), 2);
  const std::vector whole = left({&below});
  ASSERT_EQ(whole.size(), 1);
  for (const Subproblem::Range& narrowed : whole[0].ranges) EXPECT_GE(narrowed.neuron, 2);
}

TEST(Relay, RefusesAPieceOfAnotherNetworkOrOneCutShort) {
  const Problem problem = two_by_two(4.5);
  Proof proof(problem.graph, problem.query, problem.box);
  Remainder left = proof.hand_over({}, {}, {}).value();
  const std::string bytes = pack(left);
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(unpack_remainder(bytes.substr(0, size), problem.query), Error);
  ++left.layer_sizes[1];
  EXPECT_THROW(Proof(problem.graph, problem.query, problem.box).resume(left), Error);
}

}  // namespace
}  // namespace cinch
