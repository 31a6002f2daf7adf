#include "io/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "cinch/error.hpp"

namespace cinch {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

enum class Sort : std::uint8_t { word, bracket, space, parenthesis, comment };

constexpr auto kKinds = [] {
  std::array<Sort, 256> kinds{};
  for (const unsigned char c : std::string_view(" \t\n\v\f\r")) kinds[c] = Sort::space;
  kinds['('] = kinds[')'] = Sort::parenthesis;
  kinds['['] = kinds[']'] = kinds[','] = Sort::bracket;
  kinds[';'] = Sort::comment;
  return kinds;
}();

Sort kind(char c) { return kKinds[static_cast<unsigned char>(c)]; }

/// Just past the closing quote or, without one, past the opening one.
const char* end_of_string(const char* first, const char* end) {
  for (const char* at = first + 1; at != end; ++at) {
    if (*at == '"') return at + 1;
    if (*at == '\\' && at + 1 != end) ++at;
  }
  return first + 1;
}

}  // namespace

Tokens::Tokens(std::string name, std::string_view text)
    : name_(std::move(name)),
      text_(text),
      ahead_(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0, 0)) {
  next();
}

std::string_view Tokens::next() {
  const char* const end = text_.data() + text_.size();
  const char* first = ahead_.data() + ahead_.size();
  while (first != end) {
    if (kind(*first) == Sort::space) {
      ++first;
    } else if (kind(*first) == Sort::comment) {
      first = std::find_if(first, end, [](char c) { return c == '\n' || c == '\r'; });
    } else {
      break;
    }
  }
  const char* last = first;
  if (tensors_ && first != end && *first == '"') {
    last = end_of_string(first, end);
  } else {
    const Sort widest = tensors_ ? Sort::word : Sort::bracket;
    while (last != end && kind(*last) <= widest) ++last;
  }
  if (last == first && last != end) ++last;
  return std::exchange(ahead_, std::string_view(first, last));
}

void Tokens::fail(std::string_view token, std::string_view cause) const {
  const std::string_view before = text_.substr(0, token.data() - text_.data());
  fail(fmt::format("line {}: {}", line_number(before), cause));
}

void Tokens::fail(std::string_view cause) const {
  throw Error(fmt::format("{}: {}", name_, cause));
}

std::size_t line_number(std::string_view before) {
  return 1 + std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
}

std::string quote(std::string_view token) {
  constexpr std::size_t kLongest = 40;
  return fmt::format("{:?}{}", token.substr(0, kLongest), token.size() > kLongest ? "..." : "");
}

}  // namespace cinch
