#include "io/witness_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "io/decimal.hpp"
#include "io/file.hpp"
#include "io/tokens.hpp"

namespace cinch {
namespace {

/// A number, or its negation as SMT solvers write it: `(- 1.5)`.
double read_value(Tokens& tokens, bool may_negate = true) {
  const std::string_view token = tokens.next();
  if (may_negate && token == "(" && tokens.peek() == "-") {
    tokens.next();
    return -read_value(tokens, false);
  }
  const std::optional<double> value =
      parse_number<double>(token.substr(token.starts_with('+') ? 1 : 0));
  if (!value) tokens.fail(token, fmt::format("expected a number but found {}", quote(token)));
  return *value;
}

void skip_verdict(Tokens& tokens) {
  if (tokens.peek().empty()) tokens.fail("the file is empty");
  if (tokens.peek() != "(") {
    const std::string_view verdict = tokens.next();
    if (verdict != "sat" && verdict != "violated")
      tokens.fail(fmt::format("the result is {}, so there is no witness to check", quote(verdict)));
  }
  if (tokens.peek().empty()) tokens.fail("no witness follows the verdict");
}

/// The type is not compared, since solvers write `real` for any floating-point one.
void read_header(Tokens& tokens, const DeclaredTensor& tensor) {
  const std::string_view name = tokens.next();
  tokens.next();
  std::string shape;
  while (!tokens.peek().empty() && !shape.ends_with(']')) shape += tokens.next();
  const std::string declared = fmt::format("[{}]", fmt::join(tensor.shape, ","));
  if (name != tensor.name || shape != declared) {
    tokens.fail(name, fmt::format("expected {} {} {} but found {} with the shape {}", tensor.name,
                                  tensor.type, declared, quote(name), quote(shape)));
  }
}

}  // namespace

StatedWitness read_witness(const std::filesystem::path& path, Index inputs, Index outputs) {
  const std::string text = read_file(path);
  Tokens tokens(path.string(), text);
  skip_verdict(tokens);

  std::vector<std::optional<double>> given(inputs);
  StatedWitness witness{.outputs = std::vector<std::optional<double>>(outputs)};
  while (!tokens.peek().empty()) {
    const std::string_view name = tokens.next();
    if (name == "(" || name == ")") continue;
    const bool input = name.starts_with("X_");
    const auto index =
        input || name.starts_with("Y_") ? parse_number<Index>(name.substr(2)) : std::nullopt;
    if (!index) {
      tokens.fail(name, fmt::format("expected an input such as X_0 or an output such as Y_0 but "
                                    "found {}",
                                    quote(name)));
    }
    auto& values = input ? given : witness.outputs;
    if (*index >= values.size()) {
      tokens.fail(name, fmt::format("{} is given, but the network has {} {}", name, values.size(),
                                    input ? "inputs" : "outputs"));
    }
    if (values[*index]) tokens.fail(name, fmt::format("{} is given twice", name));
    values[*index] = read_value(tokens);
    if (input && !std::isfinite(*values[*index]))
      tokens.fail(name, fmt::format("{} is not finite", name));
  }
  for (const std::optional<double>& value : given) {
    if (!value)
      tokens.fail(fmt::format("the witness gives no value for X_{}", witness.inputs.size()));
    witness.inputs.push_back(*value);
  }
  return witness;
}

StatedWitness read_assignment(const std::filesystem::path& path, const Property& property) {
  const std::string text = read_file(path);
  Tokens tokens(path.string(), text);
  skip_verdict(tokens);
  StatedWitness witness;
  for (const DeclaredNetwork& network : property.networks) {
    for (const DeclaredTensor& tensor : network.tensors) {
      read_header(tokens, tensor);
      for (Index i = 0; i < tensor.size; ++i) {
        const std::string_view place = tokens.peek();
        const double value = read_value(tokens);
        if (!tensor.free()) {
          witness.outputs.emplace_back(value);
        } else if (std::isfinite(value)) {
          witness.inputs.push_back(value);
        } else {
          tokens.fail(place, fmt::format("{} is not finite", element_name(tensor, i)));
        }
      }
    }
  }
  if (!tokens.peek().empty())
    tokens.fail(tokens.peek(), fmt::format("{} follows the last value", quote(tokens.peek())));
  return witness;
}

}  // namespace cinch
