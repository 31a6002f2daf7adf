// Each of these declares a subcommand's options and sets its callback.
#pragma once

#include <CLI/CLI.hpp>

namespace cinch::cli {

void add_bounds_command(CLI::App& app);
void add_hull_command(CLI::App& app);
/// `robust`, `radius`, `batch`, `inspect` and `check`.
void add_job_commands(CLI::App& app);
void add_supports_command(CLI::App& app);
void add_tighten_command(CLI::App& app);
void add_verify_command(CLI::App& app);

}  // namespace cinch::cli
