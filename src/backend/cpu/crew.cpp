#include "backend/cpu/crew.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <thread>

namespace cinch::backend {
namespace {

/// Yields now and then, in case the thread that it waits for needs this core.
template <class Condition>
void spin_until(Condition condition) {
  for (unsigned turn = 1; !condition(); ++turn)
    turn % 256 == 0 ? std::this_thread::yield() : hwy::Pause();
}

}  // namespace

void Board::with_helpers(Crew* crew, const std::function<void(Board*)>& pass) {
  const Index helpers = crew != nullptr ? std::min(crew->idle_threads(), kMostParts - 1) : 0;
  if (helpers == 0) return pass(nullptr);
  Board board(helpers + 1);
  crew->enlist(helpers, [&](Index member) {
    if (member > 0) return board.serve(member);
    try {
      pass(&board);
    } catch (...) {
      board.posted_.value = kClosed;
      throw;
    }
    board.posted_.value = kClosed;
  });
}

void Board::share_out(Index parts, const std::function<void(Index)>& task) {
  task_ = &task;
  done_.value = 0;
  const Step step = (posted_.value | 0xFFU) + 1 + parts;
  posted_.value = step;
  take_parts(0, step);
  spin_until([&] { return done_.value == parts; });
}

void Board::serve(Index member) {
  for (Step seen = 0;;) {
    spin_until([&] { return posted_.value != seen; });
    seen = posted_.value;
    if (seen == kClosed) return;
    take_parts(member, seen);
  }
}

/// A member starts on the same stretch each time, whose neurons its cache holds, and then takes
/// what is left from the other end. A step that is over has no part left to take.
void Board::take_parts(Index member, Step step) {
  const auto parts = static_cast<Index>(step & 0xFFU);
  Index finished = 0;
  const auto take = [&](Index part) {
    Step last = taken_[part].value;
    if (last >= step || !taken_[part].value.compare_exchange_strong(last, step)) return false;
    (*task_)(part);
    ++finished;
    return true;
  };
  const auto start = [&](Index whose) { return parts * whose / members_; };
  for (Index part = start(member); part < start(member + 1); ++part) take(part);
  for (Index other = 1; other < members_; ++other) {
    const Index owner = (member + other) % members_;
    for (Index part = start(owner + 1); part > start(owner) && take(part - 1);) --part;
  }
  if (finished > 0) done_.value += finished;
}

}  // namespace cinch::backend
