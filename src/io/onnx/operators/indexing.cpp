// Operators whose every element is a copy of some element of an input.
#include <algorithm>
#include <numeric>

#include "io/onnx/operator.hpp"
#include "io/onnx/steps.hpp"

namespace cinch::onnx_import {
namespace {

Tensor pick(const Call& call, const Picks& picks) {
  const Tensor& x = call.input(0);
  return call.builder.select(x, picked_shape(picks), picked_positions(x.shape(), picks));
}

std::vector<Index> progression(std::int64_t start, std::int64_t step, std::int64_t count) {
  std::vector<Index> terms(count);
  for (std::int64_t i = 0; i < count; ++i) terms[i] = static_cast<Index>(start + (i * step));
  return terms;
}

Tensor transpose(const Call& call) {
  const Tensor& x = call.input(0);
  Integers reversed = first_integers(x.rank());
  std::ranges::reverse(reversed);
  const auto order = resolve_axes(call.find<Integers>("perm").value_or(reversed), x.rank());
  if (order.size() != x.rank()) fail("'perm' must name all {} axes", x.rank());
  return transposed(call.builder, x, order);
}

Tensor expand(const Call& call) {
  const Tensor& x = call.input(0);
  return call.builder.broadcast(x, broadcast_shape(x.shape(), call.input(1).integers()));
}

Tensor tile(const Call& call) {
  const Tensor& x = call.input(0);
  const Integers repeats = call.input(1).integers();
  if (repeats.size() != x.rank()) fail("{} repeats for {} axes", repeats.size(), x.rank());
  Shape spaced;
  Shape repeated;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    spaced.insert(spaced.end(), {1, x.shape()[axis]});
    repeated.insert(repeated.end(), {repeats[axis], x.shape()[axis]});
  }
  const Tensor copies = call.builder.broadcast(x.reshaped(spaced), repeated);
  Shape shape = x.shape();
  for (std::size_t axis = 0; axis < x.rank(); ++axis) shape[axis] *= repeats[axis];
  return copies.reshaped(std::move(shape));
}

std::vector<Index> sliced(std::int64_t length, std::int64_t start, std::int64_t end,
                          std::int64_t step) {
  if (step == 0) fail("a step is 0");
  if (length == 0) return {};
  step = std::clamp(step, -length, length);
  const std::int64_t last = step > 0 ? length : length - 1;
  start = std::clamp<std::int64_t>(start < 0 ? start + length : start, 0, last);
  end = std::clamp<std::int64_t>(end < 0 ? end + length : end, step > 0 ? 0 : -1, last);
  const std::int64_t distance = std::max<std::int64_t>(step > 0 ? end - start : start - end, 0);
  return progression(start, step, (distance + std::abs(step) - 1) / std::abs(step));
}

Tensor slice(const Call& call) {
  const Shape& shape = call.input(0).shape();
  const Integers starts = call.list("starts", 1);
  const Integers ends = call.list("ends", 2);
  const std::size_t count = starts.size();
  const auto axes =
      resolve_axes(call.find_list("axes", 3).value_or(first_integers(count)), shape.size());
  const Integers steps = call.has_input(4) ? call.input(4).integers() : Integers(count, 1);
  if (ends.size() != count || axes.size() != count || steps.size() != count) {
    fail("starts, ends, axes and steps differ in length");
  }
  Picks picks = pick_all(shape);
  for (std::size_t i = 0; i < count; ++i) {
    picks[axes[i]] = sliced(shape[axes[i]], starts[i], ends[i], steps[i]);
  }
  return pick(call, picks);
}

Integers split_lengths(const Call& call, std::int64_t length) {
  const std::int64_t count = std::ssize(call.node.outputs);
  if (call.integer("num_outputs", count) != count) fail("'num_outputs' is not {}", count);
  Integers lengths(count, (length + count - 1) / count);
  // Only with `num_outputs` may the last part be shorter.
  if (call.find<std::int64_t>("num_outputs")) lengths.back() = length - ((count - 1) * lengths[0]);
  lengths = call.find_list("split", 1).value_or(lengths);
  const auto fits = [&](std::int64_t part) { return part >= 0 && part <= length; };
  if (std::ssize(lengths) != count || !std::ranges::all_of(lengths, fits) ||
      std::reduce(lengths.begin(), lengths.end()) != length) {
    fail("cannot split a length of {} into {} parts as {}", length, count, describe(lengths));
  }
  return lengths;
}

Tensor split(const Call& call) {
  const Shape& shape = call.input(0).shape();
  const std::size_t axis = resolve_axis(call.integer("axis", 0), shape.size());
  const Integers lengths = split_lengths(call, shape[axis]);
  const auto earlier = std::span(lengths).first(call.output);
  Picks picks = pick_all(shape);
  picks[axis] = progression(std::reduce(earlier.begin(), earlier.end()), 1, lengths[call.output]);
  return pick(call, picks);
}

Tensor gather(const Call& call) {
  const Shape& source = call.input(0).shape();
  const Tensor& indices = call.input(1);
  const std::size_t axis = resolve_axis(call.integer("axis", 0), source.size());
  const std::int64_t length = source[axis];
  Picks picks = pick_all(source);
  picks[axis].clear();
  for (const std::int64_t index : indices.integers()) {
    if (index < -length || index >= length) {
      fail("index {} is out of range for a length of {}", index, length);
    }
    picks[axis].push_back(static_cast<Index>(index < 0 ? index + length : index));
  }
  Shape shape = source;
  const auto place = shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(axis));
  shape.insert(place, indices.shape().begin(), indices.shape().end());
  return pick(call, picks).reshaped(std::move(shape));
}

