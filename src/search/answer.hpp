// From the variables of a joined graph back to those that a VNN-LIB 2.0 property declares.
#pragma once

#include "cinch/networks.hpp"
#include "search/instance.hpp"

namespace cinch {

/// Each changes nothing for a VNN-LIB 1.0 property.
Point as_declared(const Instance& instance, const Point& point);
Progress as_declared(const Instance& instance, Progress progress);
/// A witness that is one only because the graph rounds the query's real arithmetic is withdrawn.
Answer as_declared(const Instance& instance, Result result);

}  // namespace cinch
