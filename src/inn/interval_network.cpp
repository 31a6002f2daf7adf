#include "inn/interval_network.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bound/relaxation.hpp"
#include "cinch/error.hpp"

namespace cinch {
namespace {

/// Why a layer cannot be merged, or null.
const char* obstacle(const Layer& layer, Index id, Index sources) {
  constexpr std::size_t kMostWeights = std::size_t{1} << 25;
  if (layer.products) return "multiplies two variables";
  if (layer.pool) return "takes maxima";
  if (std::ranges::any_of(layer.affine.terms, [&](const auto& t) { return t.source + 1 != id; }))
    return "reads a layer other than the one before it, as a skip connection or a maximum does";
  if (layer.functions.size() > 1) return "has a different activation for each neuron";
  if (!layer.linear() && !is_continuous(layer.function(0))) {
    return "has an activation that is not continuous";
  }
  if (std::size_t{layer.size()} * sources > kMostWeights) return "is too large as a dense matrix";
  return nullptr;
}

}  // namespace

bool IntervalLayer::is_relu() const {
  const auto* rectifier = function ? std::get_if<activation::Rectifier>(&*function) : nullptr;
  return rectifier != nullptr && rectifier->slope == 0;
}

bool IntervalLayer::is_wide(Index unit) const {
  double width = bias[unit].width();
  double size = bias[unit].magnitude();
  for (const Interval weight : row(unit)) {
    width += weight.width();
    size += weight.magnitude();
  }
  return width > 1e-12 * size;
}

bool IntervalLayer::is_wide() const {
  for (Index unit = 0; unit < bias.size(); ++unit) {
    if (is_wide(unit)) return true;
  }
  return false;
}

IntervalNetwork as_chain(const Program& program, std::span<const Interval> box) {
  IntervalNetwork network{{.known = {box.begin(), box.end()}}};
  for (Index id = 1; id < program.layers(); ++id) {
    const Layer& layer = program.layer(id);
    const Index sources = network.back().size();
    if (const char* cause = obstacle(layer, id, sources)) {
      throw Error(fmt::format(
          "the network cannot be merged: {} {}",
          id + 1 < program.layers() ? fmt::format("the layer {:?}", layer.name) : "its last layer",
          cause));
    }
    IntervalLayer next{.sources = sources,
                       .weights = std::vector<Interval>(std::size_t{layer.size()} * sources),
                       .bias = layer.affine.bias,
                       .known = std::vector(layer.size(), Interval::whole())};
    if (!layer.linear()) next.function = layer.function(0);
    for (const Affine::Term& term : layer.affine.terms) {
      term.map->for_each([&](Index row, Index col, std::size_t at) {
        next.weights[(std::size_t{row} * sources) + col] += term.map->weight(at);
      });
    }
    network.push_back(std::move(next));
  }
  return network;
}

LayerRanges step(const IntervalLayer& layer, const LayerRanges& sources) {
  LayerRanges ranges(layer.size());
  for (Index unit = 0; unit < layer.size(); ++unit) {
    UnitRange& range = ranges[unit];
    range.sum = layer.bias.empty() ? layer.known[unit] : layer.bias[unit];
    for (Index source = 0; source < layer.sources; ++source)
      range.sum += layer.row(unit)[source] * sources[source].read;
    range.image = layer.function ? image(*layer.function, range.sum) : range.sum;
    range.value = intersect(range.image, layer.known[unit]);
    if (range.value.empty()) range.value = range.image;
    range.read = range.value - layer.offset(unit);
    if (!layer.offsets.empty()) range.read.lo = std::max(range.read.lo, 0.0);
  }
  return ranges;
}

std::vector<LayerRanges> propagate(const IntervalNetwork& network) {
  std::vector<LayerRanges> ranges;
  for (const IntervalLayer& layer : network)
    ranges.push_back(step(layer, ranges.empty() ? LayerRanges() : ranges.back()));
  return ranges;
}

}  // namespace cinch
