#include "bound/assess.hpp"

#include <algorithm>
#include <iterator>

#include "query/ball.hpp"

namespace cinch {
namespace {

void resume(Dual& dual, int lane, const Question& question, const Assessment& previous) {
  dual.resume(lane, previous.start);
  if (question.clause != previous.clause) return;
  const std::size_t atoms = question.goal->clause(question.clause).size();
  for (std::size_t k = 0; k < atoms && atoms > 1; ++k)
    dual.set_multiplier(lane, k, previous.multipliers[k], 1);
}

Assessment read_lane(Dual& dual, int lane, const Question& question,
                     std::span<const Lanes<float>> outputs) {
  const Goal& goal = *question.goal;
  const Index neurons = goal.program().neurons();
  Assessment result{.clause = question.clause,
                    .estimate = dual.estimate(lane),
                    .start = dual.warm_starts(1U << lane)[lane],
                    .corner = corner(dual, lane, goal)};
  for (std::size_t k = 0; k < dual.multipliers(lane); ++k)
    result.multipliers.push_back(dual.multiplier(lane, k));
  dual.for_each_input(lane, [&](Index input, double coefficient) {
    result.spread += std::abs(coefficient) * goal.box()[input].width();
  });
  result.pull.resize(neurons);
  result.outputs.resize(neurons);
  for (std::size_t slot = 0; slot < outputs.size(); ++slot)
    result.outputs[dual.plan().neurons[slot]] = outputs[slot][lane];
  result.values = result.outputs;
  dual.for_each_value([&](Index neuron, const auto& multipliers) {
    result.pull[neuron] = static_cast<float>(multipliers[lane]);
  });
  dual.for_each_relaxed([&](Index neuron, const auto& multipliers, const auto& primal) {
    result.pull[neuron] = static_cast<float>(multipliers[lane]);
    result.values[neuron] = static_cast<float>(primal[lane]);
  });
  return result;
}

}  // namespace

std::vector<double> centre_of(std::span<const Interval> box) {
  std::vector<double> centre(box.size());
  std::ranges::transform(box, centre.begin(), &Interval::centre);
  return centre;
}

std::vector<double> corner(const Dual& dual, int lane, const Goal& goal) {
  const auto& ball = goal.source().ball;
  std::vector<double> point = ball ? ball->nearest(goal.box()) : centre_of(goal.box());
  const std::span<const double> in_ball = dual.minimiser(lane);
  std::size_t next = 0;
  dual.for_each_input(lane, [&](Index input, double coefficient) {
    if (!in_ball.empty()) {
      point[input] = in_ball[next++];
    } else if (coefficient != 0) {
      point[input] = coefficient > 0 ? goal.box()[input].lo : goal.box()[input].hi;
    }
  });
  return point;
}

Assessment assess(Goal& goal, const Enclosure& enclosure, const Schedule& schedule,
                  Runtime& runtime, const Assessment* previous) {
  std::vector<Question> questions;
  for (const auto& open : goal.clauses()) questions.push_back({&goal, open.index});
  std::vector<std::optional<ProvenMargin>> margins(questions.size());
  std::vector<Assessment> tiles(tile_count(questions.size()));
  runtime.for_each_tile(
      questions, true, [&](Dual& dual, std::span<const Question> tile, std::size_t first) {
        dual.load(enclosure, tile, schedule.slopes(), Precision::float32);
        for (int lane = 0; lane < dual.lanes() && previous != nullptr; ++lane)
          resume(dual, lane, tile[lane], *previous);
        std::vector<Lanes<float>> outputs(schedule.steps > 0 ? dual.plan().neurons.size() : 0);
        float ascents = 0;
        climb_to_refute(dual, schedule, runtime.deadline(), [&] {
          const float weight = 1 / ++ascents;
          dual.for_each_output([&](std::size_t slot, const auto& values) {
            Lanes<float> mean = outputs[slot];
            for (int lane = 0; lane < kLanes; ++lane)
              mean[lane] += weight * (static_cast<float>(values[lane]) - mean[lane]);
            outputs[slot] = mean;
          });
        });
        // Moves are judged by these margins, which rounding must therefore not blur.
        promote_if(dual, [&](int lane) {
          return schedule.steps > 0 && !dual.margin(lane).refutes() &&
                 dual.error(lane) > -0.1 * dual.estimate(lane);
        });
        int worst = -1;
        std::vector<ProvenHalfSpace> half_spaces;
        for (int lane = 0; lane < dual.lanes(); ++lane) {
          if (margins[first + lane].emplace(dual.margin(lane)).refutes()) continue;
          half_spaces.push_back(dual.half_space(lane));
          if (worst < 0 || dual.estimate(lane) < dual.estimate(worst)) worst = lane;
        }
        if (worst < 0) return;
        tiles[first / kLanes] = read_lane(dual, worst, tile[worst], outputs);
        tiles[first / kLanes].half_spaces = std::move(half_spaces);
      });
  for (const auto& margin : margins) goal.apply(*margin);

  Assessment result;
  std::vector<ProvenHalfSpace> half_spaces;
  for (Assessment& tile : tiles) {
    std::ranges::move(tile.half_spaces, std::back_inserter(half_spaces));
    if (tile.clause != kNoIndex && (result.clause == kNoIndex || tile.estimate < result.estimate))
      result = std::move(tile);
  }
  result.half_spaces = std::move(half_spaces);
  return result;
}

}  // namespace cinch
