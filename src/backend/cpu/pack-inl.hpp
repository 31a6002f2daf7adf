// All the lanes of one neuron as a few SIMD vectors, with the operations of a scalar.
// Included once for each instruction set.
#if defined(CINCH_PACK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CINCH_PACK_INL
#undef CINCH_PACK_INL
#else
#define CINCH_PACK_INL
#endif

#include <hwy/highway.h>

#include "backend/plan.hpp"

HWY_BEFORE_NAMESPACE();
namespace cinch::backend::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
struct Pack {
  using Tag = hn::CappedTag<T, kLanes>;
  using Vector = hn::Vec<Tag>;
  static constexpr std::size_t kWidth = hn::MaxLanes(Tag());
  static constexpr std::size_t kParts = kLanes / kWidth;

  static constexpr bool holds(int /*lane*/) { return true; }
  template <class Visit>
  static HWY_INLINE void for_lanes(Visit visit) {
    for (int lane = 0; lane < kLanes; ++lane) visit(lane);
  }

  Vector part[kParts];  // NOLINT(*-avoid-c-arrays): std::array would drop the vector's attributes.

  Pack() = default;
  HWY_INLINE explicit Pack(T value) {
    for (Vector& vector : part) vector = hn::Set(Tag(), value);
  }
  HWY_INLINE explicit Pack(const T* lanes) {
    for (std::size_t i = 0; i < kParts; ++i) part[i] = hn::Load(Tag(), lanes + (i * kWidth));
  }
  HWY_INLINE explicit Pack(const Lanes<T>& lanes) : Pack(lanes.data()) {}

  HWY_INLINE void store(T* lanes) const {
    for (std::size_t i = 0; i < kParts; ++i) hn::Store(part[i], Tag(), lanes + (i * kWidth));
  }
  HWY_INLINE void store(Lanes<T>& lanes) const { store(lanes.data()); }

  /// Calls `visit(lane, value)`.
  template <class Visit>
  HWY_INLINE void each(Visit visit) const {
    Lanes<T> lanes;
    store(lanes);
    for (int lane = 0; lane < kLanes; ++lane) visit(lane, lanes[lane]);
  }
};

template <class Operation, class T, class... Rest>
HWY_INLINE Pack<T> each_part(Operation operation, const Pack<T>& first, const Rest&... rest) {
  Pack<T> result;
  for (std::size_t i = 0; i < Pack<T>::kParts; ++i) {
    result.part[i] = operation(first.part[i], rest.part[i]...);
  }
  return result;
}

// A macro, because a lambda must repeat the target's attributes.
#define CINCH_EACH_PART(function, ...) \
  each_part([](auto... vectors) HWY_ATTR { return hn::function(vectors...); }, __VA_ARGS__)

template <class T>
HWY_INLINE Pack<T> operator+(const Pack<T>& a, const Pack<T>& b) {
  return CINCH_EACH_PART(Add, a, b);
}
template <class T>
HWY_INLINE Pack<T> operator-(const Pack<T>& a, const Pack<T>& b) {
  return CINCH_EACH_PART(Sub, a, b);
}
template <class T>
HWY_INLINE Pack<T> operator*(const Pack<T>& a, const Pack<T>& b) {
  return CINCH_EACH_PART(Mul, a, b);
}
template <class T>
HWY_INLINE Pack<T> operator/(const Pack<T>& a, const Pack<T>& b) {
  return CINCH_EACH_PART(Div, a, b);
}
/// `a * b + c`, rounded once or twice.
template <class T>
HWY_INLINE Pack<T> mul_add(const Pack<T>& a, const Pack<T>& b, const Pack<T>& c) {
  return CINCH_EACH_PART(MulAdd, a, b, c);
}
template <class T>
HWY_INLINE Pack<T> abs(const Pack<T>& a) {
  return CINCH_EACH_PART(Abs, a);
}
template <class T>
HWY_INLINE Pack<T> sqrt(const Pack<T>& a) {
  return CINCH_EACH_PART(Sqrt, a);
}
template <class T>
HWY_INLINE Pack<T> min(const Pack<T>& a, const Pack<T>& b) {
  return CINCH_EACH_PART(Min, a, b);
}
template <class T>
HWY_INLINE Pack<T> max(const Pack<T>& a, const Pack<T>& b) {
  return CINCH_EACH_PART(Max, a, b);
}
/// `yes` where the sign bit of `test` is set.
template <class T>
HWY_INLINE Pack<T> if_negative(const Pack<T>& test, const Pack<T>& yes, const Pack<T>& no) {
  return CINCH_EACH_PART(IfNegativeThenElse, test, yes, no);
}

#undef CINCH_EACH_PART

}  // namespace cinch::backend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
