// What the passes read and write: plain arrays for the lanes of one tile.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "backend/plan.hpp"

namespace cinch::backend {

/// The dual's value is summed in T over at most this many terms at a time, and then in double.
inline constexpr int kTermsPerFlush = 32;
/// A stored position counts in this fraction of a plane.
inline constexpr double kPositionUnit = 0x1p-13;
/// Scoring deals the relaxed neurons into this many hands, and finds the best of each.
inline constexpr Index kHands = 16;

/// A number under optimisation by Adam, in each lane.
template <class T>
struct Parameter {
  Lanes<T> value;
  Lanes<T> mean;
  Lanes<T> variance;
};

/// The planes that bound one relaxed neuron.
///
/// Each side is a chain of planes, and a position p along it selects the first plane plus
/// clamp(p - i, 0, 1) times the i-th difference: always a convex combination of two neighbours.
/// The coefficients are the error per unit of multiplier, then for each side the greatest position,
/// the first plane and the differences. A plane is a slope for each operand, then an offset.
struct Chains {
  Index coefficients = 0;                ///< Where they start.
  Index stored = 0;                      ///< The neuron's place among stored positions.
  std::array<std::uint8_t, 2> planes{};  ///< Lower, upper.
  std::array<std::uint8_t, 2> start{};   ///< The positions that an ascent starts from.
  bool by_lane = false;                  ///< Whether they are in `lane_coefficients`.
  float spread = 0;                      ///< About how far apart neighbouring planes get.
};

/// Adds `multiplier * (sum of its taps - limit)` to the Lagrangian. Objectives, atoms, splits and
/// hull rows are all rows; a lane that does not have one keeps its multiplier at zero.
template <class T>
struct Row {
  Lanes<T> limit;
  Lanes<T> rate;     ///< The scale of the multiplier's steps.
  Lanes<T> weighed;  ///< 1 if only the multiplier's share of the clause's total matters.
  Parameter<T> multiplier;
  T charge = 0;      ///< The error per unit of multiplier, the limit's aside.
  T spread = 0;      ///< About how far the sum of its taps ranges.
  Plan::Range taps;  ///< In `row_taps`.
};

/// A term that a row has in a neuron's value or output, seen from one of the two.
template <class T>
struct Tap {
  Index other;
  T coefficient;
};

/// A neuron's value, or its output, in which rows have terms.
template <class T>
struct Tapped {
  Index slot;
  Plan::Range taps;
  T charge;  ///< The error per unit of the multiplier that the taps are added to.
};

struct Totals {
  Lanes<double> estimate;  ///< The dual's value, rounding ignored.
  Lanes<double> error;     ///< The sum of the charges.
};

/// How far a neuron's lower or upper planes are from its function, as a tent over its range.
struct Tent {
  float height;
  float peak;
  float rise;  ///< The share of the height lost for each unit below the peak.
  float fall;  ///< The same above it.
};
using Tents = std::array<Tent, 2>;

/// What scoring needs to know of a relaxed neuron.
struct Stake {
  Tents tents;
  Plan::Range carried;  ///< The taps on its output.
  Index candidate;      ///< Its own place among the candidates, or kNoIndex if it is in a hand.
};

/// A neuron to split, in each lane.
template <class T>
struct Candidate {
  Lanes<T> score;
  Lanes<T> card;  ///< Its place in its hand.
  Lanes<T> multiplier;
  Lanes<T> primal;
};

template <class T>
struct Ascent {
  T rate;
  T momentum;
  T damping;       ///< Below this share of its spread, a gradient gives a step in proportion.
  T smoothing;     ///< The weight of the newest value in `primal`.
  Lanes<T> level;  ///< Subtracted from the gradients of weighed multipliers.
};

template <class T>
struct DualSettings {
  Ascent<T> ascent{};
  T rounding = 0;             ///< The relative error of one term of the dual's value.
  bool inputs_given = false;  ///< If not, the forward pass starts from the box's worst corner.
  Index leading_rows = 0;     ///< Those of objectives and atoms, which come first.
  /// By lane, where the passes run: `stored` positions, two for each neuron, or null.
  std::array<const std::uint16_t*, kLanes> resumed{};
  std::array<std::uint16_t*, kLanes> kept{};
  Index stored = 0;
};

template <class T, template <class> class Array = Vector>
struct DualBuffers {
  DualSettings<T> settings;

  // By slot. An input's bias is the centre of its side.
  /// Multipliers after a backward pass, outputs after a forward one. After the plan's slots comes
  /// one for each tapped value.
  Array<Lanes<T>> values;
  Array<T> bias;
  Array<T> charge;  ///< The error per unit of multiplier.
  Array<T> input_radius;

