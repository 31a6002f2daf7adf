// The files of this folder hold each pass once, as the program of a team of workers on one tile. On
// a processor a worker's lanes are SIMD vectors, and one thread plays all the workers unless others
// are idle. On a GPU the team is a block, and a worker is a few threads with a few lanes each.
//
// A backend includes them, once for each instruction set, after buffers.hpp and after defining:
//
//   CINCH_TARGET                   the namespace
//   CINCH_INLINE, CINCH_PASS, CINCH_LAMBDA, CINCH_UNROLL      attributes
//   CINCH_TEAM_SHARED              marks a local variable of which the team has one
//   Schedule, Duals<T>, Points<T>  its views of a plan and of the buffers
//   Pack<T>                        the calling thread's lanes
//   Team<T>::size(plan)            at most `kMost`
//   Team<T>::deal(plan, range, body)      calls `body(worker, share)` and waits for all workers;
//                                  a share is every `kStride`-th of a range
//
// Every thread of a block runs the code outside `deal`, so that may write nothing that they share.
namespace cinch::backend::CINCH_TARGET {

template <class Items>
CINCH_INLINE Plan::Range all_of(const Items& items) {
  return {0, static_cast<Index>(items.size())};
}

template <class T, class Body>
CINCH_INLINE void for_share(Plan::Range share, Body body) {
  for (Index i = share.begin; i < share.end; i += Team<T>::kStride) body(i);
}

/// Has the team call `body(i)` for all of the range.
template <class T, class Body>
CINCH_INLINE void spread_over(const Schedule& plan, Plan::Range range, Body body) {
  if (range.size() == 0) return;
  Team<T>::deal(plan, range, [&](Index /*worker*/, Plan::Range share) CINCH_LAMBDA {
    for_share<T>(share, body);
  });
}

}  // namespace cinch::backend::CINCH_TARGET
