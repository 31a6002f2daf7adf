// Trusted: the dual and its gradient. See team-inl.hpp for how a backend compiles this.
namespace cinch::backend::CINCH_TARGET {

/// One worker's part of the dual's value and of the charges for its rounding. Short runs are added
/// in T and then handed to double, which keeps the error of the sum itself small.
template <class T>
class Total {
 public:
  CINCH_INLINE explicit Total(Totals& totals) : totals_(totals) {}

  /// Adds `factor * term` to the value and `|factor| * charge` to the error.
  CINCH_INLINE void add(const Pack<T>& factor, const Pack<T>& term, const Pack<T>& charge) {
    estimate_ = mul_add(factor, term, estimate_);
    error_ = mul_add(abs(factor), charge, error_);
    if (++terms_ == kTermsPerFlush) flush();
  }

  CINCH_INLINE void flush() {
    estimate_.each([&](int lane, T sum) { totals_.estimate[lane] += sum; });
    error_.each([&](int lane, T sum) { totals_.error[lane] += sum; });
    estimate_ = error_ = Pack<T>(T(0));
    terms_ = 0;
  }

 private:
  Totals& totals_;
  Pack<T> estimate_{T(0)};
  Pack<T> error_{T(0)};
  int terms_ = 0;
};

/// One step of Adam, staying at or above zero. A run is short, so the variance never forgets.
/// It starts from `small` squared, so that a warm start is not thrown off by a first full step.
template <class T>
CINCH_INLINE Pack<T> climb(Parameter<T>& parameter, const Pack<T>& gradient, const Pack<T>& rate,
                           const Pack<T>& small, T momentum) {
  using P = Pack<T>;
  const P mean = mul_add(P(momentum), P(parameter.mean) - gradient, gradient);
  const P variance = mul_add(gradient, gradient, P(parameter.variance));
  mean.store(parameter.mean);
  variance.store(parameter.variance);
  const P step = mean / sqrt(mul_add(small, small, variance + P(T(1e-30))));
  return max(mul_add(rate, step, P(parameter.value)), P(T(0)));
}

/// One side of a neuron's `Chains`. A coefficient is a T, or a Lanes<T> if lanes differ.
template <class T, int kOperands, class Coefficient>
struct Chain {
  using P = Pack<T>;
  using Operands = std::array<P, kOperands>;
  static constexpr int kPlaneSize = kOperands + 1;

  const Coefficient* data;
  int planes;

  [[nodiscard]] CINCH_INLINE const Coefficient* end() const {
    return data + 1 + (planes * kPlaneSize);
  }
  [[nodiscard]] CINCH_INLINE P at(int plane, int k) const {
    return P(data[1 + (plane * kPlaneSize) + k]);
  }

  [[nodiscard]] CINCH_INLINE std::array<P, kPlaneSize> plane(const Parameter<T>& position) const {
    std::array<P, kPlaneSize> result;
    for (int k = 0; k < kPlaneSize; ++k) result[k] = at(0, k);
    for (int i = 1; i < planes; ++i) {
      const P share = min(max(P(position.value) - P(T(i - 1)), P(T(0))), P(T(1)));
      for (int k = 0; k < kPlaneSize; ++k) result[k] = mul_add(share, at(i, k), result[k]);
    }
    return result;
  }

