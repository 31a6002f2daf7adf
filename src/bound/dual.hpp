// Trusted: the dual pass. Every evaluation charges for its own rounding, so each one is a proof.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "backend/tile.hpp"
#include "bound/ball_minimiser.hpp"
#include "bound/enclosure.hpp"

namespace cinch {

/// What one lane of the dual is asked. The goal's splits and rows always hold, and the clause's
/// atoms if one is given. With a neuron, the lane bounds its value from one side; with a form, it
/// bounds that from above. With neither, it seeks to refute the clause.
struct Question {
  const Goal* goal = nullptr;
  Index clause = kNoIndex;
  Index neuron = kNoIndex;
  bool upper = false;
  std::span<const SideRow::Term> form;

  [[nodiscard]] bool has_objective() const { return neuron != kNoIndex || !form.empty(); }
};

/// Where an ascent ended, to start another on the same enclosure.
struct WarmStart {
  backend::Positions positions;  ///< Along both chains of each relaxed neuron.
  std::vector<float> rows;       ///< The multipliers of the goal's rows.
};

/// A relaxed neuron, as one lane saw it.
struct Suspect {
  Index neuron;
  double score;       ///< By its gap in the enclosure.
  double multiplier;  ///< On its output.
  double value;
};

/// The Lagrangian dual of up to `kLanes` questions.
///
/// Multipliers and positions are only hints: poor ones cost tightness, never soundness. A lane's
/// multipliers are numbered with the clause's atoms first and then the splits, oldest first. All
/// start at zero, except that the atoms of a clause to refute share a total of 1. The goal's rows
/// are used only with free slopes, and only where the questions depend on all their neurons.
class Dual {
 public:
  enum class Slopes : std::uint8_t { fixed, free };

  /// With no device, the passes run on the calling thread and any crew.
  explicit Dual(backend::Device* device = nullptr, backend::Crew* crew = nullptr)
      : floats_(device, crew), doubles_(device, crew) {}

  /// The enclosure must stay as it is until the next `load`, and the goals until their facts are
  /// taken or `precision` changes. Fixed slopes are plain CROWN, and rule out `ascend`.
  void load(const Enclosure& enclosure, std::span<const Question> questions, Slopes slopes,
            Precision precision);
  /// Goes on in double precision, from the same multipliers and positions.
  void promote();

  void evaluate();
  /// One step uphill from the last evaluation.
  void ascend(double rate, double momentum);

  [[nodiscard]] int lanes() const { return static_cast<int>(questions_.size()); }
  [[nodiscard]] Precision precision() const { return precision_; }

  // The best facts of all evaluations since `load`.
  [[nodiscard]] ProvenBound bound(int lane) const;
  [[nodiscard]] ProvenRow row(int lane) const;
  [[nodiscard]] ProvenMargin margin(int lane) const;

  // The last evaluation. Estimates and errors are in the units of the bound or margin.
  /// Where the lane's clause can hold. Only for lanes with no objective.
  [[nodiscard]] ProvenHalfSpace half_space(int lane) const;
  [[nodiscard]] double estimate(int lane) const { return estimates_[lane]; }
  [[nodiscard]] double error(int lane) const { return errors_[lane]; }
  /// Calls `visit(input, coefficient)` for the inputs that the lane may depend on.
  template <class Visit>
  void for_each_input(int lane, Visit visit) const {
    const Plan::Range slots = plan().steps[0].slots;
    reading(backend::kInputValues, [&](const auto& buffers) {
      for (Index slot = slots.begin; slot < slots.end; ++slot) {
        visit(plan().neurons[slot], static_cast<double>(buffers.values[slot][lane]));
      }
    });
  }
  /// In a ball, the values of those inputs at which the lane's bound is attained. Otherwise empty.
  [[nodiscard]] std::span<const double> minimiser(int lane) const { return minimisers_[lane]; }
  /// Calls `visit(neuron, multipliers, primal values)`, by lane, for each relaxed neuron in use.
  template <class Visit>
  void for_each_relaxed(Visit visit) const {
    reading(backend::kRelaxed, [&](const auto& buffers) {
      for (std::size_t i = 0; i < plan().relaxed.size(); ++i) {
        visit(plan().neurons[plan().relaxed[i].slot], buffers.incoming[i], buffers.primal[i]);
      }
    });
  }

  /// Scores the relaxed neurons by what their gaps cost the last evaluation. The gaps are by
  /// relaxed neuron of the enclosure.
  void score(std::span<const backend::Tents> gaps);
  /// After `score`: the lane's few best neurons, and all that a split has narrowed in any lane.
  void shortlist(int lane, std::vector<Suspect>& suspects) const;

