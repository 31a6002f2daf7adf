// The passes as the program of one block of a GPU, which takes one tile through all layers.
//
// nvcc compiles this for the device. Any other compiler makes of it a loop over the block's
// threads, so that the tests can run the same indexing without a GPU.
#pragma once

#include <cmath>
#include <functional>

#include "backend/device/job.hpp"

#define CINCH_TARGET block
#define CINCH_LAMBDA
#ifdef __CUDACC__
#define CINCH_INLINE __device__ __forceinline__
#define CINCH_PASS __device__ __forceinline__
#define CINCH_UNROLL _Pragma("unroll")
#define CINCH_TEAM_SHARED __shared__
#else
#define CINCH_INLINE inline
#define CINCH_PASS
#define CINCH_UNROLL
#define CINCH_TEAM_SHARED
#endif

namespace cinch::backend::block {

inline constexpr Index kThreads = 256;

#ifdef __CUDACC__
CINCH_INLINE Index thread_index() { return threadIdx.x; }

template <class Body>
CINCH_INLINE void together(Body body) {
  body();
  __syncthreads();
}
#else
inline thread_local Index emulated_thread = kNoIndex;
inline Index thread_index() { return emulated_thread; }

/// The order is scrambled, so that a step in which one thread depends on another goes wrong.
template <class Body>
void together(Body body) {
  for (Index turn = 0; turn < kThreads; ++turn) {
    emulated_thread = ((turn * 77) + 131) % kThreads;
    body();
  }
  emulated_thread = kNoIndex;
}
#endif

template <class T>
using Duals = DualBuffers<T, Span>;
template <class T>
using Points = PointBuffers<T, Span>;
using Schedule = DevicePlan;

/// As many lanes as one load brings. A weight then serves several products, and neighbouring
/// threads read one neuron's lanes as a whole.
template <class T>
struct alignas(Word) Pack {
  static constexpr int kWidth = sizeof(Word) / sizeof(T);
  static constexpr Index kThreadsPerWorker = kLanes / kWidth;

  static CINCH_INLINE int first_lane() {
    return static_cast<int>(thread_index() % kThreadsPerWorker) * kWidth;
  }
  static CINCH_INLINE bool holds(int lane) { return lane - (lane % kWidth) == first_lane(); }
  template <class Visit>
  static CINCH_INLINE void for_lanes(Visit visit) {
    for (int i = 0; i < kWidth; ++i) visit(first_lane() + i);
  }

  T own[kWidth];  // NOLINT(*-avoid-c-arrays): it must stay in registers.

  Pack() = default;
  CINCH_INLINE explicit Pack(T value) {
    for (T& lane : own) lane = value;
  }
  CINCH_INLINE explicit Pack(const T* lanes)
      : Pack(*reinterpret_cast<const Pack*>(lanes + first_lane())) {}
  CINCH_INLINE explicit Pack(const Lanes<T>& lanes) : Pack(lanes.data()) {}

  CINCH_INLINE void store(T* lanes) const {
    *reinterpret_cast<Pack*>(lanes + first_lane()) = *this;
  }
  CINCH_INLINE void store(Lanes<T>& lanes) const { store(lanes.data()); }

  template <class Visit>
  CINCH_INLINE void each(Visit visit) const {
    CINCH_UNROLL
    for (int i = 0; i < kWidth; ++i) visit(first_lane() + i, own[i]);
  }
};

template <class T>
struct Team {
  static constexpr Index kMost = kThreads / Pack<T>::kThreadsPerWorker;
  static constexpr Index kStride = kMost;

