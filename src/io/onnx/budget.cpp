#include "io/onnx/budget.hpp"

#include "io/limits.hpp"

namespace cinch::onnx_import {
namespace {

template <class... Lists>
std::size_t bytes_of(const Lists&... lists) {
  return (std::span(lists).size_bytes() + ...);
}

std::size_t stored_numbers(const Model& model) {
  std::size_t count = 0;
  for (const auto& [name, tensor] : model.constants) count += tensor.size();
  for (const ModelNode& node : model.nodes) {
    for (const auto& [name, attribute] : node.attributes) {
      if (const auto* tensor = std::get_if<Tensor>(&attribute)) count += tensor->size();
    }
  }
  return count;
}

}  // namespace

Budget::Budget(const Model& model)
    : limit_(limits::kGraphBytes + (limits::kGraphBytesPerNumber * stored_numbers(model))) {}

void Budget::charge(std::span<const Node> nodes) {
  for (; nodes_ < nodes.size(); ++nodes_) {
    const Node& node = nodes[nodes_];
    // Even a node that stores nothing needs a range for each value.
    spend(node.size * sizeof(Interval));
    if (const auto* affine = std::get_if<Affine>(&node.operation)) {
      for (const auto& [source, map] : affine->terms)
        spend(bytes_of(map->row_at, map->col_at, map->links, map->weights, map->radii));
    } else if (const auto* elementwise = std::get_if<Elementwise>(&node.operation)) {
      spend(bytes_of(elementwise->functions));
    } else if (const auto* maximum = std::get_if<Maximum>(&node.operation)) {
      spend(bytes_of(maximum->starts, maximum->members));
    }
  }
}

void Budget::charge(const Tensor& result) {
  if (result.is_constant()) spend(result.size() * sizeof(double));
}

void Budget::spend(std::size_t bytes) {
  spent_ += bytes;
  if (spent_ <= limit_) return;
  fail(
      "the model is too large: the limit for its graph is {} MiB, and {} bytes more for each "
      "number that it stores",
      limits::kGraphBytes >> 20, limits::kGraphBytesPerNumber);
}

}  // namespace cinch::onnx_import
