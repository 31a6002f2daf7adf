#pragma once

#include <cstddef>
#include <span>

#include "io/onnx/model.hpp"

namespace cinch::onnx_import {

/// Stops a small model from growing without limit, node by node. The `charge`s fail past it.
class Budget {
 public:
  explicit Budget(const Model& model);

  /// Takes all the nodes so far, and charges for the new ones.
  void charge(std::span<const Node> nodes);
  void charge(const Tensor& result);

 private:
  void spend(std::size_t bytes);

  std::size_t limit_;
  std::size_t spent_ = 0;
  std::size_t nodes_ = 0;
};

}  // namespace cinch::onnx_import
