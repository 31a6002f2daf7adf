// The options that several commands share, and the way to declare one more.
#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "cli/values.hpp"

namespace cinch::cli {

/// An option that stores `parse(text)` in `value`. An `Error` from `parse` is a usage error.
template <class Value, class Parse>
CLI::Option* add_value(CLI::App& command, const std::string& name, const char* type, Value& value,
                       Parse parse, const char* help) {
  const auto store = [name, &value, parse](const std::string& text) {
    try {
      value = parse(text);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  return command.add_option_function<std::string>(name, store, help)->type_name(type);
}

inline void add_units(CLI::App& command, Units& units) {
  add_value(command, "--units", "U", units, parse_units,
            "For .nnet: physical (as its header says) or normalised");
}

inline void add_model(CLI::App& command, ModelFile& model) {
  add_value(command, "MODEL", "", model.path, parse_path, "ONNX or .nnet network, plain or gzip")
      ->required();
  add_units(command, model.units);
}

inline CLI::Option* add_property(CLI::App& command, std::string& property) {
  return command.add_option("PROPERTY", property, "VNN-LIB property, plain or gzip")
      ->required()
      ->type_name("");
}

inline void add_threads(CLI::App& command, int& threads) {
  add_value(command, "--threads", "N", threads, parse_threads,
            "Threads to use (default: every core)");
}

inline void add_json(CLI::App& command, bool& json) {
  command.add_flag("--json", json, "Print one JSON object on stdout");
}

/// `--timeout`, `--threads`, `--device` and `--json`.
template <class Settings>
void add_run_options(CLI::App& command, Settings& settings, bool& json) {
  add_value(command, "--timeout", "S", settings.timeout, parse_seconds,
            "Time limit in seconds, loading included (default: none)");
  add_threads(command, settings.threads);
  command.add_option("--device", settings.device, "cpu (the default), cuda or cuda:N")
      ->type_name("NAME");
  add_json(command, json);
}

inline void add_memory(CLI::App& command, Options& options) {
  add_value(command, "--memory", "SIZE", options.memory, parse_size,
            "Memory for open subproblems, such as 512M (default: 1G)");
}

inline void add_arithmetic(CLI::App& command, Semantics& arithmetic) {
  add_value(command, "--arithmetic", "A", arithmetic, parse_arithmetic,
            "What proofs cover: real (the default), or float for the model's rounding too");
}

inline void add_no_attack(CLI::App& command, Options& options) {
  command.add_flag_callback(
      "--no-attack", [&options] { options.attack = false; }, "Skip the gradient attack");
}

inline void add_seed(CLI::App& command, Options& options) {
  add_value(command, "--seed", "N", options.seed, parse_seed,
            "Seed for random choices (default: 0)");
}

inline void add_report(CLI::App& command, std::string& file) {
  add_value(command, "--report", "FILE", file, parse_path, "Write a self-contained HTML page");
}

/// Ends the help with a command line that works in the repository's root.
inline void add_example(CLI::App& command, const std::string& arguments) {
  command.footer("Example:\n  cinch " + command.get_name() + ' ' + arguments);
}

/// Those for `Options::weights` and `Options::merging`.
inline void add_interval_options(CLI::App& command, Options& options) {
  WeightIntervals& weights = options.weights;
  auto* const absolute = add_value(command, "--weight-eps", "E", weights.absolute, parse_radius,
                                   "Cover all weights and biases within E of the file's");
  auto* const relative = add_value(command, "--weight-rel", "R", weights.relative, parse_radius,
                                   "Cover all within the fraction R of the file's");
  auto* const lower = add_value(command, "--weights-lower", "FILE", weights.lower, parse_path,
                                "Cover all from those of this model");
  auto* const upper = add_value(command, "--weights-upper", "FILE", weights.upper, parse_path,
                                "up to those of this one");
  lower->needs(upper)->excludes(absolute, relative);
  upper->needs(lower);

  Merging& merging = options.merging;
  const auto partition = [&merging](const std::string& text) {
    return parse_partition(text, merging.file);
  };
  add_value(command, "--groups", "N", merging.groups, parse_count,
            "For interval-network: the most groups in a layer");
  add_value(command, "--partition", "HOW", merging.partition, partition,
            "For interval-network: random, similar, or a file of labels");
  command.add_flag("--plain", merging.plain, "For interval-network: only the paper's method");
}

/// Throws a usage error if an option for merging comes without its method.
inline void check_merging(const CLI::App& command, const Options& options) {
  for (const char* name : {"--groups", "--partition", "--plain", "--export-lp", "--save-merged"}) {
    const CLI::Option* const option = command.get_option_no_throw(name);
    if (option != nullptr && !option->empty() && options.method != Method::interval_network)
      throw CLI::ValidationError(name, "it needs --method interval-network");
  }
}

}  // namespace cinch::cli
