// The passes around an ascent: where it starts, what is kept of it, and where to split afterwards.
// No proof rests on them. See team-inl.hpp for how a backend compiles this.
namespace cinch::backend::CINCH_TARGET {

/// Calls `body(position, start, place among stored positions)` for each chain of several planes.
template <class T, class Body>
CINCH_INLINE void for_positions(const Schedule& plan, Duals<T>& buffers, Body body) {
  spread_over<T>(plan, all_of(buffers.chains), [&](Index index) CINCH_LAMBDA {
    const Chains& chains = buffers.chains[index];
    for (int side = 0; side < 2; ++side) {
      if (chains.planes[side] > 1)
        body(buffers.positions[index][side], T(chains.start[side]), (2 * chains.stored) + side);
    }
  });
}

template <class T>
CINCH_PASS void begin(const Schedule& plan, Duals<T>& buffers) {
  using P = Pack<T>;
  clear(plan, buffers.primal.data(), all_of(buffers.chains));
  for_positions(plan, buffers, [&](Parameter<T>& position, T start, Index /*place*/) CINCH_LAMBDA {
    P(start).store(position.value);
    P(T(0)).store(position.mean);
    P(T(0)).store(position.variance);
  });
}

template <class T>
CINCH_PASS void resume(const Schedule& plan, Duals<T>& buffers) {
  for_positions(plan, buffers, [&](Parameter<T>& position, T /*start*/, Index place) CINCH_LAMBDA {
    Pack<T>::for_lanes([&](int lane) {
      if (const std::uint16_t* const stored = buffers.settings.resumed[lane])
        position.value[lane] = T(stored[place]) * T(kPositionUnit);
    });
  });
}

template <class T>
CINCH_PASS void keep(const Schedule& plan, Duals<T>& buffers) {
  using P = Pack<T>;
  const auto& kept = buffers.settings.kept;
  Team<T>::deal(plan, {0, buffers.settings.stored},
                [&](Index /*worker*/, Plan::Range share) CINCH_LAMBDA {
                  P::for_lanes([&](int lane) CINCH_LAMBDA {
                    if (std::uint16_t* const stored = kept[lane])
                      for_share<T>(share, [stored](Index place) { stored[place] = 0; });
                  });
                });
  for_positions(plan, buffers, [&](Parameter<T>& position, T /*start*/, Index place) CINCH_LAMBDA {
    min(max(P(position.value) * P(T(1 / kPositionUnit)), P(T(0))), P(T(0xFFFF)))
        .each([&](int lane, T units) {
          if (kept[lane] != nullptr) kept[lane][place] = static_cast<std::uint16_t>(units);
        });
  });
}

/// What a neuron's gap costs the bound, counting double where its value is under the peak. It is
/// positive wherever there is a gap, so that a search never stops short of its leaves.
template <class T>
CINCH_INLINE Pack<T> gap_score(const Tents& tents, const Pack<T>& multiplier,
                               const Pack<T>& value) {
  using P = Pack<T>;
  const auto chosen = [&](float Tent::* member) CINCH_LAMBDA {
    return if_negative(multiplier, P(T(tents[1].*member)), P(T(tents[0].*member)));
  };
  const P past = value - chosen(&Tent::peak);
  const P lost = abs(past) * if_negative(past, chosen(&Tent::rise), chosen(&Tent::fall));
  const P cost = abs(multiplier) * chosen(&Tent::height) * max(P(T(2)) - lost, P(T(1)));
  return max(cost, P(T(0))) + P(T(1e-12) * (T(tents[0].height) + T(tents[1].height)));
}

/// Rows take over part of a neuron's multiplier, but not all of its gap.
template <class T>
CINCH_INLINE Pack<T> multiplier_at_stake(const Duals<T>& buffers, Index index) {
  using P = Pack<T>;
  P multiplier(buffers.incoming[index]);
  for (const auto [row, coefficient] : buffers.stakes[index].carried.of(buffers.taps)) {
    multiplier =
        mul_add(P(buffers.rows[row].multiplier.value), P(T(-0.75) * coefficient), multiplier);
  }
  return multiplier;
}

template <class T>
CINCH_PASS void score(const Schedule& plan, Duals<T>& buffers) {
  using P = Pack<T>;
  using Entry = std::array<P, 4>;
  const auto store = [&](const Entry& entry, Index place) CINCH_LAMBDA {
    Candidate<T>& candidate = buffers.candidates[place];
    entry[0].store(candidate.score);
    entry[1].store(candidate.card);
    entry[2].store(candidate.multiplier);
    entry[3].store(candidate.primal);
  };
  spread_over<T>(plan, {0, kHands}, [&](Index hand) CINCH_LAMBDA {
    const P zero(T(0));
    Entry best{zero, zero, zero, zero};
    for (Index index = hand; index < buffers.chains.size(); index += kHands) {
      const Stake& stake = buffers.stakes[index];
      const Index card = index / kHands;
      const P multiplier = multiplier_at_stake(buffers, index);
      const P primal(buffers.primal[index]);
      const Entry entry{gap_score(stake.tents, multiplier, primal), P(T(card)), multiplier, primal};
      if (stake.candidate != kNoIndex) {
        store(entry, stake.candidate);
        continue;
      }
      const P lead = best[0] - entry[0];
      CINCH_UNROLL
      for (int k = 0; k < 4; ++k) best[k] = if_negative(lead, entry[k], best[k]);
    }
    store(best, hand);
  });
}

template <class T>
CINCH_INLINE void run_passes(const Schedule& plan, Duals<T>& buffers, Passes passes) {
  if (passes & kBegin) begin(plan, buffers);
  if (passes & kResume) resume(plan, buffers);
  if (passes & kForward) forward(plan, buffers);
  if (passes & kBackward) backward(plan, buffers);
  if (passes & kScore) score(plan, buffers);
  if (passes & kKeep) keep(plan, buffers);
}

}  // namespace cinch::backend::CINCH_TARGET
