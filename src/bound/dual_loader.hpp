// Trusted: fills the buffers of the dual pass, and with them its charges for rounding.
//
// The pass may use any multipliers, so those it computes are taken as exact, and only what they
// fail to cancel is charged. With u the unit roundoff and m a bound on magnitudes:
//
//   affine map   multipliers * W is off by gamma(n) * |multipliers| * |W|, which meets the sources'
//                values: gamma(n) * |W| * m per unit of multiplier. n counts the weight's
//                conversion.
//   relaxation   slope and offset are a sum along a chain, and then multiplied.
//   rows         a sum of n products is added to a multiplier, which meets the neuron's signal.
//   the total    each term is converted, multiplied and summed: `rounding` times its magnitude.
//   underflow    each operation may also be off by the least normal number, times what it meets.
#pragma once

#include <algorithm>

#include <utility>

#include "bound/row_loader.hpp"

namespace cinch {

template <class T>
class Dual::Loader {
 public:
  Loader(Dual& dual, backend::DualBuffers<T>& buffers)
      : dual_(dual), enclosure_(*dual.enclosure_), plan_(dual.plan()), buffers_(buffers) {}

  void load() {
    RowLoader<T> rows(dual_, buffers_);
    const auto terms = static_cast<double>((3 * plan_.neurons.size()) + plan_.relaxed.size() +
                                           buffers_.rows.size());
    buffers_.settings.rounding =
        as_charge<T>(gamma<T>(backend::kTermsPerFlush + 8) + gamma<double>(terms + 8));
    load_slots();
    load_relaxed();
    rows.charge();
    buffers_.totals.resize(1);
  }

 private:
  static Index length(const backend::Chains& chains, Index plane_size) {
    return 3 + ((chains.planes[0] + chains.planes[1]) * plane_size);
  }
  [[nodiscard]] Index plane_size(Index index) const {
    return plan_.relaxed[index].partner == kNoIndex ? 2 : 3;
  }
  [[nodiscard]] std::uint8_t planes_used(const Fan& fan) const {
    return dual_.slopes_ == Slopes::free ? fan.size : 1;
  }
  [[nodiscard]] double magnitude(Index slot) const {
    return slot == kNoIndex ? 0 : enclosure_.ranges()[plan_.neurons[slot]].magnitude();
  }

  void load_slots() {
    const std::size_t slots = plan_.neurons.size();
    buffers_.bias.resize(slots);
    buffers_.charge.resize(slots);
    const double rounding = buffers_.settings.rounding;
    const Program& program = enclosure_.program();

    double operations = 0;
    for (Index layer = 0; layer < plan_.steps.size(); ++layer) {
      const Plan::Step& step = plan_.steps[layer];
      const double count = step.slots.end - step.slots.begin;
      if (count == 0) continue;
      operations += count * ((2 * program.fan_out(layer)) + 16) * (1 + enclosure_.largest_[layer]);
      if (layer == 0) continue;
      double longest_sum = 0;
      double tiny_weights = 0;
      for (const Plan::Term& term : step.terms.of(plan_.terms)) {
        longest_sum = std::max(longest_sum, program.fan_out(term.source));
        tiny_weights += program.fan_in(layer) * kUnderflow<T> * enclosure_.largest_[term.source];
      }
      const double product_rounding = gamma<T>(longest_sum + 2);
      for (Index slot = step.slots.begin; slot < step.slots.end; ++slot) {
        const auto [size, doubt, bias] = enclosure_.row(plan_.neurons[slot]);
        buffers_.bias[slot] = static_cast<T>(bias);
        buffers_.charge[slot] = as_charge<T>((product_rounding * size) +
                                             (rounding * std::abs(bias)) + doubt + tiny_weights);
      }
    }
    dual_.underflow_ =
        2 * kUnderflow<T> * operations * (1 + static_cast<double>(buffers_.rows.size()));

    const Plan::Range inputs = plan_.steps[0].slots;
    buffers_.input_radius.resize(inputs.end - inputs.begin);
    for (Index slot = inputs.begin; slot < inputs.end; ++slot) {
      const Interval side = enclosure_.ranges()[plan_.neurons[slot]];
      const double centre = side.centre();
      buffers_.bias[slot] = static_cast<T>(centre);
      buffers_.input_radius[slot - inputs.begin] =
          static_cast<T>(std::max(side.hi - centre, centre - side.lo));
      buffers_.charge[slot] = as_charge<T>(rounding * side.magnitude());
    }
  }

  /// Calls `write(k, value)` for each of one neuron's coefficients, laid out as `chains` says.
  template <class Write>
  void write_chains(Index index, const Relaxation& relaxation, const backend::Chains& chains,
                    Write write) const {
    const Index operands = plane_size(index) - 1;
    const std::array<double, 2> reach{magnitude(plan_.relaxed[index].slot),
                                      magnitude(plan_.relaxed[index].partner)};
    Index k = 1;
    double largest = 0;  // Over both sides: the sum of the magnitudes of a chain's terms.
    for (int side = 0; side < 2; ++side) {
      const Fan& fan = relaxation.sides[side];
      const int used = planes_used(fan);
      write(k++, static_cast<T>(used - 1));
      Plane previous{};
      double size = 0;
      for (int i = 0; i < chains.planes[side]; ++i) {
        const Plane& plane = fan.planes[used == 1 ? fan.start : std::min(i, used - 1)];
        for (Index operand = 0; operand < operands; ++operand) {
          const double difference = plane.slopes[operand] - previous.slopes[operand];
          write(k++, static_cast<T>(difference));
          size += std::abs(difference) * reach[operand];
        }
        write(k++, static_cast<T>(plane.offset - previous.offset));
        size += std::abs(plane.offset - previous.offset);
        previous = plane;
      }
      largest = std::isnan(size) ? kInfinity : std::max(largest, size);
    }
    constexpr double kOperations = (2 * kMostPlanes) + 4;
    write(0, as_charge<T>(((gamma<T>(kOperations) + buffers_.settings.rounding) * largest) +
                          (2 * kOperations * kUnderflow<T> * (1 + reach[0] + reach[1]))));
  }