  /// Calls `visit(neuron, multipliers)`, by lane, with the multipliers on the neurons' values.
  template <class Visit>
  void for_each_value(Visit visit) const {
    for_each_output([&](std::size_t slot, const auto& multipliers) {
      visit(plan().neurons[slot], multipliers);
    });
  }
  /// After `ascend`: calls `visit(slot, outputs)`, by lane, at the point that gave the gradient.
  template <class Visit>
  void for_each_output(Visit visit) const {
    reading(backend::kValues, [&](const auto& buffers) {
      for (std::size_t slot = 0; slot < plan().neurons.size(); ++slot)
        visit(slot, buffers.values[slot]);
    });
  }

  [[nodiscard]] std::size_t multipliers(int lane) const { return lane_rows_[lane].size(); }
  [[nodiscard]] double multiplier(int lane, std::size_t index) const;
  /// `scale` is the size of its steps at a rate of 1.
  void set_multiplier(int lane, std::size_t index, double value, double scale);
  /// The same for one of the goal's rows. Unless this sets it, the scale follows from the first
  /// evaluation.
  void set_row_multiplier(int lane, std::size_t row, double value, double scale);
  /// By lane, for those chosen.
  [[nodiscard]] std::array<WarmStart, kLanes> warm_starts(std::bitset<kLanes> lanes);
  /// The start must come from a dual on the same device.
  void resume(int lane, const WarmStart& start);

  [[nodiscard]] const Plan& plan() const { return planner_.current(); }
  /// A measure of all the time it has spent that does not depend on the machine.
  [[nodiscard]] std::uint64_t work() const { return work_; }

 private:
  template <class T>
  class Loader;
  template <class T>
  class RowLoader;

  template <class Function>
  decltype(auto) with_tile(Function function) {
    return precision_ == Precision::float32 ? function(floats_) : function(doubles_);
  }
  template <class Function>
  decltype(auto) writing(backend::Parts parts, Function function) {
    return with_tile([&](auto& tile) { return function(tile.write(parts)); });
  }
  template <class Function>
  decltype(auto) reading(backend::Parts parts, Function function) const {
    return precision_ == Precision::float32 ? function(floats_.read(parts))
                                            : function(doubles_.read(parts));
  }

  /// Runs the passes, after any that are due.
  void run(backend::Passes passes);
  void collect_seeds();
  void make_plan();
  void fill_buffers();
  void load_ball();
  /// What the ball adds to the value of the last backward pass, which saw only the box.
  double ball_gain(int lane);
  void set_row(Index row, int lane, double value, double scale);
  void scale_rows();
  [[nodiscard]] Scope scope(int lane) const { return {goal_ids_[lane], questions_[lane].clause}; }
  /// The multiplier of the lane's objective or, if it has none, the total of its atoms'.
  [[nodiscard]] Interval weight(int lane) const;

  const Enclosure* enclosure_ = nullptr;
  std::vector<Question> questions_;
  Slopes slopes_ = Slopes::fixed;
  Precision precision_ = Precision::float32;

  Planner planner_;
  std::uint64_t planned_version_ = 0;
  Slopes planned_slopes_ = Slopes::fixed;
  std::vector<Signal> planned_seeds_;
  std::vector<Signal> seeds_;        ///< They decide the plan.
  std::vector<Signal> inner_seeds_;  ///< Nearly always in it already.
  std::uint64_t pass_cost_ = 0;
  std::uint64_t work_ = 0;

  backend::Tile<backend::DualBuffers<float>> floats_;
  backend::Tile<backend::DualBuffers<double>> doubles_;
  backend::Passes due_ = 0;
  std::array<backend::Positions, kLanes> resumed_;  ///< Kept alive for the pass that reads them.
  std::vector<Index> narrowed_;                     ///< The relaxed neurons that differ by lane.
  std::vector<Index> relaxed_at_;  ///< By slot: its place in the plan's list, or kNoIndex.
  std::vector<Index> goal_rows_;   ///< By row of the goal: its place in the buffers, or kNoIndex.
  std::array<std::vector<Index>, kLanes> lane_rows_;
  std::array<std::size_t, kLanes> atoms_{};
  std::array<Index, kLanes> objectives_{};
  std::array<std::uint64_t, kLanes> goal_ids_{};
  double underflow_ = 0;  ///< All that underflow can cost one evaluation.
  int ascents_ = 0;

  bool in_ball_ = false;
  BallMinimiser ball_;
  std::array<std::vector<double>, kLanes> minimisers_;

  std::array<double, kLanes> estimates_{};
  std::array<double, kLanes> errors_{};
  std::array<double, kLanes> certified_{};  ///< The Lagrangian's last on the box, not weighed.
  std::array<double, kLanes> best_{};
};

}  // namespace cinch
