#include "io/onnx/maps.hpp"

#include <algorithm>

namespace cinch::onnx_import {
namespace {

/// Calls `store(position in the tap, position in the constant)` for each weight of one tap. Going
/// through a few columns at a time uses whole cache lines on both sides of a transposition.
template <class Store>
void for_each_weight(const LinearMap& map, const MatrixLayout& layout, Store store) {
  constexpr std::size_t kBlock = 16;
  const std::size_t rows = map.tap_rows;
  const std::size_t cols = map.tap_cols;
  const std::size_t row_block = layout.row_stride == 1 ? rows : kBlock;
  for (std::size_t col_start = 0; col_start < cols; col_start += kBlock) {
    for (std::size_t row_start = 0; row_start < rows; row_start += row_block) {
      const std::size_t row_end = std::min(row_start + row_block, rows);
      for (std::size_t col = col_start; col < std::min(col_start + kBlock, cols); ++col) {
        for (std::size_t row = row_start; row < row_end; ++row) {
          store((col * rows) + row,
                layout.start + (row * layout.row_stride) + (col * layout.col_stride));
        }
      }
    }
  }
}

template <class T>
void fill_tap(LinearMap& map, std::size_t tap, const Array<T>& elements, const MatrixLayout& layout,
              double factor) {
  const std::size_t start = tap * map.tap_size();
  if constexpr (std::is_floating_point_v<T>) {
    if (factor == 1) {
      double* const weights = map.weights.data() + start;
      for_each_weight(map, layout,
                      [&](std::size_t to, std::size_t from) { weights[to] = elements[from]; });
      return;
    }
  }
  for_each_weight(map, layout, [&](std::size_t to, std::size_t from) {
    map.set_weight(start + to, checked_finite(factor * Interval(elements[from])));
  });
}

Stencil kronecker(const Stencil& outer, const Stencil& inner) {
  const Index entries = link_count({std::ssize(outer.members), std::ssize(inner.members)});
  Stencil result{.cols = outer.cols * inner.cols};
  result.members.reserve(entries);
  result.weights.reserve(entries);
  // Interval products are slow, and neighbours mostly have the same weights.
  std::pair<Interval, Interval> factors;
  Interval product;
  for (Index i = 0; i < outer.rows(); ++i) {
    for (Index j = 0; j < inner.rows(); ++j) {
      for (Index a = outer.starts[i]; a < outer.starts[i + 1]; ++a) {
        for (Index b = inner.starts[j]; b < inner.starts[j + 1]; ++b) {
          if (const std::pair next(outer.weights[a], inner.weights[b]); next != factors) {
            factors = next;
            product = next.first * next.second;
          }
          result.add((outer.members[a] * inner.cols) + inner.members[b], product);
        }
      }
      result.close_window();
    }
  }
  return result;
}

}  // namespace

SparseMap::SparseMap(Index rows, Index cols, std::size_t expected_entries)
    : map_(LinearMap::sparse(rows, cols, {})) {
  map_.links.reserve(link_count({static_cast<std::int64_t>(expected_entries)}));
}

void SparseMap::add_tap(Interval weight) {
  map_.weights.emplace_back();
  map_.set_weight(map_.weights.size() - 1, checked_finite(weight));
  last_weight_ = weight;
}

void fill_taps(LinearMap& map, const Reals& elements, std::span<const MatrixLayout> layouts,
               double factor) {
  map.weights.resize(layouts.size() * map.tap_size());
  for (std::size_t tap = 0; tap < layouts.size(); ++tap) {
    std::visit([&](const auto& array) { fill_tap(map, tap, array, layouts[tap], factor); },
               elements);
  }
}

Stencil Stencil::identity(Index size) {
  return {size, all_indices(size + 1), all_indices(size), std::vector<Interval>(size, 1)};
}

void Stencil::add(Index member, Interval weight) {
  members.push_back(member);
  weights.push_back(weight);
}

LinearMap Stencil::map() const {
  SparseMap result(rows(), cols, members.size());
  for (Index row = 0; row < rows(); ++row) {
    for (Index k = starts[row]; k < starts[row + 1]; ++k) result.add(row, members[k], weights[k]);
  }
  return std::move(result).finish();
}

Windows::Windows(const std::vector<Stencil>& axes) : stencil(Stencil::identity(1)) {
  for (const Stencil& axis : axes) shape.push_back(axis.rows());
  element_count(shape, limits::kValues);  // Refuses a huge result before any work is done on it.
  for (const Stencil& axis : axes) stencil = kronecker(stencil, axis);
}

}  // namespace cinch::onnx_import
