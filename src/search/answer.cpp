#include "search/answer.hpp"

#include <utility>

#include "query/satisfy.hpp"

namespace cinch {
namespace {

/// By variable of the property.
std::vector<double> values_of(const Instance& instance, const Point& point) {
  const Index inputs = instance.query.inputs;
  std::vector<double> values;
  values.reserve(instance.variables.size());
  for (const Index variable : instance.variables)
    values.push_back(variable < inputs ? point.inputs[variable] : point.outputs[variable - inputs]);
  return values;
}

bool holds_in_double(const Instance& instance, Point point) {
  std::vector<double> values = values_of(instance, point);
  compute(*instance.declared, values);
  for (std::size_t i = instance.declared->query.inputs; i < values.size(); ++i)
    point.outputs[instance.variables[i] - instance.query.inputs] = values[i];
  return satisfies(instance.query, point.inputs, point.outputs, instance.graph.precision) !=
         Satisfaction::no;
}

}  // namespace

Point as_declared(const Instance& instance, const Point& point) {
  if (!instance.declared) return point;
  const std::vector<double> values = values_of(instance, point);
  const auto middle = values.begin() + instance.declared->query.inputs;
  return {{values.begin(), middle},
          {middle, values.end() - std::ssize(instance.declared->computed)}};
}

Progress as_declared(const Instance& instance, Progress progress) {
  if (progress.best_point) progress.best_point = as_declared(instance, *progress.best_point);
  return progress;
}

Answer as_declared(const Instance& instance, Result result) {
  Answer answer{std::move(result)};
  answer.progress = as_declared(instance, std::move(answer.progress));
  if (!instance.declared || !answer.witness) return answer;
  const Property& property = *instance.declared;
  if (!property.precision && !property.computed.empty() &&
      !holds_in_double(instance, *answer.witness)) {
    return {{.reason = "the answer hangs on rounding", .progress = std::move(answer.progress)}};
  }
  const Point& witness = answer.witness.emplace(as_declared(instance, *answer.witness));
  for (const DeclaredNetwork& network : property.networks) {
    for (const DeclaredTensor& tensor : network.tensors) {
      const auto first = (tensor.free() ? witness.inputs : witness.outputs).begin() + tensor.first;
      answer.assignment.push_back(
          {tensor.name, tensor.type, tensor.shape, {first, first + tensor.size}});
    }
  }
  return answer;
}

}  // namespace cinch
