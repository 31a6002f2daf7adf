// Threads that help with one tile's passes.
#include "backend/cpu/crew.hpp"

#include <thread>

#include "bound/ascent.hpp"
#include "support/root.hpp"

namespace cinch {
namespace {

/// Always has threads to spare.
class EagerCrew final : public backend::Crew {
 public:
  int calls = 0;

  [[nodiscard]] Index idle_threads() const override { return 2; }
  void enlist(Index helpers, const std::function<void(Index)>& member) override {
    ++calls;
    std::vector<std::jthread> threads;
    for (Index helper = 1; helper <= helpers; ++helper) threads.emplace_back(member, helper);
    member(0);
  }
};

TEST(Crew, EachPartOfEachStepRunsOnce) {
  EagerCrew crew;
  backend::Board::with_helpers(&crew, [](backend::Board* board) {
    for (Index step = 0; step < 3000; ++step) {
      const Index parts = 1 + (step % backend::Board::kMostParts);
      std::vector<int> runs(parts);
      board->share_out(parts, [&](Index part) {
        if (step % 100 == 0) std::this_thread::yield();
        ++runs[part];
      });
      ASSERT_EQ(runs, std::vector(parts, 1));
    }
  });
}

TEST(Crew, HelpChangesNoResult) {
  Rng rng(0);
  Graph graph{.nodes = {{.size = 33}}, .inputs = {0}};
  Index last = 0;
  for (const Index size : {2101, 99, 1}) {
    std::vector weights(size, std::vector<double>(graph.nodes[last].size));
    for (auto& row : weights) std::ranges::generate(row, [&] { return rng.uniform(-1, 1); });
    last = append_affine(graph, last, weights, std::vector<Interval>(size));
    if (size > 1) last = append_relu(graph, last);
  }
  graph.outputs = {last};
  Problem problem(graph, std::vector<Interval>(33, {-1, 1}));
  problem.limit_output(0, 0);
  const Root root(problem);

  const auto ascend = [&](backend::Crew* crew) {
    Dual dual(nullptr, crew);
    const Question question{&root.goal, 0};
    dual.load(root.enclosure, {&question, 1}, Dual::Slopes::free, Precision::float32);
    std::vector<double> seen;
    climb(
        dual, {10, 0.5, 0.9, 0.5}, Deadline(), [] { return false; },
        [&] { seen.insert(seen.end(), {dual.estimate(0), dual.error(0)}); });
    return seen;
  };
  EagerCrew crew;
  const std::vector alone = ascend(nullptr);
  EXPECT_EQ(ascend(&crew), alone);
  EXPECT_GT(crew.calls, 0);
  EXPECT_GT(alone[alone.size() - 2], alone[0]);
}

}  // namespace
}  // namespace cinch
