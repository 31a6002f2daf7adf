#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace cinch {

/// The bytes of a file, decompressed if they are gzip. Throws `Error` if they cannot be read,
/// or go past `limits::kFileBytes`.
std::string read_file(const std::filesystem::path& path);

/// Replaces a file in one step, so that no reader sees part of it. A device or a pipe is written
/// in place. Throws `Error` on failure, leaving any earlier file as it was.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Writes to an open file. On failure it returns false, with `errno` set, and a regular file keeps
/// no part of the bytes.
bool write_whole(int descriptor, std::string_view bytes);

/// Removes a regular file, or the one behind a link, if it can.
void remove_file(const std::filesystem::path& path);

/// Adds to the end of a file. Throws `Error` on failure.
void append_file(const std::filesystem::path& path, std::string_view bytes);

/// Creates a folder and its parents, unless it exists. Throws `Error` on failure.
void make_folder(const std::filesystem::path& path);

/// Throws the `Error` that `write_file` would, as far as that can be told without changing `path`.
void check_writable(const std::filesystem::path& path);

}  // namespace cinch
