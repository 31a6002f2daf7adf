#pragma once

#include <fmt/format.h>

#include <string_view>

#include "cinch/error.hpp"

namespace cinch::onnx_import {

[[noreturn]] void throw_error(fmt::string_view format, fmt::format_args arguments);

/// Throws an `Error` that states a cause. The callers' `within` add the place.
template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<const Arguments&...> format,
                       const Arguments&... arguments) {
  throw_error(format.get(), fmt::make_format_args(arguments...));
}

/// Runs `work`, and puts `place` before the message of any `Error` from it.
template <class Work>
auto within(std::string_view place, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    fail("{}: {}", place, error.what());
  }
}

}  // namespace cinch::onnx_import
