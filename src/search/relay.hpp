#pragma once

#include <optional>
#include <span>

#include "bound/cover.hpp"
#include "bound/subproblem.hpp"
#include "search/session.hpp"

namespace cinch {

/// Lets a run take up what another has left, and leave in turn what its deadline keeps it from.
class Relay {
 public:
  /// Without a start, the run is about the whole query. It tries to leave `parts` subproblems.
  Relay(std::optional<Remainder> start, std::size_t parts)
      : start_(std::move(start)), parts_(parts) {}

  void begin(Session& session);
  /// Notes what is open, if the deadline has passed and nothing is noted yet. The search, if there
  /// is one, holds the boxes that the attempts were divided into.
  void leave(Session& session, std::span<const Attempt> attempts = {},
             const Brancher* search = nullptr);

  [[nodiscard]] bool stopped() const { return stopped_; }
  /// Once stopped, it is missing if what is open cannot be listed.
  [[nodiscard]] const std::optional<Remainder>& left() const { return left_; }
  /// How long a run on what is left should be given, for its start to cost little.
  [[nodiscard]] double patience() const { return patience_; }

 private:
  std::optional<Remainder> start_;
  std::optional<Remainder> left_;
  std::size_t parts_;
  double set_up_seconds_ = 0;
  double patience_ = 0;
  bool stopped_ = false;
};

}  // namespace cinch
