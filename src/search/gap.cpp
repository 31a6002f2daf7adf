#include "search/gap.hpp"

#include <algorithm>

namespace cinch {

backend::Tents Gap::tents() const {
  // Within these limits no score overflows or vanishes in single precision.
  const auto narrow = [](double size) {
    return size > 0 ? static_cast<float>(std::clamp(size, 1e-24, 1e30)) : 0;
  };
  backend::Tents tents{};
  for (int side = 0; side < 2; ++side) {
    tents[side] = {narrow(height[side]), static_cast<float>(std::clamp(peak[side], -1e30, 1e30)),
                   narrow(1 / (peak[side] - range.lo)), narrow(1 / (range.hi - peak[side]))};
  }
  return tents;
}

Gap measure_gap(const Program& program, Index neuron, const std::array<Domain, 2>& operands,
                const Relaxation& relaxation) {
  const Interval range = operands[0].range;
  Gap gap{.range = range, .peak = {range.centre(), range.centre()}};
  if (relaxation.exact) return gap;
  constexpr double kUnbounded = 1e30;
  const Index id = program.layer_of(neuron);
  const Layer& layer = program.layer(id);
  if (!range.finite() || !relaxation.image.finite()) {
    gap.height.fill(kUnbounded);
    return gap;
  }
  if (layer.response) {
    const auto middle = [&](const Fan& fan) {
      const auto& [slopes, offset] = fan.planes[fan.start];
      return (slopes[0] * range.centre()) + (slopes[1] * operands[1].range.centre()) + offset;
    };
    gap.height.fill((middle(relaxation.sides[1]) - middle(relaxation.sides[0])) / 2);
    return gap;
  }
  if (layer.products) {
    gap.height.fill(range.width() * operands[1].range.width() / 4);
    return gap;
  }
  const Activation& function = layer.function(neuron - program.first_neuron(id));
  const auto measure = [&](double z) {
    const double value = activate(function, z);
    for (int side = 0; side < 2; ++side) {
      const Fan& fan = relaxation.sides[side];
      double distance = kInfinity;
      for (int i = 0; i < fan.size; ++i) {
        distance = std::min(distance,
                            std::abs((fan.planes[i].slopes[0] * z) + fan.planes[i].offset - value));
      }
      if (distance > gap.height[side]) {
        gap.height[side] = distance;
        gap.peak[side] = z;
      }
    }
  };
  if (range.contains(0)) measure(0);
  if (!std::holds_alternative<activation::Rectifier>(function)) {
    for (const double share : {0.2, 0.5, 0.8}) measure(range.lo + (share * range.width()));
  }
  return gap;
}

void measure_gaps(const Enclosure& enclosure, std::vector<Gap>& gaps) {
  const Program& program = enclosure.program();
  gaps.clear();
  for (const Index neuron : enclosure.relaxed()) {
    const Layer& layer = program.layer(program.layer_of(neuron));
    const Index partner = layer.products ? neuron + layer.outputs() : neuron;
    gaps.push_back(measure_gap(program, neuron,
                               {{{enclosure.ranges()[neuron]}, {enclosure.ranges()[partner]}}},
                               enclosure.relaxation(static_cast<Index>(gaps.size()))));
  }
}

std::vector<backend::Tents> measure_tents(const Enclosure& enclosure) {
  std::vector<Gap> gaps;
  measure_gaps(enclosure, gaps);
  std::vector<backend::Tents> tents(gaps.size());
  std::ranges::transform(gaps, tents.begin(), &Gap::tents);
  return tents;
}

}  // namespace cinch
