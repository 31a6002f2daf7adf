// Option values. Each parser takes the whole text or throws `Error`, saying what it expected.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "cinch/verify.hpp"

namespace cinch::cli {

[[noreturn]] void reject(std::string_view text, std::string_view expected);

double parse_seconds(std::string_view text);
double parse_gap(std::string_view text);
double parse_radius(std::string_view text);
/// The lower or the upper ends of a box, from a list of decimals, rounded outward.
std::vector<double> parse_ends(std::string_view text, bool upper);
int parse_threads(std::string_view text);
std::uint64_t parse_seed(std::string_view text);
/// Bytes, from a size such as `512M` or `1.5GiB`. Units are powers of 1024.
std::size_t parse_size(std::string_view text);
Method parse_method(std::string_view text);
/// One that `solve` runs: any but `interval-network`.
Method parse_engine_method(std::string_view text);
std::string_view method_name(Method method);
Semantics parse_arithmetic(std::string_view text);
Units parse_units(std::string_view text);
Verdict parse_expectation(std::string_view text);
int parse_count(std::string_view text);
int parse_count_or_zero(std::string_view text);
std::string parse_path(std::string_view text);
/// Any text but `random` and `similar` is the name of the `file`.
Merging::Partition parse_partition(std::string_view text, std::filesystem::path& file);
/// From `NS,K,S`.
HullGroups parse_hull_groups(std::string_view text);

}  // namespace cinch::cli
