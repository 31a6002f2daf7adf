// Operators that are also steps of larger ones.
#pragma once

#include <array>
#include <vector>

#include "io/onnx/builder.hpp"

namespace cinch::onnx_import {

/// `a * b` for stacks of matrices, with those of `b` transposed if asked.
Tensor multiply_matrices(Builder& builder, const Tensor& a, const Tensor& b, bool transpose_b);
/// The axes remain, with length 1.
Tensor mean_over(Builder& builder, const Tensor& x, const std::vector<std::size_t>& axes);
/// Along the middle axis of three. It takes masked elements.
Tensor softmax_of(Builder& builder, const Tensor& x);
Tensor transposed(Builder& builder, const Tensor& x, const std::vector<std::size_t>& order);
/// Integers and truth values as real numbers. A variable always is one.
Tensor as_real(const Tensor& x);
/// A comparison of two constants, as a truth value: `holds[s + 1]` where `a - b` has the sign s.
Tensor compare_constants(const Tensor& a, const Tensor& b, std::array<bool, 3> holds,
                         Precision precision);

}  // namespace cinch::onnx_import
