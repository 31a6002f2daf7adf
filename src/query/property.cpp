#include "query/property.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace cinch {

std::string element_name(const DeclaredTensor& tensor, Index position) {
  if (tensor.shape.empty()) return tensor.name;
  std::vector<std::int64_t> indices(tensor.shape.size());
  std::int64_t rest = position;
  for (std::size_t axis = indices.size(); axis-- > 0; rest /= tensor.shape[axis])
    indices[axis] = rest % tensor.shape[axis];
  return fmt::format("{}[{}]", tensor.name, fmt::join(indices, ","));
}

std::string declared_name(const Property& property, Index variable) {
  const Query& query = property.query;
  const bool free = variable < query.inputs;
  const Index position = free ? variable : variable - query.inputs;
  for (const DeclaredNetwork& network : property.networks) {
    for (const DeclaredTensor& tensor : network.tensors) {
      if (tensor.free() == free && position < tensor.first + tensor.size)
        return element_name(tensor, position - tensor.first);
    }
  }
  return property.computed[position + property.computed.size() - query.outputs].text;
}

void compute(const Property& property, std::span<double> values) {
  auto next = values.end() - std::ssize(property.computed);
  for (const Computed& computed : property.computed) {
    double product = 1;
    for (const auto& [terms, constant] : computed.factors) {
      double sum = constant.centre();
      for (const auto& term : terms) sum += term.coefficient.centre() * values[term.variable];
      product *= sum;
    }
    *next++ = product;
  }
}

}  // namespace cinch
