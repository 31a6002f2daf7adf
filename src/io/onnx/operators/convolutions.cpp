// Operators that slide a kernel over any number of spatial axes: convolutions and pools.
#include <algorithm>

#include "io/onnx/operator.hpp"

namespace cinch::onnx_import {
namespace {

constexpr std::string_view kNegativePadding = "auto_pad '{}' would need negative padding";

/// How a kernel moves along one spatial axis.
struct Slide {
  std::int64_t input;
  std::int64_t kernel;
  std::int64_t stride;
  std::int64_t dilation;
  std::int64_t pad_before;
  std::int64_t pad_after;
  std::int64_t output = 0;
  bool transposed = false;

  [[nodiscard]] std::int64_t extent() const { return ((kernel - 1) * dilation) + 1; }

  /// The coordinate of the input that offset `k` of the kernel reads for coordinate `at` of the
  /// output. If it reads none, the result is outside the input.
  [[nodiscard]] std::int64_t source(std::int64_t at, std::int64_t k) const {
    if (!transposed) return (at * stride) + (k * dilation) - pad_before;
    const std::int64_t spread = at + pad_before - (k * dilation);
    return spread % stride == 0 ? spread / stride : -1;
  }
  [[nodiscard]] bool inside(std::int64_t coordinate) const {
    return coordinate >= 0 && coordinate < input;
  }

