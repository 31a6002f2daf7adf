#include "backend/device/mirror.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <initializer_list>
#include <utility>

namespace cinch::backend {
namespace {

/// The elements of an array from `first` on, up to the next stretch's.
struct Stretch {
  Parts part;  ///< 0 if they never travel.
  std::size_t first = 0;
};

/// Lays arrays out one after another in a workspace, and notes which bytes belong to which part.
class Layout {
 public:
  struct Piece {
    Parts part;
    std::byte* host;
    std::size_t offset;
    std::size_t bytes;
  };

  /// With no memory, it only measures.
  Layout(std::byte* memory, std::size_t start) : memory_(memory), size_(start) {}

  template <class T>
  void place(const std::vector<T>& host, std::span<T>& view,
             std::initializer_list<Stretch> stretches) {
    static_assert(std::is_trivially_copyable_v<T>);
    const std::size_t start = size_;
    size_ += (std::span(host).size_bytes() + 63) / 64 * 64;
    if (memory_ == nullptr) return;
    view = {reinterpret_cast<T*>(memory_ + start), host.size()};
    for (const Stretch* stretch = stretches.begin(); stretch != stretches.end(); ++stretch) {
      const std::size_t end = stretch + 1 == stretches.end() ? host.size() : stretch[1].first;
      if (stretch->part == 0 || end == stretch->first) continue;
      // Only a plan's arrays are constant, and those are never fetched.
      auto* const bytes = reinterpret_cast<std::byte*>(const_cast<T*>(&host[stretch->first]));
      pieces_.push_back({stretch->part, bytes, start + (stretch->first * sizeof(T)),
                         (end - stretch->first) * sizeof(T)});
    }
  }
  template <class T>
  void place(const std::vector<T>& host, std::span<T>& view, Parts part) {
    place(host, view, {Stretch{part}});
  }
  template <class T>
  void place_values(const Plan& plan, const std::vector<T>& host, std::span<T>& view) {
    const Plan::Range inputs = plan.steps[0].slots;
    place(host, view,
          {{kFormValues},
           {kHiddenValues, std::min(plan.steps.back().slots.end, inputs.begin)},
           {kInputValues, inputs.begin},
           {0, inputs.end}});
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  /// Calls `visit(piece)` for those of some parts.
  template <class Visit>
  void for_each(Parts parts, Visit visit) const {
    for (const Piece& piece : pieces_) {
      if ((piece.part & parts) != 0) visit(piece);
    }
  }
  [[nodiscard]] Transfers transfers(Parts parts) const {
    Transfers result{};
    for_each(parts, [&](const Piece& piece) {
      result.words.at(result.count++) = {
          static_cast<Index>(piece.offset / sizeof(Word)),
          static_cast<Index>((piece.offset + piece.bytes + sizeof(Word) - 1) / sizeof(Word))};
    });
    return result;
  }

 private:
  std::byte* memory_;
  std::size_t size_;
  std::vector<Piece> pieces_;
};

template <class Buffers>
struct Kind;

template <class T>
struct Kind<DualBuffers<T>> {
  using Number = T;
  using View = DualBuffers<T, Span>;
  static constexpr Kernel kKernel = sizeof(T) == 4 ? Kernel::dual32 : Kernel::dual64;

  static void place(Layout& layout, const Plan& plan, const DualBuffers<T>& host, View& view) {
    layout.place_values(plan, host.values, view.values);
    layout.place(host.bias, view.bias, kTables);
    layout.place(host.charge, view.charge, kTables);
    layout.place(host.input_radius, view.input_radius, kTables);
    layout.place(host.chains, view.chains, kTables);
    layout.place(host.positions, view.positions, kPositions);
    layout.place(host.incoming, view.incoming, kRelaxed);
    layout.place(host.primal, view.primal, kRelaxed);
    layout.place(host.stakes, view.stakes, kStakes);
    layout.place(host.coefficients, view.coefficients, kTables);
    layout.place(host.lane_coefficients, view.lane_coefficients, kTables);
    layout.place(host.rows, view.rows, {{kLeadingRows}, {kLaterRows, host.settings.leading_rows}});
    layout.place(host.tapped, view.tapped, kTables);
    layout.place(host.tapped_in, view.tapped_in, kTables);
    layout.place(host.taps, view.taps, kTables);
    layout.place(host.row_taps, view.row_taps, kTables);
    layout.place(host.totals, view.totals, kTotals);
    layout.place(host.candidates, view.candidates, kCandidates);
  }
};

template <class T>
struct Kind<PointBuffers<T>> {
  using Number = T;
  using View = PointBuffers<T, Span>;
  static constexpr Kernel kKernel = sizeof(T) == 4 ? Kernel::points32 : Kernel::points64;