  static CINCH_INLINE Index size(const Schedule& /*plan*/) { return kMost; }
  template <class Body>
  static CINCH_INLINE void deal(const Schedule& /*plan*/, Plan::Range range, Body body) {
    together([&] {
      const Index worker = thread_index() / Pack<T>::kThreadsPerWorker;
      body(worker, Plan::Range{range.begin + worker, range.end});
    });
  }
};

template <class Operation, class T, class... Rest>
CINCH_INLINE Pack<T> each_lane(Operation operation, const Pack<T>& first, const Rest&... rest) {
  Pack<T> result;
  CINCH_UNROLL
  for (int i = 0; i < Pack<T>::kWidth; ++i) result.own[i] = operation(first.own[i], rest.own[i]...);
  return result;
}

template <class T>
CINCH_INLINE Pack<T> operator+(const Pack<T>& a, const Pack<T>& b) {
  return each_lane(std::plus<T>(), a, b);
}
template <class T>
CINCH_INLINE Pack<T> operator-(const Pack<T>& a, const Pack<T>& b) {
  return each_lane(std::minus<T>(), a, b);
}
template <class T>
CINCH_INLINE Pack<T> operator*(const Pack<T>& a, const Pack<T>& b) {
  return each_lane(std::multiplies<T>(), a, b);
}
template <class T>
CINCH_INLINE Pack<T> operator/(const Pack<T>& a, const Pack<T>& b) {
  return each_lane(std::divides<T>(), a, b);
}
template <class T>
CINCH_INLINE Pack<T> mul_add(const Pack<T>& a, const Pack<T>& b, const Pack<T>& c) {
  return each_lane([](T x, T y, T z) { return std::fma(x, y, z); }, a, b, c);
}
template <class T>
CINCH_INLINE Pack<T> abs(const Pack<T>& a) {
  return each_lane([](T x) { return std::fabs(x); }, a);
}
template <class T>
CINCH_INLINE Pack<T> sqrt(const Pack<T>& a) {
  return each_lane([](T x) { return std::sqrt(x); }, a);
}
/// Like the processor's, `min` and `max` give `b` if `a` is NaN.
template <class T>
CINCH_INLINE Pack<T> min(const Pack<T>& a, const Pack<T>& b) {
  return each_lane([](T x, T y) { return x < y ? x : y; }, a, b);
}
template <class T>
CINCH_INLINE Pack<T> max(const Pack<T>& a, const Pack<T>& b) {
  return each_lane([](T x, T y) { return x > y ? x : y; }, a, b);
}
/// `yes` where the sign bit of `test` is set.
template <class T>
CINCH_INLINE Pack<T> if_negative(const Pack<T>& test, const Pack<T>& yes, const Pack<T>& no) {
  return each_lane([](T x, T y, T z) { return std::signbit(x) ? y : z; }, test, yes, no);
}

}  // namespace cinch::backend::block

// clang-format off: each needs those before it.
#include "backend/kernels/team-inl.hpp"
#include "backend/kernels/multiply-inl.hpp"
#include "backend/kernels/dual-inl.hpp"
#include "backend/kernels/steering-inl.hpp"
#include "backend/kernels/points-inl.hpp"
// clang-format on

namespace cinch::backend::block {

/// A short group repeats its last operand, so that every thread of a warp takes the same path.
template <class T>
CINCH_PASS void multiply(const DevicePlan& plan, Index term, Direction direction,
                         const Lanes<T>* in, Lanes<T>* out) {
  constexpr Index kSums = 8;
  const DeviceWeights& taps = plan.weights[term][static_cast<int>(direction)];
  const Plan::Range blocks = plan.terms[term].blocks(direction);
  const Index groups = (taps.channels + kSums - 1) / kSums;
  spread_over<T>(plan, {0, blocks.size() * groups}, [&](Index item) {
    const Plan::Block& block = plan.blocks[blocks.begin + (item / groups)];
    const Index first = block.written.begin + (item % groups * kSums);
    if (first >= block.written.end) return;
    std::array<Plan::Operand, kSums> written;
    CINCH_UNROLL
    for (Index i = 0; i < kSums; ++i)
      written[i] = plan.operands[first + i < block.written.end ? first + i : block.written.end - 1];
    multiply_group<T, kSums>(static_cast<const T*>(taps.weights), written.data(),
                             block.read.of(plan.operands), in->data(), out->data());
  });
}

CINCH_INLINE void copy_share(Word* to, const Word* from, Plan::Range words) {
  for (Index i = words.begin + thread_index(); i < words.end; i += kThreads) to[i] = from[i];
}

CINCH_INLINE void transfer(Word* to, const Word* from, const Transfers& transfers) {
  together([&] {
    for (int i = 0; i < transfers.count; ++i) copy_share(to, from, transfers.words[i]);
  });
}

/// The job itself lies across the bus, so the block first takes a copy.
template <class AnyJob>
CINCH_INLINE void run_job(const void* given) {
  constexpr Index kWords = sizeof(AnyJob) / sizeof(Word);
  static_assert(std::is_trivially_copyable_v<AnyJob> && sizeof(AnyJob) % sizeof(Word) == 0);
  alignas(AnyJob) CINCH_TEAM_SHARED std::array<Word, kWords> copy;
  together([&] { copy_share(copy.data(), static_cast<const Word*>(given), {0, kWords}); });
  AnyJob& job = *reinterpret_cast<AnyJob*>(copy.data());
  transfer(job.memory, job.staging, job.before);
  run_passes(job.plan, job.buffers, job.passes);
  transfer(job.staging, job.memory, job.after);
}

}  // namespace cinch::backend::block
