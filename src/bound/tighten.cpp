#include "bound/tighten.hpp"

#include <algorithm>

#include "bound/response.hpp"

namespace cinch {
namespace {

/// Whether the nonlinearity that reads neuron i of the layer is linear on its ranges.
bool is_stable(const Layer& layer, Index i, std::span<const Interval> ranges) {
  if (!layer.products) return is_linear(layer.function(i), ranges[i]);
  if (!layer.response) return false;
  const Index output = i % layer.outputs();
  const Interval known =
      slopes(*layer.response, output, ranges[output], ranges[output + layer.outputs()]);
  return known.lo == known.hi;
}

}  // namespace

double tighten(Goal& goal, const Enclosure& enclosure, std::span<const Question> questions,
               const Tightening& how, Runtime& runtime) {
  struct Answer {
    std::optional<ProvenBound> bound;
    double error = 0;
  };
  std::vector<Answer> answers(questions.size());
  runtime.for_each_tile(
      questions, how.parallel, [&](Dual& dual, std::span<const Question> tile, std::size_t first) {
        if (runtime.deadline().passed()) return;
        dual.load(enclosure, tile, how.schedule.slopes(), how.precision);
        for (int lane = 0; lane < dual.lanes() && how.before; ++lane)
          how.before(dual, lane, tile[lane]);
        climb(dual, how.schedule, runtime.deadline(), [] { return false; }, [] {});
        promote_if(dual, [&](int lane) {
          return dual.error(lane) > how.promote_above * goal.ranges()[tile[lane].neuron].width();
        });
        for (int lane = 0; lane < dual.lanes(); ++lane) {
          answers[first + lane] = {dual.bound(lane), dual.error(lane)};
          if (how.after) how.after(dual, lane, tile[lane]);
        }
      });
  double error = 0;
  for (const Answer& answer : answers) {
    if (answer.bound) goal.apply(*answer.bound);
    error += answer.error;
  }
  return error;
}

void find_unstable(const Goal& goal, Index layer, std::vector<Index>& neurons) {
  const Program& program = goal.program();
  const Layer& source = program.layer(layer);
  const Index first = program.first_neuron(layer);
  neurons.clear();
  for (Index i = 0; i < source.size() && !source.linear(); ++i) {
    if (!is_stable(source, i, goal.ranges().subspan(first))) neurons.push_back(first + i);
  }
  sort_by_site(program, layer, neurons);
}

void sort_by_site(const Program& program, Index layer, std::vector<Index>& neurons) {
  if (program.layer(layer).affine.terms.empty()) return;
  const Index first = program.first_neuron(layer);
  const auto& places = program.map(layer, 0).rows().places;
  const auto site = [&](Index neuron) { return std::pair(places[neuron - first].site, neuron); };
  if (!std::ranges::is_sorted(neurons, {}, site)) std::ranges::sort(neurons, {}, site);
}

}  // namespace cinch
