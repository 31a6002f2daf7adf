#pragma once

#include <optional>
#include <string>
#include <vector>

#include "search/ranges/weight_descent.hpp"

namespace cinch {

/// The networks that an answer covers: one, or all whose weights lie in some intervals.
class Family {
 public:
  /// One member on one input.
  struct Run {
    Witnesses::Replay replay;
    std::vector<double> precise;  ///< The outputs in double precision.
    std::vector<double> weights;  ///< The member's free ones.
  };

  explicit Family(Graph graph) : graph_(std::move(graph)) {}
  Family(const ModelFile& model, const WeightIntervals& intervals);
  Family(const Family&) = delete;
  Family& operator=(const Family&) = delete;
  ~Family() = default;

  /// Its radii cover every member.
  [[nodiscard]] const Graph& graph() const { return runs_ ? *runs_ : graph_; }
  /// From now on `graph()` is this one, which must have all its runs. Replays are as before.
  void cover(Graph runs) { runs_ = std::move(runs); }
  [[nodiscard]] Graph member(const Run& run) const {
    return model_ ? model_->member(run.weights) : graph_;
  }
  [[nodiscard]] bool has_intervals() const { return model_.has_value(); }
  [[nodiscard]] std::vector<std::string> interval_tensors() const;
  [[nodiscard]] std::vector<WeightTensor> changes(const Run& run) const;

  /// Replays a lead. With intervals, it first seeks the member and the input nearby that come
  /// closest to the lead's clause, and gives nothing unless their margin is below `wanted`.
  std::optional<Run> run(const Query& query, Lead lead, double wanted, const Deadline& deadline);

 private:
  std::optional<IntervalModel> model_;
  std::optional<WeightDescent> descent_;  ///< Made on first use.
  Graph graph_;
  std::optional<Graph> runs_;
};

}  // namespace cinch
