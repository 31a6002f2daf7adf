// Shapes, and where the elements of a row-major tensor lie.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/limits.hpp"
#include "numeric/index.hpp"

namespace cinch::onnx_import {

using Integers = std::vector<std::int64_t>;
using Shape = Integers;

inline constexpr std::int64_t kMaxElements = limits::kElements;

std::string describe(std::span<const std::int64_t> shape);

/// Fails if a length is negative or the count is above the limit.
Index element_count(std::span<const std::int64_t> shape, std::int64_t limit = kMaxElements);
/// The product of the factors, as a number of links of one operator. Fails above their limit.
Index link_count(const Integers& factors);

/// An axis that may count from the end, as one that counts from the start.
std::size_t resolve_axis(std::int64_t axis, std::size_t rank);
/// The same for a list, in which no axis may stand twice.
std::vector<std::size_t> resolve_axes(const Integers& axes, std::size_t rank);
/// 0, 1, ..., count - 1.
Integers first_integers(std::size_t count);

/// The lengths before `axis`, and the rest, each multiplied together.
Shape flattened_at(const Shape& shape, std::size_t axis);
Shape broadcast_shape(const Shape& a, const Shape& b);

/// For each axis, the coordinate that each coordinate of a result reads, or kNoIndex for padding.
using Picks = std::vector<std::vector<Index>>;
Picks pick_all(const Shape& shape);
Shape picked_shape(const Picks& picks);

// Each of these lists, for every element of a result, the position in the source that it copies.

std::vector<Index> picked_positions(const Shape& source, const Picks& picks);
std::vector<Index> transposed_positions(const Shape& source, std::span<const std::size_t> order);
std::vector<Index> broadcast_positions(const Shape& source, const Shape& result);

}  // namespace cinch::onnx_import
