// The attack's passes, which carry one point in each lane. See team-inl.hpp for how a backend
// compiles this.
namespace cinch::backend::CINCH_TARGET {

/// The derivatives are mean slopes within `reach` of the values.
template <class T>
CINCH_INLINE void activate(const Activation& function, const Pack<T>& reach, Lanes<T>& values,
                           Lanes<T>& derivatives) {
  using P = Pack<T>;
  if (const auto* rectifier = std::get_if<activation::Rectifier>(&function)) {
    const P leak(rectifier->derivative(0, T(0)));
    const P z(values);
    const P position = z / (reach + P(T(kUnderflow<T>)));
    const P share = min(max(mul_add(position, P(T(0.5)), P(T(0.5))), P(T(0))), P(T(1)));
    mul_add(share, P(T(1)) - leak, leak).store(derivatives);
    if_negative(z, leak * z, z).store(values);
    return;
  }
  reach.store(derivatives);
  P::for_lanes([&](int lane) {
    const T z = values[lane];
    const T h = derivatives[lane];
    const auto [value, derivative] = tangent(function, z);
    values[lane] = value;
    derivatives[lane] =
        h > 0 ? (cinch::activate(function, z + h) - cinch::activate(function, z - h)) / (2 * h)
              : derivative;
  });
}

/// A `Response`, which overwrites both operands. The derivatives of an infinitesimal one leave out
/// the activation's curvature.
template <class T>
CINCH_INLINE void respond(const Activation& function, bool infinitesimal, Lanes<T>& values,
                          Lanes<T>& moves, std::array<Lanes<T>, 2>& derivatives) {
  using P = Pack<T>;
  const P move(moves);
  (infinitesimal ? P(values) : P(values) + move).store(moves);
  for (int k = 0; k < 2; ++k) activate(function, P(T(0)), k == 0 ? values : moves, derivatives[k]);
  (infinitesimal ? P(derivatives[0]) * move : P(moves) - P(values)).store(values);
  (P(derivatives[1]) - P(derivatives[0])).store(derivatives[0]);
}

template <class T>
CINCH_INLINE void activate_layer(const Schedule& plan, const Plan::Step& step, Points<T>& buffers) {
  using P = Pack<T>;
  CINCH_TEAM_SHARED std::array<Lanes<T>, Team<T>::kMost> magnitudes;
  const Index workers = Team<T>::size(plan);
  clear(plan, magnitudes.data(), {0, workers});
  Team<T>::deal(plan, step.relaxed, [&](Index worker, Plan::Range share) CINCH_LAMBDA {
    P total(T(0));
    for_share<T>(share, [&](Index index) CINCH_LAMBDA {
      total = total + abs(P(buffers.values[plan.relaxed[index].slot]));
    });
    total.store(magnitudes[worker]);
  });
  Team<T>::deal(plan, step.relaxed, [&](Index /*worker*/, Plan::Range share) CINCH_LAMBDA {
    P total(T(0));
    for (Index worker = 0; worker < workers; ++worker) total = total + P(magnitudes[worker]);
    const P reach = total * P(buffers.settings.blur) / P(T(2 * step.relaxed.size()));
    for_share<T>(share, [&](Index index) CINCH_LAMBDA {
      const auto [slot, partner] = plan.relaxed[index];
      Lanes<T>& values = buffers.values[slot];
      auto& derivatives = buffers.derivatives[index];
      if (partner == kNoIndex) {
        activate(buffers.functions[buffers.function_of[index]], reach, values, derivatives[0]);
        return;
      }
      if (const Index code = buffers.function_of[index]; code != kNoIndex) {
        respond(buffers.functions[code / 2], code % 2 == 1, values, buffers.values[partner],
                derivatives);
        return;
      }
      const P left(values);
      const P right(buffers.values[partner]);
      right.store(derivatives[0]);
      left.store(derivatives[1]);
      (left * right).store(values);
    });
  });
}

template <class T>
CINCH_PASS void evaluate(const Schedule& plan, Points<T>& buffers) {
  spread_over<T>(plan, all_of(buffers.sides), [&](Index i) CINCH_LAMBDA {
    Pack<T>(buffers.sides[i].point).store(buffers.values[plan.steps[0].slots.begin + i]);
  });
  for (Index layer = 1; layer < plan.steps.size(); ++layer) {
    const Plan::Step& step = plan.steps[layer];
    affine_forward(plan, step, buffers.bias.data(), buffers.values.data());
    if (step.relaxed.size() > 0) activate_layer(plan, step, buffers);
  }
}

template <class T>
CINCH_PASS void differentiate(const Schedule& plan, Points<T>& buffers) {
  using P = Pack<T>;
  for (std::size_t layer = plan.steps.size(); layer-- > 0;) {
    const Plan::Step& step = plan.steps[layer];
    spread_over<T>(plan, step.relaxed, [&](Index index) CINCH_LAMBDA {
      const auto [slot, partner] = plan.relaxed[index];
      const P gradient(buffers.values[slot]);
      (gradient * P(buffers.derivatives[index][0])).store(buffers.values[slot]);
      if (partner == kNoIndex) return;
      (gradient * P(buffers.derivatives[index][1])).store(buffers.values[partner]);
    });
    multiply_backward(plan, step, buffers.values.data());
  }
}

template <class T>
CINCH_PASS void move(const Schedule& plan, Points<T>& buffers) {
  using P = Pack<T>;
  spread_over<T>(plan, all_of(buffers.sides), [&](Index i) CINCH_LAMBDA {
    Side<T>& side = buffers.sides[i];
    const P momentum =
        mul_add(P(T(0.5)), P(side.momentum), P(buffers.values[plan.steps[0].slots.begin + i]));
    momentum.store(side.momentum);
    const P step = P(buffers.settings.step) * (P(side.hi) - P(side.lo));
    const P moved = if_negative(momentum, P(side.point) + step, P(side.point) - step);
    min(max(moved, P(side.lo)), P(side.hi)).store(side.point);
  });
}

template <class T>
CINCH_PASS void keep(const Schedule& plan, Points<T>& buffers) {
  spread_over<T>(plan, all_of(buffers.sides), [&](Index i) CINCH_LAMBDA {
    const int lane = buffers.settings.kept_lane;
    if (Pack<T>::holds(lane)) buffers.kept[i] = buffers.sides[i].point[lane];
  });
}

template <class T>
CINCH_INLINE void run_passes(const Schedule& plan, Points<T>& buffers, Passes passes) {
  if (passes & kKeep) keep(plan, buffers);
  if (passes & kDifferentiate) differentiate(plan, buffers);
  if (passes & kMove) move(plan, buffers);
  if (passes & kEvaluate) evaluate(plan, buffers);
}

}  // namespace cinch::backend::CINCH_TARGET
