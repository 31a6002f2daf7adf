// The parts of `Dual` that only steer its ascent. Soundness needs one thing of them: that no
// multiplier is negative.
#include <algorithm>

#include "bound/dual.hpp"

namespace cinch {
namespace {

/// Short ascents, and those that go on from a parent's, must move the rows gently.
double row_pace(const Question& question) {
  if (question.has_objective()) return 0.3;
  return question.goal->split_count() > 0 ? 0.4 : 1;
}

}  // namespace

double Dual::multiplier(int lane, std::size_t index) const {
  return reading(backend::kRows, [&](const auto& buffers) {
    return static_cast<double>(buffers.rows[lane_rows_[lane][index]].multiplier.value[lane]);
  });
}

void Dual::set_row(Index row, int lane, double value, double scale) {
  if (row == kNoIndex) return;
  writing(backend::kRows, [&]<class T>(backend::DualBuffers<T>& buffers) {
    buffers.rows[row].multiplier.value[lane] = value > 0 ? static_cast<T>(value) : 0;
    buffers.rows[row].rate[lane] = static_cast<T>(scale);
  });
}

void Dual::set_multiplier(int lane, std::size_t index, double value, double scale) {
  set_row(lane_rows_[lane][index], lane, value, scale);
}

void Dual::set_row_multiplier(int lane, std::size_t row, double value, double scale) {
  if (row < goal_rows_.size()) set_row(goal_rows_[row], lane, value, scale);
}

/// A row's multiplier stands in for part of those on its neurons' outputs, so they set its scale.
/// A row on neurons that have none goes by the mean of their layer.
void Dual::scale_rows() {
  if (goal_rows_.empty()) return;
  reading(backend::kRelaxed | backend::kRows, [](const auto& /*both in one trip*/) {});
  writing(backend::kRows, [&]<class T>(backend::DualBuffers<T>& buffers) {
    std::vector<Lanes<T>> means(plan().steps.size());
    for (std::size_t layer = 0; layer < means.size(); ++layer) {
      const auto [begin, end] = plan().steps[layer].relaxed;
      for (Index i = begin; i < end; ++i) {
        for (int lane = 0; lane < kLanes; ++lane)
          means[layer][lane] += std::abs(buffers.incoming[i][lane]) / static_cast<T>(end - begin);
      }
      if (begin == end && layer > 0) means[layer] = means[layer - 1];
    }
    for (std::size_t row = 0; row < goal_rows_.size(); ++row) {
      if (goal_rows_[row] == kNoIndex) continue;
      Lanes<T> pull{};
      T norm = 0;
      for (const auto& [signal, coefficient] : enclosure_->known_->rows[row].terms) {
        if (!planner_.covers(signal)) continue;
        const Index index = relaxed_at_[planner_.slot(signal.neuron)];
        const Lanes<T>& incoming = index == kNoIndex
                                       ? means[enclosure_->program().layer_of(signal.neuron)]
                                       : buffers.incoming[index];
        const auto size = static_cast<T>(std::abs(coefficient));
        for (int lane = 0; lane < kLanes; ++lane) pull[lane] += size * std::abs(incoming[lane]);
        norm += size * size;
      }
      Lanes<T>& rate = buffers.rows[goal_rows_[row]].rate;
      for (int lane = 0; lane < kLanes; ++lane) {
        if (rate[lane] == 0 && norm > 0)
          rate[lane] = static_cast<T>(row_pace(questions_[0])) * pull[lane] / norm;
      }
    }
  });
}

void Dual::score(std::span<const backend::Tents> gaps) {
  writing(backend::kStakes, [&](auto& buffers) {
    for (std::size_t i = 0; i < buffers.chains.size(); ++i)
      buffers.stakes[i] = {gaps[buffers.chains[i].stored], {}, kNoIndex};
    for (Index place = backend::kHands; const Index index : narrowed_)
      buffers.stakes[index].candidate = place++;
    for (const auto& layer : buffers.tapped_in) {
      for (const auto& output : layer[1].of(buffers.tapped)) {
        const Index index = relaxed_at_[output.slot];
        if (index != kNoIndex) buffers.stakes[index].carried = output.taps;
      }
    }
  });
  run(backend::kScore);
}

void Dual::shortlist(int lane, std::vector<Suspect>& suspects) const {
  suspects.clear();
  reading(backend::kCandidates, [&](const auto& buffers) {
    for (Index place = 0; place < backend::kHands + narrowed_.size(); ++place) {
      const auto& [score, card, multiplier, primal] = buffers.candidates[place];
      if (!(score[lane] > 0)) continue;
      const Index index = place < backend::kHands
                              ? place + (backend::kHands * static_cast<Index>(card[lane]))
                              : narrowed_[place - backend::kHands];
      suspects.push_back({plan().neurons[plan().relaxed[index].slot], score[lane], multiplier[lane],
                          primal[lane]});
    }
  });
}

std::array<WarmStart, kLanes> Dual::warm_starts(std::bitset<kLanes> lanes) {
  std::array<WarmStart, kLanes> starts;
  if (lanes.none()) return starts;
  const auto stored = static_cast<Index>(2 * enclosure_->relaxed().size());
  with_tile([&](auto& tile) {
    auto room = tile.room_for_positions(lanes, stored);
    auto& settings = tile.write(backend::kSettings).settings;
    settings.stored = stored;
    for (int lane = 0; lane < kLanes; ++lane) {
      settings.kept[lane] = room[lane].data.get();
      starts[lane].positions = std::move(room[lane]);
    }
  });
  run(backend::kKeep);
  reading(backend::kRows, [&](const auto& buffers) {
    for (int lane = 0; lane < kLanes; ++lane) {
      if (!lanes[lane]) continue;
      starts[lane].rows.reserve(goal_rows_.size());
      for (const Index row : goal_rows_) {
        starts[lane].rows.push_back(
            row == kNoIndex ? 0 : static_cast<float>(buffers.rows[row].multiplier.value[lane]));
      }
    }
  });
  return starts;
}

void Dual::resume(int lane, const WarmStart& start) {
  for (std::size_t row = 0; row < start.rows.size(); ++row)
    set_row_multiplier(lane, row, start.rows[row], 0);
  if (!start.positions.data || start.positions.size != 2 * enclosure_->relaxed().size()) return;
  writing(backend::kSettings, [&](auto& buffers) {
    if ((due_ & backend::kResume) == 0) buffers.settings.resumed = {};
    buffers.settings.resumed[lane] = start.positions.data.get();
  });
  resumed_[lane] = start.positions;
  due_ |= backend::kResume;
}

}  // namespace cinch
