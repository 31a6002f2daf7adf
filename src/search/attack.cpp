#include "search/attack.hpp"

#include <algorithm>
#include <utility>

#include "bound/assess.hpp"
#include "query/ball.hpp"
#include "search/projection.hpp"

namespace cinch {

/// One descent in each lane.
template <class T>
class Attack::Descent {
 public:
  using Tile = backend::Tile<backend::PointBuffers<T>>;

  Descent(Attack& attack, Tile& tile, std::span<const Start> starts, std::uint64_t seed)
      : attack_(attack),
        program_(attack.proof_.program()),
        plan_(attack.planner_.current()),
        inputs_(plan_.steps[0].slots.of(plan_.neurons)),
        starts_(starts),
        tile_(tile),
        buffers_(tile.reset(plan_)),
        sides_(buffers_.sides) {
    if (buffers_.values.empty()) buffers_ = backend::point_buffers<T>(program_, plan_);
    std::ranges::fill(sides_, backend::Side<T>{});
    Random random(seed);
    for (std::size_t lane = 0; lane < starts.size(); ++lane) {
      // No one amount suits every network, so lanes take none, or from 0.5 to 4.
      if (random.uniform() > 0.25)
        blur_[lane] = static_cast<T>(std::exp2((3 * random.uniform()) - 1));
      for (std::size_t i = 0; i < inputs_.size(); ++i) {
        const Interval side = box(lane)[inputs_[i]];
        const std::vector<double>& given = starts[lane].point;
        sides_[i].lo[lane] = static_cast<T>(side.lo);
        sides_[i].hi[lane] = static_cast<T>(side.hi);
        sides_[i].point[lane] = static_cast<T>(
            given.empty() ? side.lo + (random.uniform() * side.width()) : given[inputs_[i]]);
      }
      if (attack.query_.ball) enter_ball(lane, *attack.query_.ball);
    }
  }

  Lead descend(const Effort& effort) {
    constexpr int kStepsToWiden = 2;  // Taken after the first success, for a wider margin.
    const double decay = std::pow(1.0 / 40, 1.0 / std::max(effort.steps, 8));
    double size = effort.first_step;
    set_blur(effort, effort.steps);
    for (int left = effort.steps;; --left, size *= decay) {
      const backend::Passes keep = evaluate() ? backend::kKeep : 0;
      if (best_.margin < 0) left = std::min(left, kStepsToWiden);
      if (left == 0 || attack_.runtime_.deadline().passed()) {
        tile_.run(keep);
        return conclude();
      }
      set_blur(effort, left - 1);
      buffers_.settings.step = static_cast<T>(size);
      tile_.run(keep | backend::kDifferentiate | (balls_.empty() ? backend::kMove : 0));
      if (!balls_.empty()) move_in_balls(size);
    }
  }

 private:
  /// The blur fades out over the first half of the steps.
  void set_blur(const Effort& effort, int left) {
    const double fade = effort.blurred ? std::max(0.0, (2.0 * left / effort.steps) - 1) : 0;
    for (int lane = 0; lane < kLanes; ++lane)
      buffers_.settings.blur[lane] = static_cast<T>(fade) * blur_[lane];
  }

  Lead conclude() {
    if (best_.source == nullptr) return best_;
    best_.point = middle(buffers_.settings.kept_lane);
    for (std::size_t i = 0; const T value : tile_.read(backend::kKept).kept)
      best_.point[inputs_[i++]] = value;
    return std::move(best_);
  }

  [[nodiscard]] std::span<const Interval> box(std::size_t lane) const {
    return starts_[lane].box.empty() ? starts_[lane].source->box.outer : starts_[lane].box;
  }
  [[nodiscard]] const Clause& clause(std::size_t lane) const {
    return starts_[lane].source->clauses[starts_[lane].clause];
  }
  Lanes<T>& input(std::size_t i) { return buffers_.values[plan_.steps[0].slots.begin + i]; }
  T& form(const Atom& atom, std::size_t lane) {
    return buffers_.values[attack_.planner_.slot(program_.form_neuron(atom.form))][lane];
  }

  [[nodiscard]] std::vector<double> middle(std::size_t lane) const {
    const auto& ball = attack_.query_.ball;
    return ball ? ball->nearest(box(lane)) : centre_of(box(lane));
  }
  [[nodiscard]] std::vector<double> point(std::size_t lane) const {
    std::vector<double> result = middle(lane);
    for (std::size_t i = 0; i < inputs_.size(); ++i) result[inputs_[i]] = sides_[i].point[lane];
    return result;
  }

