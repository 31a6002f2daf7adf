#include "search/verify.hpp"

#include <fmt/format.h>

#include "io/vnnlib.hpp"
#include "lp/bound_inputs.hpp"
#include "query/cases.hpp"
#include "search/answer.hpp"
#include "search/ranges/decide.hpp"

namespace cinch {
namespace {

/// VNN-LIB 2.0 lets an input go unbounded. Then only a part of the region can be searched: this
/// confines the query to one, and says so.
std::optional<std::string> confine(Query& query) {
  constexpr double kReach = 1000;
  try {
    bound_inputs(query);
    return std::nullopt;
  } catch (const Error& error) {
    const std::vector<Interval> hull = input_hull(query).value();
    for (Index i = 0; i < hull.size(); ++i) {
      const auto [lo, hi] = hull[i];
      if (std::isinf(lo)) query.formula.bounds.push_back({i, std::min(hi, 0.0) - kReach, false});
      if (std::isinf(hi)) query.formula.bounds.push_back({i, std::max(lo, 0.0) + kReach, true});
    }
    return fmt::format("{}, so nothing can be proved, and only a part of the region is searched",
                       error.what());
  }
}

/// Interval weights come with a graph of their own, which must then be the instance's.
void require_whole_model(const Instance& instance, const Graph& graph) {
  const Property* const declared = instance.declared.get();
  if (declared == nullptr ||
      (declared->networks.size() == 1 && graph.input_size() == instance.query.inputs &&
       graph.output_size() == instance.query.outputs)) {
    return;
  }
  throw Error(
      "interval weights need a query about one network's own inputs and outputs, with no product "
      "and no rounded operation");
}

}  // namespace

Answer verify_networks(std::span<const NamedModel> models, const std::filesystem::path& property,
                       const Options& asked,
                       const std::function<void(const Instance&)>& on_loaded) {
  Runtime runtime(asked.threads, Deadline(asked.timeout, asked.interrupt));
  std::optional<Family> family;
  if (asked.weights.any() && !models.empty()) family.emplace(models[0].file, asked.weights);
  Instance instance = attach(read_vnnlib(property), property, models,
                             family ? Sharing::none : Sharing::equal_inputs);
  if (family) require_whole_model(instance, family->graph());
  const auto confined = instance.declared ? confine(instance.query) : std::nullopt;
  if (!instance.declared) bound_inputs(instance.query, property);
  if (confined && asked.on_warning) asked.on_warning(*confined);
  on_loaded(instance);

  Options options = asked;
  options.arithmetic = instance.semantics(asked.arithmetic);
  if (asked.on_progress) {
    options.on_progress = [&](const Progress& progress) {
      asked.on_progress(as_declared(instance, progress));
    };
  }
  if (!family) family.emplace(instance.graph);
  Result result = decide(*family, instance.query, options, runtime);
  if (confined && result.verdict == Verdict::unsat) result = {.reason = *confined};
  Answer answer = as_declared(instance, std::move(result));
  answer.seconds = runtime.deadline().elapsed();
  return answer;
}

Answer verify_networks(const std::vector<NamedModel>& models, const std::filesystem::path& property,
                       const Options& options) {
  return verify_networks(models, property, options, [](const Instance&) {});
}

Result verify(const ModelFile& model, const std::filesystem::path& property,
              const Options& options) {
  return verify_networks({{.file = model}}, property, options);  // NOLINT(*-slicing)
}

}  // namespace cinch
