// The backend's closed-form gradients, against finite differences.
#include "backend/tile.hpp"
#include "bound/proof.hpp"
#include "support/device.hpp"
#include "support/problem.hpp"
#include "support/targets.hpp"

namespace cinch {
namespace {

constexpr double kStep = 1e-6;

/// A plan for a problem's forms, in which every nonlinear neuron is relaxed.
struct Planned {
  Program program;
  Planner planner;

  explicit Planned(const Problem& problem)
      : program(simplify(problem.graph, form_matrix(problem.query),
                         std::vector(problem.box.size(), Interval::whole()))) {
    std::vector<NeuronState> states;
    for (Index id = 0; id < program.layers(); ++id) {
      const Layer& layer = program.layer(id);
      states.resize(states.size() + layer.size(),
                    layer.linear() ? NeuronState::identity : NeuronState::relaxed);
    }
    planner.plan(program, states, std::vector{Signal{.neuron = program.form_neuron(0)}}, true);
  }

  [[nodiscard]] const Plan& plan() const { return planner.current(); }
};

Lanes<double> random_lanes(Rng& rng, double lo, double hi) {
  Lanes<double> lanes{};
  for (double& value : lanes) value = rng.uniform(lo, hi);
  return lanes;
}

/// Random planes and rows: the gradient is the same formula whether or not they bound anything.
void fill_dual(Rng& rng, const Planned& planned, backend::DualBuffers<double>& buffers) {
  const Plan& plan = planned.plan();
  buffers.bias = backend::point_buffers<double>(planned.program, plan).bias;
  buffers.totals.resize(1);
  buffers.charge.resize(plan.neurons.size());
  buffers.input_radius.assign(planned.program.inputs(), 0.5);
  buffers.positions.resize(plan.relaxed.size());
  buffers.incoming.resize(plan.relaxed.size());
  buffers.primal.resize(plan.relaxed.size());
  for (std::size_t index = 0; index < plan.relaxed.size(); ++index) {
    auto& chains = buffers.chains.emplace_back();
    chains.coefficients = static_cast<Index>(buffers.coefficients.size());
    buffers.coefficients.push_back(0);
    for (int side = 0; side < 2; ++side) {
      const Index planes = chains.planes[side] = rng.between(1, 4);
      buffers.positions[index][side].value = random_lanes(rng, 0, planes - 1);
      buffers.coefficients.push_back(planes - 1);
      const Index plane_size = plan.relaxed[index].partner == kNoIndex ? 2 : 3;
      for (Index k = 0; k < planes * plane_size; ++k) {
        buffers.coefficients.push_back(rng.uniform(-1, 1));
      }
    }
  }
  buffers.rows.resize(4);
  for (auto& row : buffers.rows) {
    row.limit = random_lanes(rng, -1, 1);
    row.multiplier.value = random_lanes(rng, 0.1, 1);
  }
  std::vector<backend::RowTerm> terms;
  const auto add_term = [&](bool output, Index slot) {
    terms.push_back({output, slot, rng.below(buffers.rows.size()), rng.uniform(-1, 1)});
  };
  for (Index slot = 0; slot < plan.neurons.size(); slot += rng.between(1, 5)) add_term(false, slot);
  for (const Plan::Relaxed& neuron : plan.relaxed) {
    if (rng.one_in(3)) add_term(true, neuron.slot);
  }
  std::ranges::stable_sort(terms, {}, &backend::RowTerm::row);
  backend::connect_rows(plan, terms, buffers);
}

TEST(Gradient, OfTheDualAgreesWithFiniteDifferences) {
  for_each_target([] {
    for_each_seed(seeds_for_device(40), [](Rng& rng) {
      const Planned planned(planted_problem(rng, {}));
      backend::Tile<backend::DualBuffers<double>> tile(test_device());
      constexpr backend::Parts kParameters = backend::kPositions | backend::kRows;
      fill_dual(rng, planned, tile.reset(planned.plan()));
      tile.write(kParameters | backend::kRelaxed);
      tile.run(backend::kBackward);
      // At a rate of zero nothing moves, and with no momentum Adam's mean is the gradient.
      tile.run(backend::kForward);
      auto& buffers = tile.write(kParameters);

      const auto check = [&](backend::Parameter<double>& parameter) {
        const Index lane = rng.below(kLanes);
        const auto value_after = [&](double step) {
          tile.write(kParameters);
          parameter.value[lane] += step;
          tile.run(backend::kBackward);
          const double value = tile.read(backend::kTotals).totals[0].estimate[lane];
          parameter.value[lane] -= step;
          return value;
        };
        EXPECT_NEAR(parameter.mean[lane], (value_after(kStep) - value_after(-kStep)) / (2 * kStep),
                    1e-6);
      };
      for (auto& row : buffers.rows) check(row.multiplier);
      for (auto& sides : buffers.positions) std::ranges::for_each(sides, check);
    });
  });
}

TEST(Gradient, OfTheNetworkAgreesWithTheGraph) {
  GraphStyle style;
  std::erase_if(style.functions,
                [](const Activation& function) { return !is_continuous(function); });
  for_each_target([&] {
    for_each_seed(seeds_for_device(100), [&](Rng& rng) {
      const Problem problem = planted_problem(rng, style);
      const Planned planned(problem);
      const Plan& plan = planned.plan();
      const Plan::Range inputs = plan.steps[0].slots;
      const Index output = planned.planner.slot(planned.program.form_neuron(0));
      const Index lane = rng.below(kLanes);
      std::vector<double> point(style.inputs);
      for (double& x : point) x = rng.uniform(-1, 1);

      backend::Tile<backend::PointBuffers<double>> tile(test_device());
      auto& buffers = tile.reset(plan) = backend::point_buffers<double>(planned.program, plan);
      for (Index slot = inputs.begin; slot < inputs.end; ++slot) {
        buffers.sides[slot - inputs.begin].point[lane] = point[plan.neurons[slot]];
      }
      tile.run(backend::kEvaluate);
      tile.write(backend::kFormValues);
      const double value = evaluate<double>(problem.graph, point)[0];
      const double scale = 1 + std::abs(value);
      EXPECT_NEAR(buffers.values[output][lane], value, 1e-11 * scale);

      buffers.values[output].fill(1);
      tile.run(backend::kDifferentiate);
      tile.read(backend::kInputValues);
      for (Index input = 0; input < style.inputs; ++input) {
        const auto value_after = [&](double step) {
          std::vector moved = point;
          moved[input] += step;
          return evaluate<double>(problem.graph, moved)[0];
        };
        const Index slot = planned.planner.slot(input);
        EXPECT_NEAR(slot == kNoIndex ? 0 : buffers.values[slot][lane],
                    (value_after(kStep) - value_after(-kStep)) / (2 * kStep), 1e-6 * scale);
      }
    });
  });
}

}  // namespace
}  // namespace cinch