  /// Runs the network, and leaves a weight on each atom worth lowering. Returns whether a lane has
  /// done better than any before, and is the one to keep.
  bool evaluate() {
    for (std::size_t lane = 0; lane < starts_.size(); ++lane) {
      if (!constrains_inputs(attack_.query_, clause(lane))) continue;
      tile_.write(backend::kSides);
      std::vector<double> projected = point(lane);
      project(attack_.query_, clause(lane), box(lane), 20, kUnitRoundoff<T>, projected);
      for (std::size_t i = 0; i < inputs_.size(); ++i)
        sides_[i].point[lane] = static_cast<T>(projected[inputs_[i]]);
    }
    tile_.run(backend::kEvaluate);
    tile_.write(backend::kFormValues);

    std::vector<std::pair<const Atom*, std::size_t>> weighted;
    std::size_t best_lane = starts_.size();
    for (std::size_t lane = 0; lane < starts_.size(); ++lane) {
      const auto excess = [&](const Atom& atom) {
        return mentions_outputs(attack_.query_, atom) ? form(atom, lane) - atom.limit.centre()
                                                      : -kInfinity;
      };
      double margin = -kInfinity;
      for (const Atom& atom : clause(lane))
        margin = std::isnan(excess(atom)) ? kInfinity : std::max(margin, excess(atom));
      for (const Atom& atom : clause(lane)) {
        if (excess(atom) >= std::min(margin, 0.0)) weighted.emplace_back(&atom, lane);
      }
      if (margin < best_.margin) {
        best_.margin = margin;
        best_lane = lane;
      }
    }
    if (best_lane < starts_.size()) {
      best_ = {starts_[best_lane].source, starts_[best_lane].clause, {}, best_.margin};
      buffers_.settings.kept_lane = static_cast<int>(best_lane);
    }
    const Plan::Range forms = plan_.steps.back().slots;
    std::fill(buffers_.values.begin() + forms.begin, buffers_.values.begin() + forms.end,
              Lanes<T>{});
    for (const auto& [atom, lane] : weighted) form(*atom, lane) = 1;
    return best_lane < starts_.size();
  }

  void enter_ball(std::size_t lane, const Ball& ball) {
    balls_.emplace_back().reset(ball, box(lane), inputs_);
    std::vector<double> start = point(lane);
    ball.pull_in(box(lane), 1, start);
    for (std::size_t i = 0; i < inputs_.size(); ++i)
      sides_[i].point[lane] = static_cast<T>(start[inputs_[i]]);
  }

  void move_in_balls(double size) {
    const double share = std::min(2 * size, 1.0);
    tile_.read(backend::kInputValues | backend::kSides);
    tile_.write(backend::kSides);
    std::vector<double> target(inputs_.size());
    for (std::size_t lane = 0; lane < balls_.size(); ++lane) {
      for (std::size_t i = 0; i < inputs_.size(); ++i) {
        T& momentum = sides_[i].momentum[lane];
        target[i] = momentum = (T(0.5) * momentum) + input(i)[lane];
      }
      balls_[lane].minimise(target);
      for (std::size_t i = 0; i < inputs_.size(); ++i) {
        T& value = sides_[i].point[lane];
        value += static_cast<T>(share * (target[i] - value));
      }
    }
  }

  Attack& attack_;
  const Program& program_;
  const Plan& plan_;
  std::span<const Index> inputs_;
  std::span<const Start> starts_;
  Tile& tile_;
  backend::PointBuffers<T>&
      buffers_;  ///< Only the parts that the tile was last asked for are current.
  std::vector<backend::Side<T>>& sides_;
  std::vector<BallMinimiser> balls_;  ///< By lane, if the query has a ball.
  Lanes<T> blur_{};
  Lead best_{.margin = kInfinity};
};

Attack::Attack(const Proof& proof, const Query& query, Precision precision, std::uint64_t seed,
               Runtime& runtime)
    : proof_(proof),
      query_(query),
      precision_(precision),
      runtime_(runtime),
      random_(seed),
      floats_(runtime.device(), runtime.crew()),
      doubles_(runtime.device(), runtime.crew()) {}

std::vector<Lead> Attack::run(std::span<const Start> starts, const Effort& effort) {
  if (!std::exchange(planned_, true)) {
    std::vector<Signal> forms;
    for (Index form = 0; form < query_.forms.size(); ++form)
      forms.push_back({proof_.program().form_neuron(form)});
    planner_.plan(proof_.program(), proof_.states(), forms, true);
  }
  std::vector<Lead> leads(tile_count(starts.size()));
  std::vector<std::uint64_t> seeds(leads.size());
  for (std::uint64_t& seed : seeds) seed = random_.next();
  runtime_.for_each(leads.size(), [&](std::size_t tile) {
    const auto part = starts.subspan(
        tile * kLanes, std::min<std::size_t>(kLanes, starts.size() - (tile * kLanes)));
    leads[tile] = precision_ == Precision::float32
                      ? Descent<float>(*this, floats_.local(), part, seeds[tile]).descend(effort)
                      : Descent<double>(*this, doubles_.local(), part, seeds[tile]).descend(effort);
  });
  std::erase_if(leads, [](const Lead& lead) { return lead.source == nullptr; });
  std::ranges::stable_sort(leads, {}, &Lead::margin);
  return leads;
}

}  // namespace cinch
