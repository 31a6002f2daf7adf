#pragma once

#include <string>
#include <string_view>

namespace cinch {

/// Splits s-expressions into parentheses and words, skipping white space and `;` comments.
///
/// A token is a view of the text, so it knows its own place; lines are counted only for an error.
class Tokens {
 public:
  /// `name` is that of the file, for messages. The text must outlive the tokens.
  Tokens(std::string name, std::string_view text);

  /// The token that `next` will return. It is empty at the end of the text.
  [[nodiscard]] std::string_view peek() const { return ahead_; }
  std::string_view next();
  /// After the token ahead, brackets and commas are tokens too, and so is a string in quotes.
  void allow_tensors() { tensors_ = true; }

  /// Throws an `Error` that names the file and the line of `token`.
  [[noreturn]] void fail(std::string_view token, std::string_view cause) const;
  /// Throws an `Error` about the file as a whole.
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  std::string name_;
  std::string_view text_;
  std::string_view ahead_;
  bool tensors_ = false;
};

/// That of the line on which the text ends, counted from 1.
std::size_t line_number(std::string_view before);

/// A token as a message shows it: quoted, escaped and cut to a readable length.
std::string quote(std::string_view token);

}  // namespace cinch
