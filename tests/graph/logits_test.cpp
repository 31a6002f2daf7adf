#include "graph/logits.hpp"

#include "graph/evaluate.hpp"
#include "graph/network.hpp"
#include "support/problem.hpp"

namespace cinch {
namespace {

Index append(Graph& graph, Index source, const Activation& function) {
  graph.nodes.push_back(
      {.size = graph.nodes[source].size, .operation = Elementwise{source, {function}}});
  return static_cast<Index>(graph.nodes.size() - 1);
}

Index append_sparse(Graph& graph, Index source, Index rows,
                    const std::vector<LinearMap::Entry>& entries, Interval bias) {
  const auto map =
      std::make_shared<const LinearMap>(LinearMap::sparse(rows, graph.nodes[source].size, entries));
  graph.nodes.push_back(
      {.size = rows, .operation = Affine{{{source, map}}, std::vector(rows, bias)}});
  return static_cast<Index>(graph.nodes.size() - 1);
}

/// The defaults make a Softmax of two inputs.
struct Pairwise {
  std::vector<LinearMap::Entry> differences = {{0, 1, 1}, {0, 0, -1}, {1, 0, 1}, {1, 1, -1}};
  std::vector<LinearMap::Entry> totals = {{0, 0, 1}, {1, 1, 1}};
  Interval shift = 0;
  Interval one = 1;

  [[nodiscard]] Graph graph() const {
    Graph graph{.nodes = {{.size = 2}}, .inputs = {0}};
    const Index powers =
        append(graph, append_sparse(graph, 0, 2, differences, shift), activation::Exp{});
    graph.outputs = {
        append(graph, append_sparse(graph, powers, 2, totals, one), activation::Reciprocal{})};
    return graph;
  }
};

TEST(Logits, AreFoundBehindAnExactSoftmaxAlone) {
  const Graph logits = before_softmax(Pairwise().graph()).value_or(Graph());
  EXPECT_EQ(evaluate<double>(logits, std::vector{0.5, -2.0}), std::vector({0.5, -2.0}));

  EXPECT_FALSE(before_softmax(Pairwise{.shift = {0, 1e-9}}.graph()));
  EXPECT_FALSE(before_softmax(Pairwise{.one = -1}.graph()));
  EXPECT_FALSE(before_softmax(Pairwise{.totals = {{0, 1, 1}, {1, 0, 1}}}.graph()));
  EXPECT_FALSE(before_softmax(Pairwise{.totals = {{0, 0, 1}, {1, 1, 2}}}.graph()));
  EXPECT_FALSE(before_softmax(Pairwise{.totals = {{0, 0, 1}, {1, 1, 1}, {1, 0, -1}}}.graph()));
  EXPECT_FALSE(before_softmax(Pairwise{.totals = {{0, 0, 1}}}.graph()));
  EXPECT_FALSE(before_softmax(
      Pairwise{.differences = {{0, 1, -1}, {0, 0, 1}, {1, 0, -1}, {1, 1, 1}}}.graph()));
}

TEST(Simplify, MergesTwoSignsUnlessTheFirstHasAnotherReader) {
  for (const bool shared : {false, true}) {
    Graph graph{.nodes = {{.size = 1}}, .inputs = {0}};
    const Index first = append(graph, 0, activation::Sign{});
    graph.outputs = {
        append(graph, append_sparse(graph, first, 1, {{0, 0, 1}}, 0.1), activation::Sign{})};
    if (shared) graph.outputs.push_back(first);
    const Network network = simplify(graph);
    EXPECT_EQ(network.size(), shared ? 4 : 3);
    EXPECT_EQ(activate(network[1].function(0), 0.0), shared ? 0 : 1);
    EXPECT_EQ(activate(network[1].function(0), -1e-300), -1);
  }
}

}  // namespace
}  // namespace cinch
