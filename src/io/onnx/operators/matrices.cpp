// Gemm and MatMul.
#include <algorithm>

#include "io/onnx/operator.hpp"
#include "io/onnx/steps.hpp"

namespace cinch::onnx_import {
namespace {

/// A constant is stored entry by entry if it is this large and under this share is not zero.
constexpr std::size_t kSmallestSparseMatrix = 4096;
constexpr std::size_t kSparseOneIn = 10;

/// One side of a product: a stack of matrices, each a set of vectors along the summed axis. With
/// strides, the left and the right side need no separate code, and nor do transposes.
struct Factor {
  /// `summed_last` says whether the summed axis is the last of `operand`, or the one before it.
  Factor(Tensor operand, bool summed_last)
      : tensor(std::move(operand)),
        batch(tensor.shape().begin(), tensor.shape().end() - 2),
        vectors(static_cast<Index>(tensor.shape().end()[summed_last ? -2 : -1])),
        depth(static_cast<Index>(tensor.shape().end()[summed_last ? -1 : -2])),
        vector_stride(summed_last ? depth : 1),
        depth_stride(summed_last ? 1 : vectors) {}

  [[nodiscard]] Index matrix_size() const { return vectors * depth; }
  [[nodiscard]] Index position(Index matrix, Index vector, Index k) const {
    return (matrix * matrix_size()) + (vector * vector_stride) + (k * depth_stride);
  }

