// What an operator's implementation sees of its node, and the tables that list the operators.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "io/onnx/builder.hpp"
#include "io/onnx/model.hpp"

namespace cinch::onnx_import {

/// A request to compute one output of one node.
struct Call {
  Builder& builder;
  const Model& model;
  const ModelNode& node;
  std::span<const Tensor* const> inputs;  ///< Null where an optional input is skipped.
  std::size_t output;

  [[nodiscard]] bool has_input(std::size_t position) const {
    return position < inputs.size() && inputs[position] != nullptr;
  }
  [[nodiscard]] const Tensor& input(std::size_t position) const;
  /// An input of the form (batch, channels, ...) with at least `spatial_rank` further axes.
  [[nodiscard]] const Tensor& image_input(std::size_t spatial_rank) const;
  /// One or more inputs, none of them skipped.
  [[nodiscard]] std::vector<Tensor> all_inputs() const;

  template <class T>
  [[nodiscard]] std::optional<T> find(std::string_view name) const {
    const auto attribute = node.attributes.find(name);
    if (attribute == node.attributes.end()) return std::nullopt;
    const T* const value = std::get_if<T>(&attribute->second);
    if (value == nullptr) fail("the attribute '{}' has the wrong type", name);
    return *value;
  }
  template <class T>
  [[nodiscard]] T required(std::string_view name) const {
    std::optional<T> value = find<T>(name);
    if (!value) fail("the attribute '{}' is missing", name);
    return *std::move(value);
  }
  [[nodiscard]] std::int64_t integer(std::string_view name, std::int64_t fallback) const;
  [[nodiscard]] bool flag(std::string_view name, bool fallback = false) const;
  /// Attributes are float32 even in a float64 model, and so are their defaults.
  [[nodiscard]] double real(std::string_view name, float fallback) const;
  /// A string that must be one of `options`. The first is the default.
  [[nodiscard]] std::string_view choice(std::string_view name,
                                        std::initializer_list<std::string_view> options) const;

  /// A list that older opsets give as an attribute and newer ones as an input.
  [[nodiscard]] std::optional<Integers> find_list(std::string_view name,
                                                  std::size_t position) const;
  [[nodiscard]] Integers list(std::string_view name, std::size_t position) const;
};

struct Operator {
  static constexpr std::size_t kAnyNumber = -1;

  std::string_view type;
  Tensor (*compute)(const Call&);
  std::size_t max_inputs = 1;
  /// Separated by spaces. Any other attribute might change the meaning, so it is refused.
  std::string_view attributes;
  /// Outputs after these, such as a dropout mask, may be named but not used.
  std::size_t supported_outputs = 1;
  /// Inputs from this position on may be infinite: they are limits, or are only passed on.
  std::size_t finite_inputs = kAnyNumber;
};

std::span<const Operator> activation_operators();
std::span<const Operator> arithmetic_operators();
std::span<const Operator> choice_operators();
std::span<const Operator> constant_operators();
std::span<const Operator> convolution_operators();
std::span<const Operator> indexing_operators();
std::span<const Operator> matrix_operators();
std::span<const Operator> quantisation_operators();
std::span<const Operator> reduction_operators();
std::span<const Operator> reshaping_operators();
std::span<const Operator> resizing_operators();
std::span<const Operator> softmax_operators();
std::span<const Operator> transformer_operators();

}  // namespace cinch::onnx_import
