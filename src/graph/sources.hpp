#pragma once

#include <variant>

#include "graph/graph.hpp"

namespace cinch {

/// Calls `visit` with a reference to the index of each node that this one reads.
template <class AnyNode, class Visit>
void for_each_source(AnyNode& node, Visit visit) {
  if (auto* const affine = std::get_if<Affine>(&node.operation)) {
    for (auto& term : affine->terms) visit(term.source);
  } else if (auto* const elementwise = std::get_if<Elementwise>(&node.operation)) {
    visit(elementwise->source);
  } else if (auto* const product = std::get_if<Product>(&node.operation)) {
    visit(product->left);
    visit(product->right);
  } else if (auto* const maximum = std::get_if<Maximum>(&node.operation)) {
    visit(maximum->source);
  }
}

}  // namespace cinch
