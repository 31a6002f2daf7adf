// The few steps from which every operator is made. Each adds a node to the graph or, if its
// operands are constants, folds them in interval arithmetic.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/graph.hpp"
#include "io/onnx/maps.hpp"
#include "io/onnx/tensor.hpp"

namespace cinch::onnx_import {

/// An affine node in the making. Constant terms go into its bias.
class Sum {
 public:
  explicit Sum(Shape shape);

  void add_mapped(const Tensor& x, LinearMap map);
  /// Adds `factor * x`, broadcast to the shape of the sum.
  void add(const Tensor& x, Interval factor = 1);
  /// The same with a constant tensor of factors.
  void add_scaled(const Tensor& x, const Tensor& factors);
  /// Element i gains `x[positions[i]]`, or nothing where that is kNoIndex.
  void add_selected(const Tensor& x, std::span<const Index> positions);

 private:
  friend class Builder;

  [[nodiscard]] Index size() const { return static_cast<Index>(affine_.bias.size()); }

  Shape shape_;
  Affine affine_;
};

class Builder {
 public:
  /// Names the nodes added from now on.
  void set_name(std::string name) { name_ = std::move(name); }
  [[nodiscard]] const std::vector<Node>& nodes() const { return graph_.nodes; }
  Execution& execution(Index id) { return graph_.nodes[id].execution; }

  Tensor input(Shape shape);
  Tensor affine(Sum sum);
  Tensor mapped(const Tensor& x, Shape shape, LinearMap map);
  /// `factor * x + offset`. Adds no node if that is `x`.
  Tensor scaled(const Tensor& x, Interval factor, Interval offset = 0);

  /// Copies the elements at `positions` of `parts`, laid end to end. Integers are allowed.
  Tensor assemble(std::span<const Tensor> parts, Shape shape, std::span<const Index> positions);
  Tensor select(const Tensor& x, Shape shape, std::span<const Index> positions);
  Tensor broadcast(const Tensor& x, const Shape& shape);

  /// Takes one function for all elements, or one for each.
  Tensor activate(const Tensor& x, std::vector<Activation> functions);
  /// `a + factor * b` and `a * b`, elementwise with broadcasting.
  Tensor add(const Tensor& a, const Tensor& b, Interval factor = 1);
  Tensor multiply(const Tensor& a, const Tensor& b);
  Tensor maximum(const Tensor& x, Windows windows);
  Tensor minimum(const Tensor& x, Windows windows);

  /// Drops the nodes that the outputs do not need.
  Graph finish(std::span<const Tensor> outputs, Precision precision) &&;

 private:
  Tensor add_node(Shape shape, decltype(Node::operation) operation);
  void drop_unused_nodes();

  Graph graph_;
  std::string name_;
};

}  // namespace cinch::onnx_import
