// VNN-LIB of either version, and the joining of its networks.
#include "fuzz.hpp"
#include "io/vnnlib.hpp"
#include "query/cases.hpp"
#include "query/join.hpp"
#include "query/satisfy.hpp"

namespace cinch {
namespace {

/// A graph that fits the declaration, with constant outputs.
Graph stand_in(const DeclaredNetwork& network) {
  Graph graph;
  for (const DeclaredTensor& tensor : network.tensors) {
    (tensor.free() ? graph.inputs : graph.outputs)
        .push_back(static_cast<Index>(graph.nodes.size()));
    Node& node = graph.nodes.emplace_back(Node{.size = tensor.size});
    if (!tensor.free()) node.operation = Affine{{}, std::vector<Interval>(tensor.size, 1)};
  }
  return graph;
}

}  // namespace

void fuzz(std::string_view bytes) {
  const Property property = parse_vnnlib("property", bytes);
  static_cast<void>(input_hull(property.query));
  if (property.networks.empty()) return;
  std::vector<Graph> graphs;
  for (const DeclaredNetwork& network : property.networks) graphs.push_back(stand_in(network));
  const Joined joined = join(property, std::move(graphs), Sharing::equal_inputs);
  const std::vector inputs(joined.query.inputs, 0.5);
  satisfies(joined.query, inputs, evaluate<double>(joined.graph, inputs), Precision::float32);
  for (const LinearForm& form : property.query.forms)
    declared_name(property, form.terms.back().variable);
}

}  // namespace cinch