  // By relaxed neuron.
  Array<Chains> chains;
  Array<std::array<Parameter<T>, 2>> positions;  ///< Used where a side has several planes.
  Array<Lanes<T>> incoming;                      ///< The multiplier on the output.
  Array<Lanes<T>> primal;  ///< A moving average of the value, over forward passes.
  Array<Stake> stakes;
  Array<T> coefficients;
  Array<Lanes<T>> lane_coefficients;

  Array<Row<T>> rows;
  Array<Tapped<T>> tapped;                      ///< Values and then outputs, each by slot.
  Array<std::array<Plan::Range, 2>> tapped_in;  ///< By layer: its values, and its outputs.
  Array<Tap<T>> taps;                           ///< By neuron. `other` is the row.
  Array<Tap<T>> row_taps;                       ///< By row. `other` is the place in `values`.

  Array<Totals> totals;            ///< One.
  Array<Candidate<T>> candidates;  ///< One for each hand, then those with places of their own.
};

struct RowTerm {
  bool output;
  Index slot;
  Index row;
  double coefficient;
};

/// Fills in the taps of the buffers' rows, with no charges, and makes room in `values`. The terms
/// must come by row, and are left in the order of `taps`.
template <class T>
void connect_rows(const Plan& plan, std::vector<RowTerm>& terms, DualBuffers<T>& buffers);

/// One input of a descent.
template <class T>
struct Side {
  Lanes<T> lo;
  Lanes<T> hi;
  Lanes<T> point;
  Lanes<T> momentum;
};

template <class T>
struct PointSettings {
  /// Where it is positive, an activation's derivative is its mean slope over a range of this many
  /// times the layer's mean magnitude. Such a gradient sees past kinks, jumps and plateaus.
  Lanes<T> blur{};
  T step = 0;  ///< As a fraction of each side.
  int kept_lane = 0;
};

template <class T, template <class> class Array = Vector>
struct PointBuffers {
  PointSettings<T> settings;
  Array<Lanes<T>> values;  ///< By slot.
  Array<T> bias;
  Array<Activation> functions;
  /// By relaxed neuron. For a response it is doubled, plus 1 if that is infinitesimal; for a plain
  /// product it is kNoIndex.
  Array<Index> function_of;
  Array<std::array<Lanes<T>, 2>> derivatives;  ///< By relaxed neuron and operand.
  Array<Side<T>> sides;                        ///< By input slot.
  Array<T> kept;                               ///< One lane's point.
};

/// Buffers for the program's own biases and activations, with every side at zero.
template <class T>
PointBuffers<T> point_buffers(const Program& program, const Plan& plan);

/// Passes that are asked for together run in this order.
enum Pass : std::uint16_t {
  /// Puts the positions at their starts.
  kBegin = 1U << 0U,
  /// Puts those of some lanes where `resumed` says.
  kResume = 1U << 1U,
  /// Takes one step along the gradient that the last backward pass implies.
  kForward = 1U << 2U,
  /// Evaluates the dual. Rows' multipliers must not be negative; any positions are safe.
  kBackward = 1U << 3U,
  /// Finds the candidates, given the stakes.
  kScore = 1U << 4U,
  /// Stores some lanes' positions, or one lane's point, in `kept`.
  kKeep = 1U << 5U,
  /// Replaces weights on the last layer's slots by the gradient on the inputs'.
  kDifferentiate = 1U << 6U,
  /// Moves the points against the sign of that gradient's momentum.
  kMove = 1U << 7U,
  /// Runs the network on the points.
  kEvaluate = 1U << 8U,
};
using Passes = unsigned;

/// The pieces in which buffers travel between the host and a device.
enum Part : std::uint16_t {
  kSettings = 0,  ///< They travel with every pass.
  kPlan = 1U << 0U,
  kTables = 1U << 1U,  ///< All that passes only read, but the stakes.
  kStakes = 1U << 2U,
  kTotals = 1U << 3U,
  kLeadingRows = 1U << 4U,
  kLaterRows = 1U << 5U,
  kFormValues = 1U << 6U,  ///< Those of the plan's last layer.
  kHiddenValues = 1U << 7U,
  kInputValues = 1U << 8U,
  kPositions = 1U << 9U,
  kRelaxed = 1U << 10U,  ///< `incoming` and `primal`.
  kCandidates = 1U << 11U,
  kSides = 1U << 12U,
  kKept = 1U << 13U,
  kRows = kLeadingRows | kLaterRows,
  kValues = kFormValues | kHiddenValues | kInputValues,
};
using Parts = unsigned;

}  // namespace cinch::backend