Tensor concat(const Call& call) {
  const std::vector<Tensor> parts = call.all_inputs();
  Shape shape = parts.front().shape();
  const std::size_t axis = resolve_axis(call.required<std::int64_t>("axis"), shape.size());
  std::int64_t total = 0;
  for (const Tensor& part : parts) {
    if (part.rank() == shape.size()) shape[axis] = part.shape()[axis];
    if (part.shape() != shape) {
      fail("cannot join {} and {} along axis {}", describe(parts.front().shape()),
           describe(part.shape()), axis);
    }
    total += shape[axis];
  }
  shape[axis] = total;

  std::vector<Index> positions;
  positions.reserve(element_count(shape));
  const auto blocks = static_cast<Index>(flattened_at(shape, axis).front());
  for (Index block = 0; block < blocks; ++block) {
    Index start = 0;
    for (const Tensor& part : parts) {
      const Index run = part.size() / blocks;
      for (Index i = 0; i < run; ++i) positions.push_back(start + (block * run) + i);
      start += part.size();
    }
  }
  return call.builder.assemble(parts, std::move(shape), positions);
}

Tensor triangle(const Call& call) {
  const Tensor& x = call.input(0);
  if (x.rank() < 2) fail("expected matrices but found {}", describe(x.shape()));
  const std::int64_t diagonal = call.has_input(1) ? only(call.input(1).integers()) : 0;
  const bool upper = call.flag("upper", true);
  const std::int64_t cols = x.shape().back();
  std::vector<Index> positions = all_indices(x.size());
  for (Index& position : positions) {
    const std::int64_t above = (position % cols) - (position / cols % x.shape().end()[-2]);
    if (upper ? above < diagonal : above > diagonal) position = x.size();
  }
  const Tensor zero = x.is_integer() ? Tensor::of_integers({}, {0}) : Tensor::scalar(0);
  return call.builder.assemble(std::array{x, zero}, x.shape(), positions);
}

/// Negative amounts crop, and what remains is then padded.
std::vector<Index> padded(std::int64_t length, std::int64_t before, std::int64_t after,
                          std::string_view mode) {
  if (std::min(before, after) < -length || std::max(before, after) > kMaxElements) {
    fail("cannot pad a length of {} by {} and {}", length, before, after);
  }
  const std::int64_t first = std::max<std::int64_t>(-before, 0);
  const std::int64_t kept = length - first + std::min<std::int64_t>(after, 0);
  std::vector<Index> picks(element_count(Shape{length + before + after}), kNoIndex);
  const auto modulo = [](std::int64_t a, std::int64_t b) { return ((a % b) + b) % b; };
  for (std::int64_t i = 0; i < std::ssize(picks); ++i) {
    std::int64_t at = i - before - first;
    if (at < 0 || at >= kept) {
      if (mode == "constant") continue;
      if (kept <= 0) fail("mode '{}' cannot pad an empty axis", mode);
      if (mode == "edge" || kept == 1) {
        at = std::clamp<std::int64_t>(at, 0, kept - 1);
      } else if (mode == "wrap") {
        at = modulo(at, kept);
      } else {
        at = kept - 1 - std::abs(modulo(at, 2 * (kept - 1)) - (kept - 1));
      }
    }
    picks[i] = static_cast<Index>(first + at);
  }
  return picks;
}

Tensor padding_value(const Call& call) {
  if (call.has_input(2) && call.input(2).size() > 0) return call.input(2).reshaped({});
  if (call.input(0).is_integer()) return Tensor::of_integers({}, {0});
  return Tensor::scalar(call.real("value", 0));
}

Tensor pad(const Call& call) {
  const Tensor& x = call.input(0);
  const Integers pads = call.list("pads", 1);
  const auto axes = resolve_axes(
      call.has_input(3) ? call.input(3).integers() : first_integers(x.rank()), x.rank());
  if (pads.size() != 2 * axes.size()) fail("{} pads for {} axes", pads.size(), axes.size());
  const std::string_view mode = call.choice("mode", {"constant", "reflect", "edge", "wrap"});
  Picks picks = pick_all(x.shape());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    picks[axes[i]] = padded(x.shape()[axes[i]], pads[i], pads[i + axes.size()], mode);
    element_count(picked_shape(picks));  // Refuses a huge result before more memory is taken.
  }
  std::vector<Index> positions = picked_positions(x.shape(), picks);
  std::ranges::replace(positions, kNoIndex, x.size());
  return call.builder.assemble(std::array{x, padding_value(call)}, picked_shape(picks), positions);
}

}  // namespace

Tensor transposed(Builder& builder, const Tensor& x, const std::vector<std::size_t>& order) {
  Shape shape;
  for (const std::size_t axis : order) shape.push_back(x.shape()[axis]);
  return builder.select(x, std::move(shape), transposed_positions(x.shape(), order));
}

std::span<const Operator> indexing_operators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"Transpose", transpose, 1, "perm"},
      {.type = "Expand", .compute = expand, .max_inputs = 2, .finite_inputs = 0},
      {"Tile", tile, 2},
      {"Slice", slice, 5, "starts ends axes"},
      {"Split", split, 2, "axis split num_outputs", Operator::kAnyNumber},
      {"Gather", gather, 2, "axis"},
      {"Concat", concat, Operator::kAnyNumber, "axis"},
      {.type = "Trilu",
       .compute = triangle,
       .max_inputs = 2,
       .attributes = "upper",
       .finite_inputs = 0},
      {"Pad", pad, 4, "mode pads value"},
  });
  return kOperators;
}

}  // namespace cinch::onnx_import
