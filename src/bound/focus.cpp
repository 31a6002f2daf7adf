#include "bound/focus.hpp"

#include <algorithm>

#include "bound/tighten.hpp"

namespace cinch {
namespace {

/// Whether the layer's values are copies of far fewer outputs, or come from pairs of them, as in a
/// Softmax. A pair does gain from a bound of its own, so that goes only where it would be slow.
bool repeats(const Layer& layer) {
  constexpr std::size_t kFewestCopies = 256;
  constexpr std::size_t kFewestPairs = 4096;
  std::size_t entries = 0;
  std::size_t sources = 0;
  for (const auto& term : layer.affine.terms) {
    entries += term.map->cost();
    sources += term.map->cols;
  }
  if (layer.linear() || layer.size() < std::max(kFewestCopies, 4 * sources)) return false;
  return entries <= std::size_t{layer.size() < kFewestPairs ? 1U : 2U} * layer.size();
}

/// Whether a range is a point but for rounding.
bool is_thin(Interval range) {
  return range.width() <= 1e-12 * range.magnitude() && range.finite();
}

/// Whether there is nothing left to gain but rounding.
bool is_settled(const Goal& goal, Index layer, Index neuron) {
  const Layer& source = goal.program().layer(layer);
  if (is_thin(goal.ranges()[neuron])) return true;
  if (!source.products || source.response) return false;
  const bool first = neuron < goal.program().first_neuron(layer) + source.outputs();
  return is_thin(goal.ranges()[first ? neuron + source.outputs() : neuron - source.outputs()]);
}

}  // namespace

Focus::Focus(const Program& program) : worth_(program.neurons(), Worth::none) {
  std::fill(worth_.begin() + program.form_neuron(0), worth_.end(), Worth::if_unstable);
  for (Index id = program.layers(); id-- > 1;) {
    const Layer& layer = program.layer(id);
    const auto own = std::span(worth_).subspan(program.first_neuron(id), layer.size());
    if (layer.products)
      std::ranges::copy(own.first(layer.outputs()), own.subspan(layer.outputs()).begin());
    const bool skipped = repeats(layer);
    mark_sources(program, id, skipped ? Worth::always : Worth::if_unstable);
    if (skipped) std::ranges::fill(own, Worth::none);
  }
}

void Focus::mark_sources(const Program& program, Index layer, Worth worth) {
  const Index first = program.first_neuron(layer);
  for (const auto& [source, map] : program.layer(layer).affine.terms) {
    std::vector<bool> rows(map->row_sites());
    std::vector<bool> cols(map->col_sites());
    for (std::size_t place = 0; place < map->row_at.size(); ++place) {
      const Index row = map->row_at[place];
      if (row != kNoIndex && worth_[first + row] != Worth::none) rows[place / map->tap_rows] = true;
    }
    for (const LinearMap::Link& link : map->links) {
      if (rows[link.row_site]) cols[link.col_site] = true;
    }
    for (std::size_t place = 0; place < map->col_at.size(); ++place) {
      if (map->col_at[place] == kNoIndex || !cols[place / map->tap_cols]) continue;
      Worth& known = worth_[program.first_neuron(source) + map->col_at[place]];
      known = std::max(known, worth);
    }
  }
}

void Focus::find(const Goal& goal, Index layer, std::vector<Index>& neurons) const {
  const Program& program = goal.program();
  find_unstable(goal, layer, neurons);
  std::erase_if(neurons, [&](Index neuron) {
    return worth_[neuron] != Worth::if_unstable || is_settled(goal, layer, neuron);
  });
  const std::size_t unstable = neurons.size();
  for (Index neuron = program.first_neuron(layer); neuron < program.first_neuron(layer + 1);
       ++neuron) {
    if (worth_[neuron] == Worth::always && !is_thin(goal.ranges()[neuron]))
      neurons.push_back(neuron);
  }
  if (neurons.size() > unstable) sort_by_site(program, layer, neurons);
}

}  // namespace cinch
