#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "cinch/networks.hpp"

namespace cinch {

/// `sat`, `unsat`, `unknown` or `timed-out`.
std::string_view verdict_name(Verdict verdict);

/// The witness as VNN-COMP lists it, in digits that round-trip: every input and then every output
/// or, for VNN-LIB 2.0, every tensor under its declaration. Nothing if there is none.
std::string format_witness(const Answer& answer);

/// `(weights ("name" (shape) values) ...)`, with a line for each tensor; nothing if there is none.
std::string format_weights(std::span<const WeightTensor> tensors);

/// The text of the VNN-COMP result file.
std::string format_result(const Answer& answer);

/// Writes that file atomically. If it cannot, it removes any earlier one and throws `Error`.
void write_result(const std::filesystem::path& path, const Answer& answer);

/// Writes `NAME.pb` for each tensor of the witness. For VNN-LIB 1.0, those are `X` and `Y`, flat.
/// On failure it leaves none of them.
void write_assignment(const std::filesystem::path& folder, const Answer& answer);

/// The same for a run that ended in an error, so that no earlier verdict is left standing.
void write_error_result(const std::filesystem::path& path);

}  // namespace cinch
