// The public functions of these names, for a submission from anywhere.
#pragma once

#include <functional>

#include "cinch/bounds.hpp"
#include "cinch/tighten.hpp"
#include "search/instance.hpp"

namespace cinch {

/// It can first show what it has read.
Answer verify(const Submission& submission, const Options& options,
              const std::function<void(const Instance&)>& on_loaded = {});
Bounds bounds(const Submission& submission, const BoundsOptions& options);
TightenResult tighten(const Submission& submission, const TightenOptions& options);

}  // namespace cinch
