#pragma once

#include <optional>
#include <span>

#include "jobs/robustness.hpp"

namespace cinch {

struct RadiusSettings {
  double tolerance = 0.01;      ///< Of the gap between the bounds, as a share of the upper one.
  std::optional<double> limit;  ///< The greatest radius to try. By default, all the valid range.
};

/// That of the settings. Throws `Error` if there is none and the valid range has no end.
double radius_limit(const Study& study, const RadiusSettings& settings);

/// Brackets the distance from a correctly classified sample to the nearest valid input that is not.
SampleResult find_radius(const Study& study, std::size_t sample, const RadiusSettings& settings,
                         const Share& share);

/// `decide_sample` at the radius `eps` or, if there is none, `find_radius`. The study must outlive
/// it. Throws as `radius_limit` does.
SampleTask sample_task(const Study& study, std::optional<Interval> eps, RadiusSettings settings);

/// The share of the samples that are robust at a radius lies between these two.
struct Accuracy {
  double certified = 0;
  double unbroken = 0;  ///< Those with no witness that near.
};

Accuracy accuracy_at(std::span<const SampleResult> results, double radius);

/// The greatest finite bound of any sample, beyond which nothing more is known.
double curve_end(std::span<const SampleResult> results);

}  // namespace cinch