  void share_padding(std::int64_t total, bool extra_after) {
    total = std::max<std::int64_t>(total, 0);
    pad_before = extra_after ? total / 2 : total - (total / 2);
    pad_after = total - pad_before;
  }
};

Shape spatial_part(const Tensor& x) { return {x.shape().begin() + 2, x.shape().end()}; }

/// An attribute of `count` values, each at least `least`, which is also the default.
Integers bounded_list(const Call& call, std::string_view name, std::size_t count,
                      std::int64_t least) {
  Integers values = call.find<Integers>(name).value_or(Integers(count, least));
  const auto valid = [&](std::int64_t value) { return value >= least && value <= kMaxElements; };
  if (values.size() != count || !std::ranges::all_of(values, valid)) {
    fail("'{}' must be {} values from {} to {} but is {}", name, count, least, kMaxElements,
         describe(values));
  }
  return values;
}

std::string_view auto_pad(const Call& call) {
  const std::string_view mode =
      call.choice("auto_pad", {"NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"});
  return mode.empty() ? "NOTSET" : mode;
}

/// All but the length of the output and automatic padding.
std::vector<Slide> read_slides(const Call& call, const Shape& kernel) {
  const Shape input = spatial_part(call.input(0));
  const std::size_t rank = input.size();
  const Integers strides = bounded_list(call, "strides", rank, 1);
  const Integers dilations = bounded_list(call, "dilations", rank, 1);
  const Integers pads = bounded_list(call, "pads", 2 * rank, 0);
  if (auto_pad(call) != "NOTSET" && pads != Integers(2 * rank, 0)) {
    fail("'pads' and 'auto_pad' are both given");
  }
  std::vector<Slide> slides(rank);
  for (std::size_t i = 0; i < rank; ++i) {
    slides[i] = {input[i], kernel[i], strides[i], dilations[i], pads[i], pads[i + rank]};
  }
  return slides;
}

std::vector<Slide> forward_slides(const Call& call, const Shape& kernel) {
  std::vector<Slide> slides = read_slides(call, kernel);
  const std::string_view mode = auto_pad(call);
  for (Slide& slide : slides) {
    if (mode.starts_with("SAME")) {
      const std::int64_t last_start = (slide.input - 1) / slide.stride * slide.stride;
      const std::int64_t total = last_start + slide.extent() - slide.input;
      // Some runtimes then centre a pool's windows and others do not.
      if (total < -1 && call.node.type != "Conv") fail(kNegativePadding, mode);
      slide.share_padding(total, mode == "SAME_UPPER");
    }
    std::int64_t room = slide.pad_before + slide.input + slide.pad_after - slide.extent();
    if (call.flag("ceil_mode")) room += slide.stride - 1;
    if (room < 0) fail("the kernel is larger than the padded input");
    slide.output = (room / slide.stride) + 1;
    // Rounding up may not add a window that starts after the input.
    if (call.flag("ceil_mode") && slide.source(slide.output - 1, 0) >= slide.input) --slide.output;
  }
  return slides;
}

std::vector<Slide> transposed_slides(const Call& call, const Shape& kernel) {
  std::vector<Slide> slides = read_slides(call, kernel);
  const std::size_t rank = slides.size();
  const std::string_view mode = auto_pad(call);
  const Integers extra = bounded_list(call, "output_padding", rank, 0);
  // Some exporters put the batch and the channels before the spatial lengths.
  const std::size_t listed = call.find<Integers>("output_shape").value_or(Integers()).size();
  const std::size_t skipped = listed == rank + 2 ? 2 : 0;
  for (std::size_t i = 0; i < rank; ++i) {
    Slide& slide = slides[i];
    slide.transposed = true;
    const std::int64_t full = ((slide.input - 1) * slide.stride) + slide.extent() + extra[i];
    if (listed > 0) {
      slide.output = bounded_list(call, "output_shape", skipped + rank, 1)[skipped + i];
      if (slide.output >= full - extra[i] + slide.stride) fail("'output_shape' is too large");
    } else if (mode.starts_with("SAME")) {
      slide.output = slide.input * slide.stride;
      if (slide.output > full) fail(kNegativePadding, mode);
    } else {
      slide.output = full - slide.pad_before - slide.pad_after;
      if (slide.output <= 0) fail("the padding leaves no output");
      continue;
    }
    slide.share_padding(full - slide.output, mode == "SAME_UPPER");
  }
  return slides;
}

/// The links of a convolution with one group and a batch of one, ordered by row site.
std::vector<LinearMap::Link> spatial_links(const std::vector<Slide>& slides) {
  std::vector<LinearMap::Link> links = {{0, 0, 0}};
  for (const Slide& slide : slides) {
    std::vector<LinearMap::Link> longer;
    longer.reserve(link_count({std::ssize(links), slide.output, slide.kernel}));
    for (auto run = links.begin(); run != links.end();) {
      const auto run_end = std::find_if(
          run, links.end(), [&](const auto& link) { return link.row_site != run->row_site; });
      for (std::int64_t at = 0; at < slide.output; ++at) {
        for (const LinearMap::Link& link : std::span(run, run_end)) {
          for (std::int64_t k = 0; k < slide.kernel; ++k) {
            const std::int64_t source = slide.source(at, k);
            if (!slide.inside(source)) continue;
            longer.push_back({static_cast<Index>((link.row_site * slide.output) + at),
                              static_cast<Index>((link.col_site * slide.input) + source),
                              static_cast<Index>((link.tap * slide.kernel) + k)});
          }
        }
      }
      run = run_end;
    }
    links = std::move(longer);
  }
  return links;
}

/// The elements of a tensor (batch, channel, position) in the order (batch, position, channel).
std::vector<Index> channels_last(const Shape& shape) {
  constexpr std::array<std::size_t, 3> kOrder = {0, 2, 1};
  return transposed_positions({shape[0], shape[1], flattened_at(shape, 2)[1]}, kOrder);
}

/// A site is (batch, position, group) and a tap is (kernel offset, group).
LinearMap link_sites(const Shape& from, const Shape& to, const std::vector<Slide>& slides,
                     Index groups) {
  LinearMap map{.rows = element_count(to, limits::kValues),
                .cols = element_count(from),
                .tap_rows = static_cast<Index>(to[1] / groups),
                .tap_cols = static_cast<Index>(from[1] / groups),
                .row_at = channels_last(to),
                .col_at = channels_last(from)};
  const std::vector<LinearMap::Link> links = spatial_links(slides);
  const auto batch = static_cast<Index>(from[0]);
  map.links.reserve(link_count({batch, std::ssize(links), groups}));
  for (Index sample = 0; sample < batch; ++sample) {
    const Index first_row = sample * (map.row_sites() / batch);
    const Index first_col = sample * (map.col_sites() / batch);
    for (const auto& [row, col, tap] : links) {
      for (Index group = 0; group < groups; ++group) {
        map.links.push_back({first_row + (row * groups) + group, first_col + (col * groups) + group,
                             (tap * groups) + group});
      }
    }
  }
  return map;
}

/// Conv's weights are (output channel, input channel in its group, offset). ConvTranspose's have
/// input and output the other way round.
template <bool kTransposed>
Tensor convolve(const Call& call) {
  const Tensor& x = call.image_input(1);
  const Tensor& weights = call.input(1);
  const Shape& stored = weights.shape();
  const std::int64_t groups = call.integer("group", 1);
  if (weights.rank() != x.rank() || weights.size() == 0 || groups < 1 || stored[0] % groups != 0 ||
      x.shape()[1] != (kTransposed ? stored[0] : stored[1] * groups)) {
    fail("weights of shape {} in {} group(s) do not fit an input of shape {}", describe(stored),
         groups, describe(x.shape()));
  }
  const Shape kernel = spatial_part(weights);
  if (call.find<Integers>("kernel_shape").value_or(kernel) != kernel) {
    fail("'kernel_shape' does not match weights of shape {}", describe(stored));
  }
  const std::vector<Slide> slides =
      kTransposed ? transposed_slides(call, kernel) : forward_slides(call, kernel);
  Shape shape = {x.shape()[0], kTransposed ? stored[1] * groups : stored[0]};
  for (const Slide& slide : slides) shape.push_back(slide.output);

  LinearMap map = link_sites(x.shape(), shape, slides, static_cast<Index>(groups));
  const std::size_t offsets = element_count(kernel);
  const std::size_t filter_size = offsets * stored[1];
  std::vector<MatrixLayout> layouts;
  for (std::size_t offset = 0; offset < offsets; ++offset) {
    for (std::size_t start = offset; start < weights.size(); start += weights.size() / groups) {
      layouts.push_back(
          {start, kTransposed ? offsets : filter_size, kTransposed ? filter_size : offsets});
    }
  }
  fill_taps(map, weights.reals(), layouts);

  Sum sum(shape);
  sum.add_mapped(x, std::move(map));
  if (call.has_input(2)) {
    Shape per_channel(shape.size(), 1);
    per_channel[1] = shape[1];
    sum.add(call.input(2).reshaped(std::move(per_channel)));
  }
  return call.builder.affine(std::move(sum));
}

/// The windows along one axis, weighted for a mean. Padding is never a member, though it may count
/// towards the divisor; what `ceil_mode` adds beyond the padding never does.
Stencil pool_stencil(const Slide& slide, bool count_padding) {
  Stencil stencil{.cols = static_cast<Index>(slide.input)};
  stencil.members.reserve(element_count(Shape{slide.output, slide.kernel}));
  for (std::int64_t at = 0; at < slide.output; ++at) {
    double count = 0;
    for (std::int64_t k = 0; k < slide.kernel; ++k) {
      const std::int64_t source = slide.source(at, k);
      if (slide.inside(source)) stencil.members.push_back(static_cast<Index>(source));
      if (count_padding ? source < slide.input + slide.pad_after : slide.inside(source)) ++count;
    }
    if (count == 0) fail("a window holds only padding");
    stencil.weights.resize(stencil.members.size(), 1 / Interval(count));
    stencil.close_window();
  }
  return stencil;
}

Windows pool_windows(const Call& call) {
  const Tensor& x = call.image_input(1);
  if (!call.find<Integers>("kernel_shape")) fail("the attribute 'kernel_shape' is missing");
  std::vector<Stencil> axes = {Stencil::identity(x.shape()[0]), Stencil::identity(x.shape()[1])};
  const Shape kernel = bounded_list(call, "kernel_shape", x.rank() - 2, 1);
  for (const Slide& slide : forward_slides(call, kernel)) {
    axes.push_back(pool_stencil(slide, call.flag("count_include_pad")));
  }
  return Windows(axes);
}

Tensor average_pool(const Call& call) {
  const Windows windows = pool_windows(call);
  return call.builder.mapped(call.input(0), windows.shape, windows.stencil.map());
}

Tensor max_pool(const Call& call) {
  return call.builder.maximum(call.input(0), pool_windows(call));
}

}  // namespace

std::span<const Operator> convolution_operators() {
  static constexpr auto kOperators = std::to_array<Operator>({
      {"Conv", convolve<false>, 3, "auto_pad dilations group kernel_shape pads strides"},
      {"ConvTranspose", convolve<true>, 3,
       "auto_pad dilations group kernel_shape output_padding output_shape pads strides"},
      {"AveragePool", average_pool, 1,
       "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides"},
      {"MaxPool", max_pool, 1,
       "auto_pad ceil_mode dilations kernel_shape pads storage_order strides"},
  });
  return kOperators;
}

}  // namespace cinch::onnx_import
