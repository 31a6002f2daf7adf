// Trusted: a row has its terms only if `connect_rows` lists them under their layers.
#include "backend/buffers.hpp"

#include <algorithm>
#include <tuple>

namespace cinch::backend {

template <class T>
void connect_rows(const Plan& plan, std::vector<RowTerm>& terms, DualBuffers<T>& buffers) {
  Index next = 0;
  for (Index row = 0; row < buffers.rows.size(); ++row) {
    buffers.rows[row].taps.begin = next;
    while (next < terms.size() && terms[next].row == row) ++next;
    buffers.rows[row].taps.end = buffers.rows[row].taps.begin;
  }
  std::ranges::sort(
      terms, {}, [](const RowTerm& term) { return std::tuple(term.output, term.slot, term.row); });
  buffers.tapped.clear();
  buffers.taps.clear();
  buffers.row_taps.resize(terms.size());
  buffers.tapped_in.assign(plan.steps.size(), {});
  const auto slots = static_cast<Index>(plan.neurons.size());
  Index places = slots;
  std::size_t layer = 0;
  for (Index i = 0; i < terms.size(); ++i) {
    const auto [output, slot, row, coefficient] = terms[i];
    const bool first = i == 0 || terms[i - 1].output != output;
    if (first || terms[i - 1].slot != slot) {
      if (first) layer = plan.steps.size() - 1;
      while (slot >= plan.steps[layer].slots.end) --layer;
      const auto at = static_cast<Index>(buffers.tapped.size());
      Plan::Range& range = buffers.tapped_in[layer][output ? 1 : 0];
      range = {range.size() == 0 ? at : range.begin, at + 1};
      buffers.tapped.push_back({slot, {i, i}});
      if (!output) ++places;
    }
    ++buffers.tapped.back().taps.end;
    buffers.taps.push_back({row, static_cast<T>(coefficient)});
    buffers.row_taps[buffers.rows[row].taps.end++] = {output ? slot : places - 1,
                                                      static_cast<T>(coefficient)};
  }
  if (buffers.values.size() < places) buffers.values.resize(places);
}

template <class T>
PointBuffers<T> point_buffers(const Program& program, const Plan& plan) {
  PointBuffers<T> buffers;
  buffers.values.resize(plan.neurons.size());
  buffers.bias.resize(plan.neurons.size());
  buffers.function_of.resize(plan.relaxed.size());
  buffers.derivatives.resize(plan.relaxed.size());
  buffers.sides.resize(plan.steps[0].slots.size());
  buffers.kept.resize(buffers.sides.size());
  for (Index id = 1; id < plan.steps.size(); ++id) {
    const Layer& layer = program.layer(id);
    const Plan::Step& step = plan.steps[id];
    const auto position = [&](Index slot) { return plan.neurons[slot] - program.first_neuron(id); };
    for (Index slot = step.slots.begin; slot < step.slots.end; ++slot)
      buffers.bias[slot] = static_cast<T>(layer.affine.bias[position(slot)].centre());
    const auto first = static_cast<Index>(buffers.functions.size());
    const auto& functions = layer.response ? layer.response->functions : layer.functions;
    std::ranges::copy(functions, std::back_inserter(buffers.functions));
    for (Index index = step.relaxed.begin; index < step.relaxed.end; ++index) {
      Index& code = buffers.function_of[index];
      code = first + (functions.size() > 1 ? position(plan.relaxed[index].slot) : 0);
      if (layer.products)
        code = layer.response ? (2 * code) + (layer.response->infinitesimal ? 1 : 0) : kNoIndex;
    }
  }
  return buffers;
}

template void connect_rows(const Plan&, std::vector<RowTerm>&, DualBuffers<float>&);
template void connect_rows(const Plan&, std::vector<RowTerm>&, DualBuffers<double>&);
template PointBuffers<float> point_buffers(const Program&, const Plan&);
template PointBuffers<double> point_buffers(const Program&, const Plan&);

}  // namespace cinch::backend
