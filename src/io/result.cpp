#include "io/result.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <iterator>

#include "io/file.hpp"
#include "io/onnx/tensor_file.hpp"

namespace cinch {
namespace {

/// If the file cannot be replaced, an earlier run's must not be taken for this one's.
void replace_or_remove(const std::filesystem::path& path, std::string_view bytes) {
  try {
    write_file(path, bytes);
  } catch (const Error&) {
    remove_file(path);
    throw;
  }
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array kNames{"sat", "unsat", "unknown", "timed-out"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

std::string format_witness(const Answer& answer) {
  std::string text;
  for (const auto& [name, type, shape, values] : answer.assignment) {
    fmt::format_to(std::back_inserter(text), "{} {} [{}]\n{}\n", name, type, fmt::join(shape, ","),
                   fmt::join(values, "\n"));
  }
  if (!text.empty() || !answer.witness) return text;
  text = "(";
  const auto list = [&](char letter, const std::vector<double>& values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (text.size() > 1) text += '\n';
      fmt::format_to(std::back_inserter(text), "({}_{} {})", letter, i, values[i]);
    }
  };
  list('X', answer.witness->inputs);
  list('Y', answer.witness->outputs);
  return text + ")\n";
}

std::string format_weights(std::span<const WeightTensor> tensors) {
  std::string text;
  for (const auto& [name, shape, values] : tensors)
    text += fmt::format("\n({:?} ({}) {})", name, fmt::join(shape, " "), fmt::join(values, " "));
  return text.empty() ? text : "(weights" + text + ")\n";
}

std::string format_result(const Answer& answer) {
  const bool late = answer.verdict == Verdict::timed_out;
  return fmt::format("{}\n{}", late ? "timeout" : verdict_name(answer.verdict),
                     format_witness(answer));
}

void write_result(const std::filesystem::path& path, const Answer& answer) {
  replace_or_remove(path, format_result(answer));
}

void write_assignment(const std::filesystem::path& folder, const Answer& answer) {
  std::vector<Assigned> flat;
  if (answer.assignment.empty() && answer.witness) {
    const auto& [inputs, outputs] = *answer.witness;
    flat = {{"X", "real", {std::ssize(inputs)}, inputs},
            {"Y", "real", {std::ssize(outputs)}, outputs}};
  }
  const std::vector<Assigned>& tensors = flat.empty() ? answer.assignment : flat;
  const auto file = [&](const Assigned& tensor) { return folder / (tensor.name + ".pb"); };
  try {
    for (const Assigned& tensor : tensors) write_file(file(tensor), serialise(tensor));
  } catch (const std::exception&) {
    for (const Assigned& tensor : tensors) remove_file(file(tensor));
    throw;
  }
}

void write_error_result(const std::filesystem::path& path) { replace_or_remove(path, "error\n"); }

}  // namespace cinch
