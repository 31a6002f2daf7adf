// Trusted: the one matrix kernel. Dense layers, convolutions in both directions and sparse maps all
// run as the blocks of a plan. See team-inl.hpp for how a backend compiles this.
namespace cinch::backend::CINCH_TARGET {

template <class T, std::size_t kSums>
CINCH_INLINE void multiply_group(const T* weights, const Plan::Operand* written,
                                 std::span<const Plan::Operand> read, const T* in, T* out) {
  std::array<Pack<T>, kSums> sums;
  std::array<const T*, kSums> rows{};
  CINCH_UNROLL
  for (std::size_t i = 0; i < kSums; ++i) {
    sums[i] = Pack<T>(out + written[i].offset);
    rows[i] = weights + written[i].weight;
  }
  for (const auto [offset, weight] : read) {
    const Pack<T> value(in + offset);
    CINCH_UNROLL
    for (std::size_t i = 0; i < kSums; ++i)
      sums[i] = mul_add(Pack<T>(rows[i][weight]), value, sums[i]);
  }
  CINCH_UNROLL
  for (std::size_t i = 0; i < kSums; ++i) sums[i].store(out + written[i].offset);
}

/// Adds one term's product to the slots from `out` on, reading those from `in` on. The backend
/// defines it, by dealing the blocks to its workers as groups.
template <class T>
CINCH_PASS void multiply(const Schedule& plan, Index term, Direction direction, const Lanes<T>* in,
                         Lanes<T>* out);

template <class T>
CINCH_INLINE void clear(const Schedule& plan, Lanes<T>* values, Plan::Range slots) {
  spread_over<T>(plan, slots, [&](Index slot) CINCH_LAMBDA { Pack<T>(T(0)).store(values[slot]); });
}

/// Carries a layer's multipliers to the outputs of its sources.
template <class T>
CINCH_INLINE void multiply_backward(const Schedule& plan, const Plan::Step& step,
                                    Lanes<T>* values) {
  for (Index term = step.terms.begin; term < step.terms.end; ++term) {
    Lanes<T>* const source = values + plan.steps[plan.terms[term].source].slots.begin;
    clear(plan, source, plan.terms[term].fresh);
    multiply(plan, term, Direction::backward, values + step.slots.begin, source);
  }
}

/// Computes a layer's values from the outputs of its sources.
template <class T>
CINCH_INLINE void affine_forward(const Schedule& plan, const Plan::Step& step, const T* bias,
                                 Lanes<T>* values) {
  spread_over<T>(plan, step.slots,
                 [&](Index slot) CINCH_LAMBDA { Pack<T>(bias[slot]).store(values[slot]); });
  for (Index term = step.terms.begin; term < step.terms.end; ++term) {
    multiply(plan, term, Direction::forward,
             values + plan.steps[plan.terms[term].source].slots.begin, values + step.slots.begin);
  }
}

}  // namespace cinch::backend::CINCH_TARGET
