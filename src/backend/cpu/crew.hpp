#pragma once

#include <functional>

#include "numeric/index.hpp"

namespace cinch::backend {

/// Other threads, which help with a pass when there are fewer tiles than threads.
class Crew {
 public:
  [[nodiscard]] virtual bool has_idle_threads() const = 0;
  /// Calls `task(i)` for each i below `count`. Neighbouring ones go to the same thread, and to the
  /// same as last time, whose cache has their neurons.
  virtual void share_out(Index count, const std::function<void(Index)>& task) = 0;

 protected:
  ~Crew() = default;
};

}  // namespace cinch::backend
