#pragma once

#include "cinch/loaded_model.hpp"
#include "search/instance.hpp"

namespace cinch {

/// What messages call a property that has no file.
inline constexpr const char* kUnnamedProperty = "the property";

std::filesystem::path property_name(const Specification& property);

/// Both arguments must outlive it.
Submission submission_of(const Models& models, const Specification& property);

}  // namespace cinch
