#pragma once

#include "cinch/condition.hpp"
#include "query/query.hpp"

namespace cinch {

/// Throws `Error` if a variable is out of range or a number is not finite.
Query as_query(const Condition& condition, Index inputs, Index outputs);

}  // namespace cinch