  static void place(Layout& layout, const Plan& plan, const PointBuffers<T>& host, View& view) {
    layout.place_values(plan, host.values, view.values);
    layout.place(host.bias, view.bias, kTables);
    layout.place(host.functions, view.functions, kTables);
    layout.place(host.function_of, view.function_of, kTables);
    layout.place(host.derivatives, view.derivatives, 0);
    layout.place(host.sides, view.sides, kSides);
    layout.place(host.kept, view.kept, kKept);
  }
};

Parts written_by(Passes passes) {
  constexpr std::array<std::pair<Passes, Parts>, 7> kWrites{
      {{kBegin | kResume, kPositions | kRelaxed},
       {kForward, kValues | kPositions | kRelaxed | kRows},
       {kBackward, kValues | kRelaxed | kTotals},
       {kScore, kCandidates},
       {kKeep, kKept},
       {kDifferentiate | kEvaluate, kValues},
       {kMove, kSides}}};
  Parts parts = 0;
  for (const auto& [writers, written] : kWrites) parts |= (passes & writers) != 0 ? written : 0;
  return parts;
}

}  // namespace

template <class Buffers>
void Mirror<Buffers>::reset(const Plan& plan) {
  if (plan_ != &plan || plan_version_ != plan.version) newer_on_host_ |= kPlan;
  plan_ = &plan;
  plan_version_ = plan.version;
  newer_on_host_ = (newer_on_host_ & kPlan) | kTables | kRows | kSides;
  newer_on_device_ = pending_ = 0;
}

template <class Buffers>
void Mirror<Buffers>::run(Passes passes) {
  if (passes == 0) return;
  // They share a launch if they come after all that are pending.
  if (pending_ >> std::countr_zero(passes) != 0) submit(0);
  pending_ |= passes;
  newer_on_device_ |= written_by(passes);
}

template <class Buffers>
void Mirror<Buffers>::exchange(Parts fetched, Parts changed) {
  fetched &= newer_on_device_;
  if (pending_ != 0 || fetched != 0) submit(fetched);
  newer_on_host_ |= changed;
}

template <class Buffers>
void Mirror<Buffers>::find_weights() {
  using T = typename Kind<Buffers>::Number;
  weights_.assign(plan_->terms.size(), {});
  held_weights_.clear();
  for (std::size_t index = 0; index < weights_.size(); ++index) {
    const Plan::Term& term = plan_->terms[index];
    const LinearMap& map = term.map->map();
    for (const Direction direction : {Direction::backward, Direction::forward}) {
      if (term.blocks(direction).size() == 0) continue;
      const std::span host(term.map->weights<T>(direction), map.weights.size());
      weights_[index][static_cast<int>(direction)] = {
          held_weights_.emplace_back(device_.weights(*term.map, std::as_bytes(host))).get(),
          direction == Direction::forward ? map.tap_rows : map.tap_cols};
    }
  }
}

template <class Buffers>
void Mirror<Buffers>::submit(Parts fetched) {
  if ((newer_on_host_ & kPlan) != 0) find_weights();
  Job<typename Kind<Buffers>::View> job{};
  // The plan comes first, so that it stays in place from one load to the next.
  const auto lay_out = [&](std::byte* memory) {
    Layout layout(memory, sizeof(job));
    layout.place(plan_->steps, job.plan.steps, kPlan);
    layout.place(plan_->relaxed, job.plan.relaxed, kPlan);
    layout.place(plan_->terms, job.plan.terms, kPlan);
    layout.place(plan_->blocks, job.plan.blocks, kPlan);
    layout.place(plan_->operands, job.plan.operands, kPlan);
    layout.place(weights_, job.plan.weights, kPlan);
    Kind<Buffers>::place(layout, *plan_, buffers_, job.buffers);
    return layout;
  };
  // Sizes change only with a reset, so a workspace grows only while the host has all that counts.
  const Workspace::Hold hold(workspace_, lay_out(nullptr).size());
  if (hold.blank) newer_on_host_ |= kPlan;
  const Layout layout = lay_out(hold.memory);
  layout.for_each(newer_on_host_, [&](const Layout::Piece& piece) {
    std::memcpy(hold.staging + piece.offset, piece.host, piece.bytes);
  });

  job.memory = reinterpret_cast<Word*>(hold.memory);
  job.staging = reinterpret_cast<Word*>(hold.staging);
  job.before = layout.transfers(newer_on_host_);
  job.after = layout.transfers(fetched);
  job.passes = pending_;
  job.buffers.settings = buffers_.settings;
  std::memcpy(hold.staging, &job, sizeof(job));
  device_.run(Kind<Buffers>::kKernel, hold.staging);

  layout.for_each(fetched, [&](const Layout::Piece& piece) {
    std::memcpy(piece.host, hold.staging + piece.offset, piece.bytes);
  });
  newer_on_host_ = pending_ = 0;
  newer_on_device_ &= ~fetched;
}

template class Mirror<DualBuffers<float>>;
template class Mirror<DualBuffers<double>>;
template class Mirror<PointBuffers<float>>;
template class Mirror<PointBuffers<double>>;

}  // namespace cinch::backend