  /// The plane's height over `z`. Then moves the position to raise `multiplier * height`.
  CINCH_INLINE P follow(Parameter<T>& position, const Operands& z, const P& multiplier, T spread,
                        const Ascent<T>& ascent) const {
    const auto chosen = plane(position);
    P height = chosen[kOperands];
    for (int k = 0; k < kOperands; ++k) height = mul_add(chosen[k], z[k], height);
    if (planes == 1) return height;
    P rise(T(0));
    for (int i = 1; i < planes; ++i) {
      P difference = at(i, kOperands);
      for (int k = 0; k < kOperands; ++k) difference = mul_add(at(i, k), z[k], difference);
      rise = i == 1 ? difference : if_negative(P(T(i - 1)) - P(position.value), difference, rise);
    }
    const P last(data[0]);
    min(climb(position, multiplier * rise, last * P(ascent.rate),
              multiplier * P(spread * ascent.damping), ascent.momentum),
        last)
        .store(position.value);
    return height;
  }
};

/// Replaces the multiplier on a neuron's output by those on its operands.
template <int kOperands, class T, class Coefficient>
CINCH_INLINE void relax_backward(const Plan::Relaxed& neuron, Index index, const Coefficient* data,
                                 Duals<T>& buffers, Total<T>& total) {
  using P = Pack<T>;
  const Chain<T, kOperands, Coefficient> lower{data + 1, buffers.chains[index].planes[0]};
  const Chain<T, kOperands, Coefficient> upper{lower.end(), buffers.chains[index].planes[1]};
  const auto below = lower.plane(buffers.positions[index][0]);
  const auto above = upper.plane(buffers.positions[index][1]);
  const P multiplier(buffers.values[neuron.slot]);
  multiplier.store(buffers.incoming[index]);
  total.add(multiplier, if_negative(multiplier, above[kOperands], below[kOperands]), P(data[0]));
  for (int k = 0; k < kOperands; ++k) {
    (multiplier * if_negative(multiplier, above[k], below[k]))
        .store(buffers.values[k == 0 ? neuron.slot : neuron.partner]);
  }
}

/// Replaces a neuron's value by the height of the plane that the backward pass chose.
template <int kOperands, class T, class Coefficient>
CINCH_INLINE void relax_forward(const Plan::Relaxed& neuron, Index index, const Coefficient* data,
                                Duals<T>& buffers, const Ascent<T>& ascent) {
  using P = Pack<T>;
  const Chain<T, kOperands, Coefficient> lower{data + 1, buffers.chains[index].planes[0]};
  const Chain<T, kOperands, Coefficient> upper{lower.end(), buffers.chains[index].planes[1]};
  std::array<P, kOperands> z;
  for (int k = 0; k < kOperands; ++k)
    z[k] = P(buffers.values[k == 0 ? neuron.slot : neuron.partner]);
  const P primal(buffers.primal[index]);
  mul_add(P(ascent.smoothing), z[0] - primal, primal).store(buffers.primal[index]);
  const P multiplier(buffers.incoming[index]);
  const T spread = buffers.chains[index].spread;
  const P below =
      lower.follow(buffers.positions[index][0], z, max(multiplier, P(T(0))), spread, ascent);
  const P above =
      upper.follow(buffers.positions[index][1], z, min(multiplier, P(T(0))), spread, ascent);
  if_negative(multiplier, above, below).store(buffers.values[neuron.slot]);
}

/// Calls `rule.operator()<operands>(neuron, coefficients)` for a relaxed neuron.
template <class T, class Rule>
CINCH_INLINE void with_chains(const Schedule& plan, Index index, const Duals<T>& buffers,
                              Rule rule) {
  const Plan::Relaxed& neuron = plan.relaxed[index];
  const Chains& chains = buffers.chains[index];
  const auto apply = [&](const auto* data) CINCH_LAMBDA {
    if (neuron.partner == kNoIndex) {
      rule.template operator()<1>(neuron, data);
    } else {
      rule.template operator()<2>(neuron, data);
    }
  };
  chains.by_lane ? apply(&buffers.lane_coefficients[chains.coefficients])
                 : apply(&buffers.coefficients[chains.coefficients]);
}

/// Adds the rows' multipliers to that of a neuron's value or output.
template <class T>
CINCH_INLINE void taps_backward(const Tapped<T>& neuron, Duals<T>& buffers, Total<T>& total) {
  using P = Pack<T>;
  P sum(buffers.values[neuron.slot]);
  total.add(sum, P(T(0)), P(neuron.charge));
  for (const auto [row, coefficient] : neuron.taps.of(buffers.taps)) {
    sum = mul_add(P(buffers.rows[row].multiplier.value), P(coefficient), sum);
  }
  sum.store(buffers.values[neuron.slot]);
}

template <class T>
CINCH_INLINE void row_forward(Row<T>& row, const Duals<T>& buffers) {
  using P = Pack<T>;
  const Ascent<T>& ascent = buffers.settings.ascent;
  P sum(T(0));
  for (const auto [place, coefficient] : row.taps.of(buffers.row_taps)) {
    sum = mul_add(P(buffers.values[place]), P(coefficient), sum);
  }
  const P excess = sum - mul_add(P(row.weighed), P(ascent.level), P(row.limit));
  climb(row.multiplier, excess, P(row.rate) * P(ascent.rate), P(row.spread * ascent.damping),
        ascent.momentum)
      .store(row.multiplier.value);
}

/// Like `spread_over`, with a `Total` for each worker as the body's second argument.
template <class T, class Body>
CINCH_INLINE void tally(const Schedule& plan, Totals* partial, Plan::Range range, Body body) {
  if (range.size() == 0) return;
  Team<T>::deal(plan, range, [&](Index worker, Plan::Range share) CINCH_LAMBDA {
    Total<T> total(partial[worker]);
    for_share<T>(share, [&](Index i) CINCH_LAMBDA { body(i, total); });
    total.flush();
  });
}

template <class T>
CINCH_INLINE void step_backward(const Schedule& plan, Index layer, Duals<T>& buffers,
                                Totals* partial) {
  using P = Pack<T>;
  const Plan::Step& step = plan.steps[layer];
  Lanes<T>* const values = buffers.values.data();
  const auto add_taps = [&](Index i, Total<T>& total)
                            CINCH_LAMBDA { taps_backward(buffers.tapped[i], buffers, total); };
  clear(plan, values, {step.fresh, step.slots.end});
  tally<T>(plan, partial, buffers.tapped_in[layer][1], add_taps);
  tally<T>(plan, partial, step.relaxed, [&](Index index, Total<T>& total) CINCH_LAMBDA {
    with_chains(plan, index, buffers,
                [&]<int kOperands>(const auto& neuron, const auto* data) CINCH_LAMBDA {
                  relax_backward<kOperands>(neuron, index, data, buffers, total);
                });
  });
  tally<T>(plan, partial, buffers.tapped_in[layer][0], add_taps);
  tally<T>(plan, partial, step.slots, [&](Index slot, Total<T>& total) CINCH_LAMBDA {
    const P multiplier(values[slot]);
    P term(buffers.bias[slot]);
    if (layer == 0) {
      const T radius = buffers.input_radius[slot - step.slots.begin];
      term = term + if_negative(multiplier, P(radius), P(-radius));
    }
    total.add(multiplier, term, P(buffers.charge[slot]));
  });
  multiply_backward(plan, step, values);
}

template <class T>
CINCH_PASS void backward(const Schedule& plan, Duals<T>& buffers) {
  using P = Pack<T>;
  CINCH_TEAM_SHARED std::array<Totals, Team<T>::kMost> partial;
  const Index workers = Team<T>::size(plan);
  spread_over<T>(plan, {0, workers}, [&](Index worker) CINCH_LAMBDA {
    Totals& own = partial[worker];
    P::for_lanes([&](int lane) { own.estimate[lane] = own.error[lane] = 0; });
  });
  tally<T>(plan, partial.data(), all_of(buffers.rows), [&](Index i, Total<T>& total) CINCH_LAMBDA {
    const Row<T>& row = buffers.rows[i];
    const P limit(row.limit);
    total.add(P(row.multiplier.value), P(T(0)) - limit,
              mul_add(abs(limit), P(buffers.settings.rounding), P(row.charge)));
  });
  for (auto layer = static_cast<Index>(plan.steps.size()); layer-- > 0;) {
    step_backward(plan, layer, buffers, partial.data());
  }
  spread_over<T>(plan, all_of(buffers.totals), [&](Index /*only*/) CINCH_LAMBDA {
    P::for_lanes([&](int lane) {
      double estimate = partial[0].estimate[lane];
      double error = partial[0].error[lane];
      for (Index worker = 1; worker < workers; ++worker) {
        estimate += partial[worker].estimate[lane];
        error += partial[worker].error[lane];
      }
      buffers.totals[0].estimate[lane] = estimate;
      buffers.totals[0].error[lane] = error;
    });
  });
}

template <class T>
CINCH_PASS void forward(const Schedule& plan, Duals<T>& buffers) {
  using P = Pack<T>;
  Lanes<T>* const values = buffers.values.data();
  const Plan::Range inputs = plan.steps[0].slots;
  if (!buffers.settings.inputs_given) {
    spread_over<T>(plan, inputs, [&](Index slot) CINCH_LAMBDA {
      const T radius = buffers.input_radius[slot - inputs.begin];
      if_negative(P(values[slot]), P(buffers.bias[slot] + radius), P(buffers.bias[slot] - radius))
          .store(values[slot]);
    });
  }
  for (Index layer = 0; layer < plan.steps.size(); ++layer) {
    const Plan::Step& step = plan.steps[layer];
    if (layer > 0) affine_forward(plan, step, buffers.bias.data(), values);
    spread_over<T>(plan, buffers.tapped_in[layer][0], [&](Index i) CINCH_LAMBDA {
      P(values[buffers.tapped[i].slot]).store(buffers.values[inputs.end + i]);
    });
    spread_over<T>(plan, step.relaxed, [&](Index index) CINCH_LAMBDA {
      with_chains(plan, index, buffers,
                  [&]<int kOperands>(const auto& neuron, const auto* data) CINCH_LAMBDA {
                    relax_forward<kOperands>(neuron, index, data, buffers, buffers.settings.ascent);
                  });
    });
  }
  spread_over<T>(plan, all_of(buffers.rows),
                 [&](Index i) CINCH_LAMBDA { row_forward(buffers.rows[i], buffers); });
}

}  // namespace cinch::backend::CINCH_TARGET
