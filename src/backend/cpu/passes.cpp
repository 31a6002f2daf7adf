#include "backend/cpu/passes.hpp"

#include <algorithm>

#include "numeric/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/passes.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/pack-inl.hpp"

#define CINCH_TARGET HWY_NAMESPACE
#define CINCH_INLINE HWY_INLINE
#define CINCH_PASS HWY_NOINLINE
#define CINCH_LAMBDA HWY_ATTR __attribute__((always_inline))
#define CINCH_UNROLL HWY_UNROLL(8)
#define CINCH_TEAM_SHARED

HWY_BEFORE_NAMESPACE();
namespace cinch::backend::HWY_NAMESPACE {

inline Plan::Range part_of(Plan::Range range, Index part, Index parts) {
  const auto at = [&](std::size_t k) { return static_cast<Index>(range.size() * k / parts); };
  return {range.begin + at(part), range.begin + at(part + 1)};
}

template <class T>
using Constant = std::span<const T>;
template <class T>
using Duals = DualBuffers<T>;
template <class T>
using Points = PointBuffers<T>;

struct Schedule : PlanArrays<Constant> {
  Board* board;  ///< Null if no thread helps.
  bool large;

  Schedule(const Plan& plan, Board* helpers)
      : PlanArrays{{}, plan.steps, plan.relaxed, plan.terms, plan.blocks, plan.operands},
        board(helpers),
        large(plan.neurons.size() >= 2048) {}

  /// Calls `task(i)` for each i below `count`, with the helpers if the task is `worth_sharing`.
  template <class Task>
  HWY_INLINE void for_each(Index count, bool worth_sharing, const Task& task) const {
    if (board != nullptr && worth_sharing) return board->share_out(count, std::cref(task));
    for (Index i = 0; i < count; ++i) task(i);
  }
};

/// Shares depend on the plan alone, so results are the same whoever helps.
template <class T>
struct Team {
  static constexpr Index kMost = Board::kMostParts;
  static constexpr Index kStride = 1;

  static Index size(const Schedule& plan) { return plan.large ? kMost : 1; }
  template <class Body>
  static HWY_INLINE void deal(const Schedule& plan, Plan::Range range, Body body) {
    constexpr Index kLeastShare = 128;
    const Index workers = plan.large ? std::min(range.size() / kLeastShare, kMost) : 1;
    if (workers <= 1) return body(0, range);
    plan.for_each(workers, true, [&](Index worker) HWY_ATTR __attribute__((noinline)) {
      body(worker, part_of(range, worker, workers));
    });
  }
};

}  // namespace cinch::backend::HWY_NAMESPACE

// NOLINTBEGIN(readability-duplicate-include)
// clang-format off: each needs those before it.
#include "backend/kernels/team-inl.hpp"
#include "backend/kernels/multiply-inl.hpp"
#include "backend/kernels/dual-inl.hpp"
#include "backend/kernels/steering-inl.hpp"
#include "backend/kernels/points-inl.hpp"
// clang-format on
// NOLINTEND(readability-duplicate-include)

namespace cinch::backend::HWY_NAMESPACE {

/// How many neurons' sums fit in the vector registers.
template <class T>
inline constexpr std::size_t kMostSums = std::clamp<std::size_t>(12 / Pack<T>::kParts, 1, 8);

template <class T, std::size_t kSums>
HWY_INLINE void multiply_block(const T* weights, std::span<const Plan::Operand> written,
                               std::span<const Plan::Operand> read, const T* in, T* out) {
  // A last group of one or two would wait on its own additions, so smaller groups share those.
  const auto fits = [](std::size_t left) {
    return left == kSums || left >= kSums + (kSums > 4 ? 3 : kSums > 2 ? 2 : 1);
  };
  for (; fits(written.size()); written = written.subspan(kSums)) {
    multiply_group<T, kSums>(weights, written.data(), read, in, out);
  }
  if constexpr (kSums > 1) {
    if (!written.empty()) multiply_block<T, kSums - 1>(weights, written, read, in, out);
  }
}

template <class T>
HWY_NOINLINE void multiply(const Schedule& plan, Index term, Direction direction,
                           const Lanes<T>* in, Lanes<T>* out) {
  const Plan::Range blocks = plan.terms[term].blocks(direction);
  if (blocks.size() == 0) return;
  const T* const weights = plan.terms[term].map->weights<T>(direction);
  // Shared out, a few blocks are cut across, and many are taken in runs.
  constexpr Index kParts = Team<T>::kMost;
  constexpr std::size_t kWorthSharing = 8192;  // Products in each lane.
  const Plan::Block& middle = plan.blocks[blocks.begin + (blocks.size() / 2)];
  const bool shared =
      plan.board != nullptr &&
      std::size_t{blocks.size()} * middle.written.size() * middle.read.size() >= kWorthSharing;
  const Index runs = shared ? std::min(blocks.size(), kParts) : 1;
  const Index cuts = shared ? std::clamp<Index>(middle.written.size() / 16, 1, kParts / runs) : 1;
  plan.for_each(runs * cuts, shared, [&](Index part) HWY_ATTR __attribute__((noinline)) {
    const Plan::Range run = shared ? part_of(blocks, part / cuts, runs) : blocks;
    for (const Plan::Block& block : run.of(plan.blocks)) {
      const Plan::Range written =
          cuts > 1 ? part_of(block.written, part % cuts, cuts) : block.written;
      multiply_block<T, kMostSums<T>>(weights, written.of(plan.operands),
                                      block.read.of(plan.operands), in->data(), out->data());
    }
  });
}

template <class Buffers>
void run(const Plan& plan, Buffers& buffers, Passes passes, Board* board) {
  run_passes(Schedule(plan, board), buffers, passes);
}

void spread(const Plan& plan, std::span<const Lanes<double>* const> sources,
            std::span<Lanes<double>> sums) {
  for (Index term = 0; term < sources.size(); ++term)
    multiply(Schedule(plan, nullptr), term, Direction::forward, sources[term], sums.data());
}

double score_of(const Tents& tents, double multiplier, double value) {
  Lanes<double> scores;
  gap_score(tents, Pack<double>(multiplier), Pack<double>(value)).store(scores);
  return scores[0];
}

}  // namespace cinch::backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cinch::backend {

template <class Buffers>
void run_on_cpu(const Plan& plan, Buffers& buffers, Passes passes, Crew* crew) {
  constexpr std::size_t kWorthHelp = 200'000;  // Some 60 microseconds.
  const auto pass = [&](Board* board) {
    HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(run<Buffers>)(plan, buffers, passes, board);
  };
  Board::with_helpers(plan.multiplications() >= kWorthHelp ? crew : nullptr, std::cref(pass));
}

HWY_EXPORT(spread);
void spread(const Plan& plan, std::span<const Lanes<double>* const> sources,
            std::span<Lanes<double>> sums) {
  HWY_DYNAMIC_DISPATCH(spread)(plan, sources, sums);
}

HWY_EXPORT(score_of);
double score_of(const Tents& tents, double multiplier, double value) {
  return HWY_DYNAMIC_DISPATCH(score_of)(tents, multiplier, value);
}

template void run_on_cpu(const Plan&, DualBuffers<float>&, Passes, Crew*);
template void run_on_cpu(const Plan&, DualBuffers<double>&, Passes, Crew*);
template void run_on_cpu(const Plan&, PointBuffers<float>&, Passes, Crew*);
template void run_on_cpu(const Plan&, PointBuffers<double>&, Passes, Crew*);

}  // namespace cinch::backend
#endif
