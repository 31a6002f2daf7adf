#pragma once

#include <utility>
#include <vector>

#include "graph/activation.hpp"
#include "support/big_float.hpp"

namespace cinch {

/// The continuous activations that are made of lines.
inline std::vector<Activation> piecewise_linear_activations() {
  using activation::Clip, activation::Rectifier;
  return {Rectifier{0},    Rectifier{0.1},      Rectifier{-1},       Rectifier{2.5},
          Clip{-0.5, 0.7}, Clip{.lowest = 0.1}, Clip{.highest = 0.3}};
}

/// Every alternative of `Activation`, and the parameters that change one's shape.
inline std::vector<Activation> all_activations() {
  std::vector<Activation> all = piecewise_linear_activations();
  [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    (all.emplace_back(std::in_place_index<kIndex>), ...);
  }(std::make_index_sequence<std::variant_size_v<Activation>>());
  all.insert(all.end(), {activation::Rectifier{1}, activation::Elu{-0.5}, activation::Elu{3},
                         activation::GeluTanh(0.7978845834732056, 0.044714998453855515),
                         activation::GeluTanh(0.805, 0.0443), activation::Sign{0, 1, 0},
                         activation::Power{3}, activation::Power{0.5}, activation::Power{1.5},
                         activation::Power{-0.5}, activation::Power{-2}, activation::Power{-3},
                         activation::Wave{true}, activation::Staircase{true}});
  return all;
}

/// Those that give no NaN, and so can stand anywhere in a network.
inline std::vector<Activation> total_activations() {
  std::vector<Activation> all = all_activations();
  std::erase_if(all,
                [](const Activation& function) { return std::isnan(activate(function, -1.0)); });
  return all;
}

/// The number that a `Domain` gives to the piece that holds `x`.
template <class T>
int piece_at(const Activation& function, const T& x) {
  if (!std::holds_alternative<activation::Staircase>(function))
    return pieces_of(function).containing(x);
  const BigFloat step = activate(function, BigFloat(x));
  return static_cast<int>(std::clamp(step.nearest(), -2e9, 2e9));
}

/// Where the pieces meet, or where some steps and arches do.
inline std::vector<double> joints_of(const Activation& function) {
  const Pieces pieces = pieces_of(function);
  if (pieces[0].curvature == Curvature::periodic)
    return {-2, -0.5, 0, 1, 1.5, 2.5, std::numbers::pi, -std::numbers::pi / 2};
  std::vector<double> joints;
  for (int piece = 0; piece < pieces.size(); ++piece) {
    if (std::isfinite(pieces[piece].end)) joints.push_back(pieces[piece].end);
  }
  return joints;
}

}  // namespace cinch
