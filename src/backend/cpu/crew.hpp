#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>

#include "numeric/index.hpp"

namespace cinch::backend {

/// Other threads, which help with a pass when there are fewer tiles than threads.
class Crew {
 public:
  /// How many the caller could have to itself.
  [[nodiscard]] virtual Index idle_threads() const = 0;
  /// Calls `member(0)`, and meanwhile offers other threads `member(1)` to `member(helpers)`. Those
  /// may start late, or only once the first has returned.
  virtual void enlist(Index helpers, const std::function<void(Index)>& member) = 0;

 protected:
  ~Crew() = default;
};

/// Where a pass posts its steps for helpers. A step lasts microseconds, which is too short for a
/// task scheduler, so helpers spin. None is ever waited for unless it has taken a part.
class Board {
 public:
  static constexpr Index kMostParts = 16;

  /// Calls `pass(board)`, with a null board if no thread is idle.
  static void with_helpers(Crew* crew, const std::function<void(Board*)>& pass);

  /// Calls `task(i)` for each i below `parts`. It must not throw.
  void share_out(Index parts, const std::function<void(Index)>& task);

 private:
  /// A step's number times 256, plus its parts.
  using Step = std::uint64_t;
  static constexpr Step kClosed = ~Step{0};

  template <class T>
  struct alignas(64) Line {
    std::atomic<T> value = 0;
  };

  explicit Board(Index members) : members_(members) {}
  void serve(Index member);
  void take_parts(Index member, Step step);

  Index members_;
  const std::function<void(Index)>* task_ = nullptr;
  Line<Step> posted_;
  Line<Index> done_;
  std::array<Line<Step>, kMostParts> taken_;  ///< The last step in which each part was.
};

}  // namespace cinch::backend
