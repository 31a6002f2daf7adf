// Small random graphs that use every kind of node and of linear map.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "graph/graph.hpp"
#include "support/activations.hpp"
#include "support/awkward.hpp"

namespace cinch {

struct GraphStyle {
  Index inputs = 3;
  Index width = 6;  ///< The most elements of a node.
  Index depth = 3;  ///< The number of nonlinear nodes.
  std::vector<Activation> functions = total_activations();
  bool products = true;
  bool radii = false;    ///< Whether some weights and biases are known only within intervals.
  bool extreme = false;  ///< Whether some weights are huge, tiny or apt to cancel.
};

/// The size of one map's weights, or of one box.
inline double random_scale(Rng& rng, const GraphStyle& style) {
  if (!style.extreme || rng.one_in(2)) return 1;
  return rng.pick({1e4, 1e8, 1e-8, 1e20, 1e-20, 1e30, 1e-30, 1e-42, 1e150, 1e-150, 1e-310});
}

inline Interval random_weight(Rng& rng, const GraphStyle& style, double scale) {
  const double sign = rng.sign();
  const bool round = rng.one_in(style.extreme ? 2 : 8);
  const double centre = scale * sign * (round ? rng.pick({0.0, 1.0, 1.0}) : rng.uniform(0, 1));
  if (!style.radii || !rng.one_in(3)) return centre;
  return Interval::around(centre, scale * rng.pick({1e-16, 1e-7, 1e-2}));
}

/// Every element once, in random order, with holes that fill whole sites.
inline std::vector<Index> random_places(Rng& rng, Index size, Index channels) {
  std::vector<Index> places = all_indices(size);
  places.resize(std::size_t{channels} * ((size / channels) + 1), kNoIndex);
  rng.shuffle(places);
  return places;
}

/// A dense matrix, a convolution, a sparse matrix, or one that only moves and scales.
inline LinearMap random_map(Rng& rng, const GraphStyle& style, Index rows, Index cols) {
  LinearMap map = LinearMap::sparse(rows, cols, {});
  Index taps = 0;
  switch (rng.below(5)) {
    case 0:
      map.tap_rows = rng.between(1, 5);
      map.tap_cols = rng.between(1, 3);
      map.row_at = random_places(rng, rows, map.tap_rows);
      map.col_at = random_places(rng, cols, map.tap_cols);
      taps = 3;
      for (Index site = 0; site < map.row_sites(); ++site) {
        for (Index tap = 0; tap < taps; ++tap) {
          if (!rng.one_in(5)) map.links.push_back({site, (site + tap) % map.col_sites(), tap});
        }
      }
      break;
    case 1:
      for (; taps < 2 * rows; ++taps) map.links.push_back({rng.below(rows), rng.below(cols), taps});
      break;
    case 2:
      rng.shuffle(map.col_at);
      for (; taps < std::min(rows, cols); ++taps) map.links.push_back({taps, taps, taps});
      break;
    default:
      map.tap_rows = rows;
      map.tap_cols = cols;
      map.links = {{0, 0, taps++}};
  }
  map.weights.resize(taps * map.tap_size());
  const double scale = random_scale(rng, style);
  for (std::size_t at = 0; at < map.weights.size(); ++at) {
    map.set_weight(at, random_weight(rng, style, scale));
  }
  return map;
}

/// Some sides are single numbers.
inline std::vector<Interval> random_box(Rng& rng, const GraphStyle& style) {
  const double scale = random_scale(rng, style);
  const double radius = scale * rng.pick({1.0, 1.0, 0.1, style.extreme ? 1e-9 : 0.3});
  std::vector<Interval> box(style.inputs);
  for (Interval& side : box) {
    const double centre = scale * rng.uniform(-1, 1);
    side = Interval::around(centre, rng.one_in(8) ? 0 : radius);
  }
  return box;
}

namespace detail {

class GraphDrawer {
 public:
  GraphDrawer(Rng& rng, const GraphStyle& style) : rng_(rng), style_(style) {}

  Graph draw() && {
    const Index first = rng_.between(1, style_.inputs);
    graph_.inputs = {add(first, Input{})};
    if (first < style_.inputs) graph_.inputs.push_back(add(style_.inputs - first, Input{}));
    std::vector<Index> sources = graph_.inputs;
    for (Index level = 0; level < style_.depth; ++level) sources = {nonlinear(sources)};
    graph_.outputs = {affine(sources, rng_.between(1, 3))};
    if (rng_.one_in(3)) graph_.outputs.push_back(any_node());
    graph_.precision = Precision::float64;
    return std::move(graph_);
  }

 private:
  Index add(Index size, decltype(Node::operation) operation) {
    graph_.nodes.push_back({.size = size, .operation = std::move(operation)});
    return static_cast<Index>(graph_.nodes.size() - 1);
  }
  Index any_node() { return rng_.below(graph_.nodes.size()); }

  /// May add a residual connection, and may be followed by a second map.
  Index affine(std::vector<Index> sources, Index size) {
    if (rng_.one_in(3)) sources.push_back(any_node());
    Affine node;
    for (const Index source : sources) {
      const Index cols = graph_.nodes[source].size;
      const bool skip = cols == size && rng_.one_in(4);
      node.terms.push_back(
          {source, std::make_shared<const LinearMap>(skip ? LinearMap::identity(size)
                                                          : random_map(rng_, style_, size, cols))});
    }
    const double scale = random_scale(rng_, style_) / 2;
    for (Index i = 0; i < size; ++i) node.bias.push_back(random_weight(rng_, style_, scale));
    const Index id = add(size, std::move(node));
    return rng_.one_in(4) ? affine({id}, size) : id;
  }

  Index nonlinear(const std::vector<Index>& sources) {
    const Index size = rng_.between(2, style_.width);
    const Index operand = affine(sources, size);
    if (style_.products && rng_.one_in(6)) {
      return add(size, Product{operand, rng_.one_in(3) ? operand : affine(sources, size)});
    }
    if (rng_.one_in(6)) {
      Maximum node{.source = operand, .starts = {0}};
      for (Index window = 0; window < size; ++window) {
        for (Index k = rng_.between(1, 3); k > 0; --k) node.members.push_back(rng_.below(size));
        node.starts.push_back(static_cast<Index>(node.members.size()));
      }
      return add(size, std::move(node));
    }
    Elementwise node{.source = operand};
    node.functions.resize(rng_.one_in(3) ? size : 1);
    for (Activation& function : node.functions) function = rng_.pick(style_.functions);
    return add(size, std::move(node));
  }

  Rng& rng_;
  const GraphStyle& style_;
  Graph graph_;
};

}  // namespace detail

/// It has one or two inputs and outputs. The second output may be any node, even an input.
inline Graph random_graph(Rng& rng, const GraphStyle& style) {
  return detail::GraphDrawer(rng, style).draw();
}

/// Tame or extreme, with or without radii, and as often made of lines as not.
inline GraphStyle random_style(Rng& rng) {
  return {.inputs = rng.between(1, 5),
          .width = rng.pick<Index>({3, 6, 12}),
          .depth = rng.between(1, 3),
          .functions = rng.one_in(2) ? total_activations() : piecewise_linear_activations(),
          .radii = rng.one_in(3),
          .extreme = rng.one_in(2)};
}

}  // namespace cinch
