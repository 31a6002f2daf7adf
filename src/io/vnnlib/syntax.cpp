#include "io/vnnlib/syntax.hpp"

#include <fmt/format.h>

#include "io/limits.hpp"

namespace cinch::vnnlib {

std::string_view Syntax::open(std::string_view expected) {
  const std::string_view token = take();
  if (token != "(") unexpected(token, expected);
  open_.push_back(token);
  if (open_.size() > limits::kNesting)
    fail(token, fmt::format("parentheses nest more than the limit of {} deep", limits::kNesting));
  return take();
}

void Syntax::close() {
  const std::string_view token = take();
  if (token != ")") unexpected(token, "\")\"");
  open_.pop_back();
}

std::string_view Syntax::take() {
  if (peek().empty()) never_closed(open_.back());
  return next();
}

void Syntax::never_closed(std::string_view parenthesis) const {
  fail(parenthesis, "the parenthesis opened here is never closed");
}

void Syntax::unexpected(std::string_view token, std::string_view expected) const {
  // A command inside a list shows that the list should have ended before it.
  const auto is_command = [](std::string_view word) {
    return word == "assert" || word == "declare-const" || word == "declare-network";
  };
  if (token == "(" && is_command(peek())) never_closed(open_.back());
  if (open_.size() > 1 && is_command(token)) never_closed(open_[open_.size() - 2]);
  fail(token, fmt::format("expected {} but found {}", expected, quote(token)));
}

}  // namespace cinch::vnnlib