  void load_relaxed() {
    const std::size_t count = plan_.relaxed.size();
    buffers_.chains.resize(count);
    if (buffers_.positions.size() < count) {
      buffers_.positions.resize(count);
      buffers_.incoming.resize(count);
      buffers_.primal.resize(count);
      buffers_.stakes.resize(count);
    }
    buffers_.coefficients.clear();
    buffers_.lane_coefficients.clear();
    dual_.relaxed_at_.assign(plan_.neurons.size(), kNoIndex);
    for (Index index = 0; index < count; ++index) {
      const Index slot = plan_.relaxed[index].slot;
      dual_.relaxed_at_[slot] = index;
      const Index stored = enclosure_.relaxed_index(plan_.neurons[slot]);
      const Relaxation& relaxation = enclosure_.relaxation(stored);
      backend::Chains& chains = buffers_.chains[index];
      chains = {static_cast<Index>(buffers_.coefficients.size()), stored};
      for (int side = 0; side < 2; ++side) {
        chains.planes[side] = planes_used(relaxation.sides[side]);
        chains.start[side] = chains.planes[side] > 1 ? relaxation.sides[side].start : 0;
      }
      const Fan& fan = relaxation.sides[relaxation.sides[0].size > 1 ? 0 : 1];
      if (fan.size > 1)
        chains.spread =
            static_cast<float>(std::abs(fan.planes[1].slopes[0] - fan.planes[0].slopes[0]) *
                               enclosure_.ranges()[plan_.neurons[slot]].width());
      buffers_.coefficients.resize(chains.coefficients + length(chains, plane_size(index)));
      write_chains(index, relaxation, chains, [&](Index k, T value) {
        buffers_.coefficients[chains.coefficients + k] = value;
      });
    }
    load_splits();
  }

  /// Gives some lanes of one relaxed neuron their own planes. The others keep what they have.
  void override_lanes(Index index, std::span<const Relaxation* const> relaxations) {
    const backend::Chains old = buffers_.chains[index];
    backend::Chains chains = old;
    chains.coefficients = static_cast<Index>(buffers_.lane_coefficients.size());
    chains.by_lane = true;
    for (const Relaxation* relaxation : relaxations) {
      if (relaxation == nullptr) continue;
      for (int side = 0; side < 2; ++side) {
        chains.planes[side] = std::max(chains.planes[side], planes_used(relaxation->sides[side]));
      }
    }
    const Index width = plane_size(index);
    auto& all = buffers_.lane_coefficients;
    all.resize(chains.coefficients + length(chains, width));

    // Longer chains end in differences of zero.
    const Index old_lower = 2 + (old.planes[0] * width);
    for (Index k = 0; k < length(old, width); ++k) {
      Lanes<T>& to = all[chains.coefficients + k +
                         (k < old_lower ? 0 : (chains.planes[0] - old.planes[0]) * width)];
      to.fill(buffers_.coefficients[old.coefficients + k]);
    }
    for (std::size_t lane = 0; lane < relaxations.size(); ++lane) {
      if (relaxations[lane] == nullptr) continue;
      write_chains(index, *relaxations[lane], chains,
                   [&](Index k, T value) { all[chains.coefficients + k][lane] = value; });
    }
    buffers_.chains[index] = chains;
  }

  /// Each lane's latest split of a neuron gives that neuron's planes there.
  void load_splits() {
    std::vector<std::pair<Index, std::array<const Relaxation*, kLanes>>> overrides;
    std::vector<Index> override_at;
    for (int lane = 0; lane < dual_.lanes(); ++lane) {
      dual_.questions_[lane].goal->for_each_pending_split([&](const Split& split) {
        const Index slot = dual_.planner_.slot(split.output);
        const Index index = slot == kNoIndex ? kNoIndex : dual_.relaxed_at_[slot];
        if (index == kNoIndex) return;
        override_at.resize(plan_.relaxed.size(), kNoIndex);
        if (override_at[index] == kNoIndex) {
          override_at[index] = static_cast<Index>(overrides.size());
          overrides.push_back({index, {}});
        }
        const Relaxation*& latest = overrides[override_at[index]].second[lane];
        if (latest == nullptr) latest = &split.relaxation;
      });
    }
    dual_.narrowed_.clear();
    for (const auto& [index, relaxations] : overrides) {
      override_lanes(index, relaxations);
      dual_.narrowed_.push_back(index);
    }
    buffers_.candidates.resize(
        std::max(buffers_.candidates.size(), backend::kHands + overrides.size()));
  }

  Dual& dual_;
  const Enclosure& enclosure_;
  const Plan& plan_;
  backend::DualBuffers<T>& buffers_;
};

}  // namespace cinch
