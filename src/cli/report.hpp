// A result in words and in JSON.
#pragma once

#include <string>

#include "cinch/bounds.hpp"
#include "cinch/networks.hpp"

namespace cinch::cli {

/// What the verdict means, which arithmetic it covers and how long it took; for an undecided run,
/// also how far it came. Ends in a newline.
std::string summary(const Result& result);

/// One object on one line. Every field is always there, and null where it does not apply.
std::string to_json(const Answer& result);

/// One line about a run in progress, with no newline.
std::string status_line(const Progress& progress, double seconds);

// The same for ranges, which must have an output. Proven ends are printed rounded outward.
std::string table(const Bounds& bounds);
std::string summary(const Bounds& bounds);
std::string to_json(const Bounds& bounds);
std::string status_line(const Bounds& bounds);

}  // namespace cinch::cli
