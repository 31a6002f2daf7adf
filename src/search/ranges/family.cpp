#include "search/ranges/family.hpp"

#include "graph/evaluate.hpp"
#include "io/model.hpp"

namespace cinch {

Family::Family(const ModelFile& model, const WeightIntervals& intervals) {
  if (intervals.any() && (is_nnet(model.path) || model.units != Units::unspecified))
    throw Error(model.path.string() + ": interval weights need an ONNX model, which has no units");
  if (intervals.any()) model_.emplace(model, intervals);
  graph_ = model_ ? model_->graph() : read_graph(model);
}

std::vector<std::string> Family::interval_tensors() const {
  return model_ ? model_->names() : std::vector<std::string>();
}

std::vector<WeightTensor> Family::changes(const Run& run) const {
  return model_ ? model_->changes(run.weights) : std::vector<WeightTensor>();
}

std::optional<Family::Run> Family::run(const Query& query, Lead lead, double wanted,
                                       const Deadline& deadline) {
  Run run;
  std::optional<Graph> member;
  if (model_) {
    if (!descent_) descent_.emplace(*model_);
    run.weights = descent_->descend(query, lead, deadline);
    if (!(lead.margin < wanted)) return std::nullopt;
    member = model_->member(run.weights);
  }
  const Graph& graph = member ? *member : graph_;
  Witnesses witnesses(graph, query);
  lead.margin = -kInfinity;
  witnesses.offer(lead);
  const auto& best = witnesses.best();
  if (!best) return std::nullopt;
  run.replay = *best;
  run.precise = evaluate<double>(graph, run.replay.point.inputs);
  return run;
}

}  // namespace cinch
