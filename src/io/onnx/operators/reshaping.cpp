// Operators that leave the elements as they are, and so add no node.
#include <algorithm>

#include "io/onnx/operator.hpp"

namespace cinch::onnx_import {
namespace {

Tensor identity(const Call& call) { return call.input(0); }

Tensor dropout(const Call& call) {
  if (call.has_input(2) && only(call.input(2).integers()) != 0) {
    fail("training mode is not supported");
  }
  return call.input(0);
}

Tensor reshape(const Call& call) {
  const Tensor& x = call.input(0);
  Shape shape = call.input(1).integers();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 0 || call.flag("allowzero")) continue;
    if (axis >= x.rank()) fail("the shape {} copies an axis that the input lacks", describe(shape));
    shape[axis] = x.shape()[axis];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    const Index rest = element_count(shape);
    if (rest == 0) fail("a length of -1 beside one of 0 has no definite value");
    *open = x.size() / rest;
  }
  return x.reshaped(std::move(shape));
}

Tensor flatten(const Call& call) {
  const Tensor& x = call.input(0);
  const std::int64_t axis = call.integer("axis", 1);
  const std::size_t cut = std::cmp_equal(axis, x.rank()) ? x.rank() : resolve_axis(axis, x.rank());
  return x.reshaped(flattened_at(x.shape(), cut));
}

Tensor squeeze(const Call& call) {
  const Tensor& x = call.input(0);
  const Integers axes = call.find_list("axes", 1).value_or(Integers());
  Shape shape = x.shape();
  constexpr std::int64_t kRemoved = -1;
  for (const std::size_t axis : resolve_axes(axes, x.rank())) {
    if (shape[axis] != 1) fail("axis {} of {} is not of length 1", axis, describe(x.shape()));
    shape[axis] = kRemoved;
  }
  std::erase(shape, axes.empty() ? 1 : kRemoved);
  return x.reshaped(std::move(shape));
}

Tensor unsqueeze(const Call& call) {
  const Tensor& x = call.input(0);
  const Integers listed = call.list("axes", 1);
  std::vector<std::size_t> axes = resolve_axes(listed, x.rank() + listed.size());
  std::ranges::sort(axes);
  Shape shape = x.shape();
  for (const std::size_t axis : axes) {
    shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
  }
  return x.reshaped(std::move(shape));
}

}  // namespace

std::span<const Operator> reshaping_operators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {.type = "Identity", .compute = identity, .finite_inputs = 0},
      {"Dropout", dropout, 3, "ratio seed"},
      {.type = "Reshape",
       .compute = reshape,
       .max_inputs = 2,
       .attributes = "allowzero",
       .finite_inputs = 0},
      {"Flatten", flatten, 1, "axis"},
      {"Squeeze", squeeze, 2, "axes"},
      {.type = "Unsqueeze",
       .compute = unsqueeze,
       .max_inputs = 2,
       .attributes = "axes",
       .finite_inputs = 0},
      {"ZipMap (domain ai.onnx.ml)", identity, 1, "classlabels_int64s classlabels_strings"},
  });
  return kOperators;
}

}  // namespace cinch::onnx_import
