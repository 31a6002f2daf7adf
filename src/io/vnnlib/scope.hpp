#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "io/vnnlib/syntax.hpp"
#include "query/property.hpp"

namespace cinch::vnnlib {

/// The declarations of a property, in either version. Variables count as in `QueryBuilder`.
class Scope {
 public:
  struct Variable {
    Index number;
    bool integer = false;
  };

  explicit Scope(Syntax& syntax) : syntax_(syntax) {}

  // Each reads the rest of its command.
  void declare_constant(std::string_view head);
  void declare_network(std::string_view head);

  /// Reads the variable that starts with `word`, if one does.
  std::optional<Variable> variable(std::string_view word);

  /// Empty for VNN-LIB 1.0.
  [[nodiscard]] const std::vector<DeclaredNetwork>& networks() const { return networks_; }
  [[nodiscard]] std::optional<Precision> precision() const;
  /// These fail if a number is left out.
  [[nodiscard]] Index inputs() const { return count(inputs_, 'X'); }
  [[nodiscard]] Index outputs() const { return count(outputs_, 'Y'); }

 private:
  struct Side {
    Index size = 0;
    std::vector<bool> declared;  ///< For VNN-LIB 1.0.
  };

  [[nodiscard]] Index count(const Side& side, char letter) const;
  [[nodiscard]] std::optional<Index> numbered(std::string_view name) const;
  /// The variable's side, and its place there.
  std::pair<Side&, Index> locate(Index variable);

  std::string_view new_name();
  void link(DeclaredNetwork& network, std::string_view head);
  void tensor(DeclaredNetwork& network, std::string_view head);
  void settle_type(DeclaredTensor& tensor, std::string_view place);
  void check(const DeclaredNetwork& network, std::string_view name) const;
  /// Reads `[a, b, ...]`. The result lasts until the next call.
  const std::vector<std::int64_t>& list();

  Syntax& syntax_;
  Side inputs_;
  Side outputs_;
  std::vector<DeclaredNetwork> networks_;
  /// The network and the place in it of each tensor. Networks have no place.
  std::map<std::string_view, std::pair<Index, Index>> names_;
  std::string number_type_;  ///< That of all tensors that are not integers.
  std::vector<std::int64_t> list_;
};

}  // namespace cinch::vnnlib
