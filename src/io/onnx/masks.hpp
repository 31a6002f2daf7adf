// Attention hides scores from its Softmax by making them minus infinity. Only Add, Where and
// changes of shape carry such elements there; any other use of them is refused.
#pragma once

#include <vector>

#include "io/onnx/builder.hpp"

namespace cinch::onnx_import {

/// By element: whether it is minus infinity. Fails for a constant with NaN or plus infinity.
std::vector<bool> masked_elements(const Tensor& x);
/// The tensor with finite values of no meaning in those places.
Tensor without_mask(const Tensor& x);
Tensor with_mask(const Tensor& finite, std::vector<bool> masked);

/// `a + b`, with broadcasting.
Tensor masked_sum(Builder& builder, const Tensor& a, const Tensor& b);

}  // namespace cinch::onnx_import
