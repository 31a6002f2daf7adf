#include "search/range_search.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <ranges>

#include "bound/ascent.hpp"
#include "bound/cover.hpp"
#include "search/branching.hpp"
#include "search/gap.hpp"
#include "search/hints.hpp"

namespace cinch {
namespace {

/// What it is worth to move one end of a neuron's range by a given share of its width.
double leverage(const Program& program, Index neuron, Interval range, bool upper) {
  const Index id = program.layer_of(neuron);
  const Layer& layer = program.layer(id);
  if (range.empty() || !range.finite()) return 0;
  const Activation* const function =
      layer.products ? nullptr : &layer.function(neuron - program.first_neuron(id));
  if (function != nullptr && is_linear(*function, range)) return 0;
  if (std::get_if<activation::Rectifier>(function) == nullptr) return range.width();
  // The gap under the chord is -lo * hi / width, so the end nearer the kink counts more.
  const double other = upper ? range.lo : range.hi;
  return other * other / range.width();
}

/// The search for one bound. It splits the parts whose bounds are weakest.
struct Search {
  struct Part {
    std::optional<Branching> branching;
    std::shared_ptr<const Hints> hints;
  };

  Index neuron;
  bool upper;
  Cover cover;
  std::vector<Part> parts{1};
  std::priority_queue<std::pair<double, std::size_t>> bounded;  ///< Limits and parts.
  double credit = 0;                                            ///< The splits that it is owed.
  int splits = 0;                                               ///< Those of the round at hand.

  /// Adds the halves to `fresh`. Returns false if the weakest part cannot be split.
  bool split(std::vector<std::pair<Search*, std::size_t>>& fresh) {
    if (bounded.empty() || !parts[bounded.top().second].branching) return false;
    const std::size_t weakest = bounded.top().second;
    bounded.pop();
    cover.split(weakest, parts[weakest].branching->cut);
    parts.push_back(parts[weakest]);
    fresh.emplace_back(this, weakest);
    fresh.emplace_back(this, parts.size() - 1);
    return true;
  }
};

/// The searches of some neurons, lower end first. They advance in rounds and share their tiles.
class SearchPool {
 public:
  static constexpr int kMostPerRound = 3;

  SearchPool(std::span<Search> searches, const Enclosure& enclosure,
             std::span<const backend::Tents> gaps, Runtime& runtime)
      : searches_(searches), enclosure_(enclosure), gaps_(gaps), runtime_(runtime) {}

  /// In each round, a search may make `pace` splits for each unit of its leverage.
  void run(double pace, int rounds, const Schedule& per_split) {
    runtime_.for_each(tile_count(searches_.size()), [&](std::size_t tile) {
      std::vector<Lane> lanes;
      for (Search& search : searches_.subspan(tile * kLanes) | std::views::take(kLanes))
        lanes.emplace_back(&search, 0);
      bound(lanes, {5, 1.2, 0.9, 0.5});
    });
    for (int round = 0; round < rounds && !runtime_.deadline().passed(); ++round) {
      const std::vector<std::vector<Search*>> tiles = deal(pace);
      runtime_.for_each(tiles.size(), [&](std::size_t tile) {
        std::vector<Lane> lanes;
        for (Search* search : tiles[tile]) {
          while (search->splits-- > 0 && search->split(lanes)) search->credit -= 1;
        }
        bound(lanes, per_split);
      });
    }
  }

 private:
  using Lane = std::pair<Search*, std::size_t>;

  /// Gives each search its splits for a round, and a tile with two lanes for each.
  std::vector<std::vector<Search*>> deal(double pace) {
    std::vector<std::vector<Search*>> tiles;
    int room = 0;
    for (std::size_t i = 0; i < searches_.size(); i += 2) {
      const Interval range(-searches_[i].bounded.top().first, searches_[i + 1].bounded.top().first);
      for (Search& search : searches_.subspan(i, 2)) {
        const double worth = leverage(enclosure_.program(), search.neuron, range, search.upper);
        search.credit = worth > 0 ? search.credit + (pace * worth) : 0;
        if (!(search.credit >= 0.5) || !search.parts[search.bounded.top().second].branching)
          continue;
        if (room == 0) {
          tiles.emplace_back();
          room = kLanes / 2;
        }
        const int most = std::min({room, kMostPerRound, static_cast<int>(search.parts.size())});
        search.splits = search.credit < most ? static_cast<int>(std::lround(search.credit)) : most;
        room -= search.splits;
        tiles.back().push_back(&search);
      }
    }
    return tiles;
  }