  Tensor tensor;
  Shape batch;
  Index vectors;
  Index depth;
  Index vector_stride;
  Index depth_stride;
  std::vector<Index> matrix_for;  ///< The matrix that each matrix of the result uses.
  Index result_stride = 1;        ///< The step in the result from one vector to the next.
};

/// The links of `weights * x`: a site is a vector of `x`, and a tap is a matrix of `weights`.
LinearMap link_vectors(const Factor& weights, const Factor& x) {
  const Index result_size = weights.vectors * x.vectors;
  LinearMap map{.rows = static_cast<Index>(x.matrix_for.size()) * result_size,
                .cols = x.tensor.size(),
                .tap_rows = weights.vectors,
                .tap_cols = x.depth};
  for (Index site = 0; site < map.cols / x.depth; ++site) {
    for (Index k = 0; k < x.depth; ++k) {
      map.col_at.push_back(x.position(site / x.vectors, site % x.vectors, k));
    }
  }
  for (Index matrix = 0; matrix < x.matrix_for.size(); ++matrix) {
    for (Index vector = 0; vector < x.vectors; ++vector) {
      map.links.push_back({map.row_sites(), (x.matrix_for[matrix] * x.vectors) + vector,
                           weights.matrix_for[matrix]});
      const Index first = (matrix * result_size) + (vector * x.result_stride);
      for (Index r = 0; r < map.tap_rows; ++r) {
        map.row_at.push_back(first + (r * weights.result_stride));
      }
    }
  }
  return map;
}

/// The positions of the elements that are not zero, or nothing if the constant is not sparse.
template <class T>
std::optional<std::vector<Index>> sparse_positions(const Array<T>& elements) {
  if (elements.size() < kSmallestSparseMatrix) return std::nullopt;
  constexpr Index kBlock = 64;
  const auto size = static_cast<Index>(elements.size());
  std::vector<Index> positions;
  for (Index start = 0; start < size; start += kBlock) {
    const Index end = std::min(start + kBlock, size);
    int found = 0;  // This loop vectorises, and most blocks need no other.
    for (std::size_t i = start; i < end; ++i) found |= elements[i] != T(0) ? 1 : 0;
    if (found == 0) continue;
    for (Index i = start; i < end; ++i) {
      if (elements[i] != T(0)) positions.push_back(i);
    }
    if (positions.size() * kSparseOneIn >= size) return std::nullopt;
  }
  return positions;
}

/// Replaces each of the links by the entries of its matrix that are not zero.
LinearMap sparse_product(const LinearMap& linked, const Factor& weights,
                         const std::vector<Index>& positions, double alpha) {
  const Shape listed = {std::ssize(positions)};
  std::vector<Interval> values = weights.tensor.gathered(listed, positions).intervals();
  if (alpha != 1) {
    for (Interval& value : values) value = alpha * value;
  }
  const std::size_t matrices = weights.tensor.size() / weights.matrix_size();
  SparseMap map(linked.rows, linked.cols, linked.links.size() * positions.size() / matrices);
  for (const LinearMap::Link& link : linked.links) {
    const Index start = link.tap * weights.matrix_size();
    const auto first = std::ranges::lower_bound(positions, start);
    const auto last = std::ranges::lower_bound(positions, start + weights.matrix_size());
    for (auto at = first; at != last; ++at) {
      const Index r = *at / weights.vector_stride % weights.vectors;
      const Index c = *at / weights.depth_stride % weights.depth;
      map.add(linked.row_at[(link.row_site * linked.tap_rows) + r],
              linked.col_at[(link.col_site * linked.tap_cols) + c], values[at - positions.begin()]);
    }
  }
  return std::move(map).finish();
}

LinearMap constant_product(const Factor& weights, const Factor& x, double alpha) {
  LinearMap map = link_vectors(weights, x);
  const Reals& elements = weights.tensor.reals();
  if (const auto positions =
          std::visit([](const auto& array) { return sparse_positions(array); }, elements)) {
    return sparse_product(map, weights, *positions, alpha);
  }
  std::vector<MatrixLayout> layouts;
  for (Index start = 0; start < weights.tensor.size(); start += weights.matrix_size()) {
    layouts.push_back({start, weights.vector_stride, weights.depth_stride});
  }
  fill_taps(map, elements, layouts, alpha);
  return map;
}

/// Multiplies every pair of elements that meet, and adds up the products.
void add_variable_product(Builder& builder, Sum& sum, const Factor& a, const Factor& b,
                          double alpha) {
  const Shape shape = {std::ssize(a.matrix_for), a.vectors, b.vectors, a.depth};
  const Index count = element_count(shape);
  std::vector<Index> left;
  std::vector<Index> right;
  SparseMap totals(count / a.depth, count, count);
  for (Index row = 0; row < count / a.depth; ++row) {
    const Index matrix = row / b.vectors / a.vectors;
    for (Index k = 0; k < a.depth; ++k) {
      left.push_back(a.position(a.matrix_for[matrix], row / b.vectors % a.vectors, k));
      right.push_back(b.position(b.matrix_for[matrix], row % b.vectors, k));
      totals.add(row, (row * a.depth) + k, alpha);
    }
  }
  const Tensor first = builder.select(a.tensor, shape, left);
  const Tensor second = builder.select(b.tensor, shape, right);
  sum.add_mapped(builder.multiply(first, second), std::move(totals).finish());
}

/// `alpha * a * b`, to which more may be added.
Sum matrix_product(Builder& builder, Factor a, Factor b, double alpha) {
  if (a.depth != b.depth) {
    fail("cannot multiply matrices of shapes {} and {}", describe(a.tensor.shape()),
         describe(b.tensor.shape()));
  }
  Shape shape = broadcast_shape(a.batch, b.batch);
  a.matrix_for = broadcast_positions(a.batch, shape);
  b.matrix_for = broadcast_positions(b.batch, shape);
  a.result_stride = b.vectors;
  shape.insert(shape.end(), {a.vectors, b.vectors});
  Sum sum(std::move(shape));
  if (a.tensor.size() == 0 || b.tensor.size() == 0) return sum;
  if (b.tensor.is_constant()) {
    sum.add_mapped(a.tensor, constant_product(b, a, alpha));
  } else if (a.tensor.is_constant()) {
    sum.add_mapped(b.tensor, constant_product(a, b, alpha));
  } else {
    add_variable_product(builder, sum, a, b, alpha);
  }
  return sum;
}

Tensor gemm(const Call& call) {
  const Tensor& a = call.input(0);
  const Tensor& b = call.input(1);
  if (a.rank() != 2 || b.rank() != 2) {
    fail("expected two matrices but found {} and {}", describe(a.shape()), describe(b.shape()));
  }
  Sum sum = matrix_product(call.builder, Factor(a, !call.flag("transA")),
                           Factor(b, call.flag("transB")), call.real("alpha", 1));
  if (call.has_input(2)) sum.add(call.input(2), call.real("beta", 1));
  return call.builder.affine(std::move(sum));
}

Tensor matmul(const Call& call) {
  const Tensor& a = call.input(0);
  const Tensor& b = call.input(1);
  if (a.rank() == 0 || b.rank() == 0) fail("an operand is a scalar");
  // A vector gains an axis for the product, which the result then loses.
  const Tensor result =
      multiply_matrices(call.builder, a.rank() == 1 ? a.reshaped({1, a.size()}) : a,
                        b.rank() == 1 ? b.reshaped({b.size(), 1}) : b, false);
  Shape shape = result.shape();
  if (a.rank() == 1) shape.erase(shape.end() - 2);
  if (b.rank() == 1) shape.pop_back();
  return result.reshaped(std::move(shape));
}

}  // namespace

Tensor multiply_matrices(Builder& builder, const Tensor& a, const Tensor& b, bool transpose_b) {
  return builder.affine(matrix_product(builder, Factor(a, true), Factor(b, transpose_b), 1));
}

std::span<const Operator> matrix_operators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"Gemm", gemm, 3, "alpha beta transA transB"},
      {"MatMul", matmul, 2},
  });
  return kOperators;
}

}  // namespace cinch::onnx_import
