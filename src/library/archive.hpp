// Values as bytes, for another process that runs the same version.
#pragma once

#include <string>
#include <string_view>

#include "bound/subproblem.hpp"
#include "cinch/condition.hpp"

namespace cinch {

std::string pack(const Condition& condition);
std::string pack(const Remainder& remainder);

// These throw `Error` if the bytes are cut short or come from another version.
Condition unpack_condition(std::string_view bytes);
/// The cases get the query's ball.
Remainder unpack_remainder(std::string_view bytes, const Query& query);

}  // namespace cinch