  void bound(std::span<const Lane> lanes, const Schedule& schedule) {
    if (runtime_.deadline().passed()) return;
    std::vector<Question> questions;
    for (const auto& [search, part] : lanes) {
      questions.push_back({&search->cover.part(part), kNoIndex, search->neuron, search->upper});
    }
    Dual& dual = runtime_.dual();
    dual.load(enclosure_, questions, Dual::Slopes::free, Precision::float32);
    for (int lane = 0; const auto& [search, part] : lanes) {
      if (search->parts[part].hints) search->parts[part].hints->resume(dual, lane);
      ++lane;
    }
    climb(dual, schedule, runtime_.deadline(), [] { return false; }, [] {});
    promote_if(dual, [&](int lane) {
      return dual.error(lane) > 0.01 * enclosure_.ranges()[questions[lane].neuron].width();
    });
    dual.score(gaps_);
    std::array starts = dual.warm_starts((1U << dual.lanes()) - 1);
    for (int lane = 0; const auto& [search, part] : lanes) {
      const Goal& goal = *questions[lane].goal;
      const auto branching = goal.closed() ? std::nullopt : choose_branching(dual, lane, goal);
      search->cover.apply(part, dual.bound(lane));
      search->bounded.emplace(search->cover.limit(part), part);
      auto hints = std::make_shared<Hints>(dual, lane, std::move(starts[lane]),
                                           search->parts[part].hints.get());
      if (branching) hints->add_split(branching->multiplier);
      search->parts[part] = {branching, std::move(hints)};
      ++lane;
    }
  }

  std::span<Search> searches_;
  const Enclosure& enclosure_;
  std::span<const backend::Tents> gaps_;
  Runtime& runtime_;
};

}  // namespace

void search_ranges(Goal& goal, const Enclosure& enclosure, std::span<const Index> neurons,
                   double splits, Runtime& runtime, std::size_t memory, const Schedule& per_split) {
  double total = 0;
  for (const Index neuron : neurons) {
    for (const bool upper : {false, true})
      total += leverage(goal.program(), neuron, goal.ranges()[neuron], upper);
  }
  const double pace = 2.0 * static_cast<double>(neurons.size()) / total;

  // Each thread takes a pool, as large as memory allows, and helps the others once it has none.
  const std::size_t part_bytes = sizeof(Goal) + sizeof(Split) + sizeof(Hints) +
                                 (4 * (enclosure.relaxed().size() + goal.rows().size()));
  const std::size_t threads = runtime.threads();
  const double room = static_cast<double>(memory) /
                      static_cast<double>(threads * 2 * SearchPool::kMostPerRound * part_bytes);
  const auto count = static_cast<double>(neurons.size());
  const double size =
      std::clamp(std::min(room / splits, count / static_cast<double>(threads)), 4.0, 64.0);
  const auto rounds = static_cast<int>(std::round(std::min(splits, room / size)));
  const auto pools = static_cast<std::size_t>(std::ceil(count / size));

  const std::vector gaps = measure_tents(enclosure);
  std::vector<std::vector<ProvenBound>> bounds(pools);
  runtime.for_each(pools, [&](std::size_t pool) {
    std::vector<Search> searches;
    for (std::size_t i = pool * neurons.size() / pools; i < (pool + 1) * neurons.size() / pools;
         ++i) {
      for (const bool upper : {false, true})
        searches.push_back({neurons[i], upper, Cover(goal, neurons[i], upper)});
    }
    SearchPool(searches, enclosure, gaps, runtime).run(pace, rounds, per_split);
    for (const Search& search : searches) bounds[pool].push_back(search.cover.bound());
  });
  for (const ProvenBound& bound : bounds | std::views::join) goal.apply(bound);
}

}  // namespace cinch
