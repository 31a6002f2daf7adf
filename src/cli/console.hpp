// Answers go to stdout, and everything meant for a person to stderr.
#pragma once

#include <exception>
#include <string_view>

namespace cinch::cli {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;
/// The run went well, but its answer is not the one that was required.
inline constexpr int kExitUnmet = 3;

/// Writes to stdout, unbuffered. Throws `Error` if that fails.
void print_answer(std::string_view text);

/// Writes to stderr, ignoring failure: there would be nowhere to report it.
void print_note(std::string_view text) noexcept;
void print_error(const std::exception& error) noexcept;

}  // namespace cinch::cli
