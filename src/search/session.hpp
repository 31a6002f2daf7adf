#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "search/attack.hpp"
#include "search/brancher.hpp"
#include "search/monitor.hpp"

namespace cinch {

/// A goal that has not been branched on, with what is known about it.
struct Root {
  Goal goal;
  Enclosure enclosure;
  Precision precision = Precision::float32;
  Assessment assessment;
};

/// What the methods of one run share, and the steps that several of them take.
class Session {
 public:
  Session(const Graph& graph, const Query& asked, const std::vector<Interval>& hull,
          const Options& chosen, Runtime& threads, const Program* general = nullptr,
          const Graph* runs = nullptr);

  const Query& query;
  const Options& options;
  Runtime& runtime;
  Proof proof;
  Witnesses witnesses;
  Monitor monitor;
  std::deque<Root> roots;  ///< Those of the batch of cases at hand. Adding one moves no other.
  /// Copies of a root under attempt, or their pieces, for the monitor.
  std::vector<const Goal*> pieces;

  [[nodiscard]] bool finished() const { return witnesses.settled() || runtime.deadline().passed(); }
  [[nodiscard]] bool needs_work(const Root& root) const {
    return !root.goal.closed() && !finished();
  }
  [[nodiscard]] bool got_stuck() const { return got_stuck_; }

  /// Runs and logs one named step, unless the root is closed or the run is over.
  void stage(Root& root, const std::string& name, const std::function<void()>& action);

  /// Bounds the neurons with `schedule`, and then the clauses likewise.
  void propagate(Root& root, const Schedule& schedule);
  /// Bounds the clauses with optimised slopes.
  void reassess(Root& root);
  /// Divides a root by its clauses, each part denying those before it.
  std::vector<Root*> divide(Root& root, std::size_t together);

  /// Replays a lead, and widens its margin if it is a counterexample by a hair.
  void offer(const Lead& lead);
  /// Attacks the open clauses of the roots from random points, with blurred gradients, in about
  /// `tiles` tiles. Of a root with too many, it takes those that its centre comes nearest to.
  void attack_roots(std::size_t tiles, Attack::Effort effort);
  /// Attacks the roots for a small share of the work done since it last did.
  void attack_in_turn();
  void attack_from(std::span<const Attack::Start> starts, const Attack::Effort& effort);

  /// Advances the search until it is done, the run is over or `go_on()` fails.
  void branch(Brancher& brancher, const std::function<bool()>& go_on);

 private:
  [[nodiscard]] double attack_cost(const Attack::Effort& effort) const;

  Attack attack_;
  double attacked_at_ = 0;
  std::vector<Goal> stuck_;  ///< In the search at hand.
  bool got_stuck_ = false;
  const Brancher* brancher_ = nullptr;
};

}  // namespace cinch
