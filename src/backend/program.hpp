#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <tuple>
#include <vector>

#include "graph/network.hpp"

namespace cinch {

enum class Direction : std::uint8_t { backward, forward };

/// A linear map indexed for planning in both directions.
class IndexedMap : public std::enable_shared_from_this<IndexedMap> {
 public:
  /// The rows or the columns.
  struct Side {
    struct Place {
      Index site = kNoIndex;
      Index channel = 0;
    };
    struct Link {
      Index site;  ///< On the other side.
      Index tap;   ///< Where its weights start.
    };
    Index channels = 0;
    std::vector<Place> places;  ///< By row or column.
    std::vector<Index> starts;
    std::vector<Link> links;

    [[nodiscard]] std::span<const Link> links_of(Index site) const {
      return {links.data() + starts[site], links.data() + starts[site + 1]};
    }
  };

  explicit IndexedMap(const LinearMap& map);

  [[nodiscard]] const LinearMap& map() const { return *map_; }
  [[nodiscard]] const Side& rows() const { return rows_; }
  [[nodiscard]] const Side& cols() const { return cols_; }

  /// The weights rounded to T, as [tap][channel written][channel read]. Made on first use.
  template <class T>
  const T* weights(Direction direction) const;

 private:
  template <class T>
  struct Copy {
    std::once_flag made;
    std::vector<T> weights;
  };

  const LinearMap* map_;
  Side rows_;
  Side cols_;
  mutable std::tuple<std::array<Copy<float>, 2>, std::array<Copy<double>, 2>> copies_;
};

/// A network made ready for the batched passes. Neurons are numbered through all layers, inputs
/// first; those numbers never change, so subproblems refer to neurons by them.
class Program {
 public:
  /// Maps that `relative` has in the same place share its indices and rounded weights.
  explicit Program(Network network, const Program* relative = nullptr);

  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] Index layers() const { return static_cast<Index>(network_.size()); }
  [[nodiscard]] const Layer& layer(Index id) const { return network_[id]; }
  [[nodiscard]] Index first_neuron(Index layer) const { return first_neuron_[layer]; }
  [[nodiscard]] Index neurons() const { return first_neuron_.back(); }
  [[nodiscard]] Index inputs() const { return first_neuron_[1]; }
  [[nodiscard]] Index layer_of(Index neuron) const;
  [[nodiscard]] Index form_neuron(Index form) const { return first_neuron(layers() - 1) + form; }

  [[nodiscard]] const IndexedMap& map(Index layer, std::size_t term) const {
    return *maps_[first_map_[layer] + term];
  }
  /// The most products that the backward pass adds up for one output of the layer.
  [[nodiscard]] double fan_out(Index layer) const { return fan_out_[layer]; }
  /// The most products in the value of one neuron of the layer.
  [[nodiscard]] double fan_in(Index layer) const { return fan_in_[layer]; }
  /// The multiplications in one evaluation.
  [[nodiscard]] std::size_t cost() const { return cost_; }

 private:
  Network network_;
  std::vector<Index> first_neuron_;
  std::vector<std::size_t> first_map_;
  std::vector<std::shared_ptr<const IndexedMap>> maps_;
  std::vector<double> fan_out_;
  std::vector<double> fan_in_;
  std::size_t cost_ = 0;
};

}  // namespace cinch
