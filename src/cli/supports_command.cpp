// The capabilities that the VNN-LIB standard asks a solver to report.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <utility>
#include <vector>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/options.hpp"
#include "io/onnx.hpp"
#include "io/onnx/model.hpp"

namespace cinch::cli {
namespace {

struct Capability {
  const char* flag;
  const char* help;
  std::string lines;
};

/// Every theory that is covered is listed, not only the largest, since clients look names up.
std::vector<Capability> capabilities() {
  return {
      {"--onnx-opset-versions", "The oldest and the newest opset",
       fmt::format("{}\n{}", onnx_import::kOldestOpset, onnx_import::kNewestOpset)},
      {"--onnx-element-types", "The types that a query may have", "real\nfloat32\nfloat64"},
      {"--onnx-operators", "The operators that a model may have",
       fmt::to_string(fmt::join(onnx_operators(), "\n"))},
      {"--vnnlib-versions", "The oldest and the newest version", "1.0\n2.0"},
      {"--hidden-node-theories", "Hidden tensors", "NH\nH"},
      {"--multiple-input-output-theories", "Several inputs or outputs", "SIO\nMIO"},
      {"--multiple-network-theories", "Several networks", "SNET\nMENET\nMINET\nMNET"},
      {"--multiple-node-comparison-theories", "Comparisons across tensors", "SNC\nMNC"},
      {"--arithmetic-complexity-theories", "Bounds, up to polynomials", "BND\nOUTC\nLIN\nPOLY"},
      {"--optimised-disjunctive-reasoning", "Whether `or` beats plain expansion", "true"},
      {"--serialise-assignments", "Whether verify has that option", "true"},
  };
}

}  // namespace

void add_supports_command(CLI::App& app) {
  CLI::App* command =
      app.add_subcommand("supports", "Report one capability, in the VNN-LIB standard's terms.");
  const auto answer = std::make_shared<std::string>();
  for (auto& [flag, help, lines] : capabilities())
    command->add_flag_callback(flag, [answer, text = std::move(lines)] { *answer = text; }, help);
  command->require_option(1);
  command->callback([answer] { print_answer(*answer + '\n'); });
  add_example(*command, "--onnx-operators");
}

}  // namespace cinch::cli
