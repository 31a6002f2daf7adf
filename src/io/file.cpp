#include "io/file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <zlib-ng.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <system_error>

#include "cinch/error.hpp"
#include "io/limits.hpp"

namespace cinch {
namespace {

namespace fs = std::filesystem;

/// A read of twice zlib's own buffer or more goes straight to its destination.
constexpr std::uint32_t kZlibBuffer = 1U << 15;
constexpr std::uint32_t kChunk = 1U << 18;

std::string last_system_error() { return std::generic_category().message(errno); }

[[noreturn]] void cannot(std::string_view verb, const fs::path& path, std::string_view cause) {
  throw Error(fmt::format("{}: cannot {} the file: {}", path.string(), verb, cause));
}

/// Generous, since pages that are never touched cost nothing while growing costs a copy.
std::size_t capacity_for(const fs::path& path, bool compressed) {
  std::error_code no_size;
  const std::uintmax_t size = fs::file_size(path, no_size);
  if (no_size) return 0;
  return size + kChunk + (compressed ? std::min<std::uintmax_t>(64 * size, 1U << 28) : 0);
}

/// False, with `errno` set, on failure.
bool put(const fs::path& path, const char* mode, std::string_view bytes) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  if (file == nullptr) return false;
  const bool complete = write_whole(fileno(file), bytes);
  return std::fclose(file) == 0 && complete;
}

bool is_device_or_pipe(const fs::path& path) {
  std::error_code missing;
  return fs::is_other(path, missing);
}

/// As with /dev/stdout when that is redirected to a file, which must then not be replaced.
bool is_stdout(const fs::path& path) {
  std::error_code missing;
  return fs::equivalent(path, "/dev/stdout", missing);
}

/// A new file beside its destination, as only a rename within one file system is atomic.
class Draft {
 public:
  explicit Draft(const fs::path& path) : name_(path) {
    std::error_code error;
    target_ = fs::weakly_canonical(path, error);
    if (error) cannot("write", name_, error.message());
    if (fs::is_directory(target_, error)) cannot("write", name_, "it is a folder");
    draft_ = target_.parent_path() / fmt::format(".{}.{}", target_.filename().string(), getpid());
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(draft_.c_str()); }

  void write(std::string_view bytes) const {
    if (!put(draft_, "wbx", bytes)) cannot("write", name_, last_system_error());
  }
  void publish() const {
    std::error_code error;
    fs::rename(draft_, target_, error);
    if (error) cannot("write", name_, error.message());
  }

 private:
  fs::path name_;
  fs::path target_;
  fs::path draft_;
};

}  // namespace

std::string read_file(const fs::path& path) {
  const std::unique_ptr<gzFile_s, decltype(&zng_gzclose)> file(zng_gzopen(path.c_str(), "rb"),
                                                               &zng_gzclose);
  if (!file) cannot("read", path, last_system_error());
  zng_gzbuffer(file.get(), kZlibBuffer);

  const bool compressed = zng_gzdirect(file.get()) == 0;
  const bool limited = compressed || is_device_or_pipe(path);
  std::string bytes;
  bytes.reserve(capacity_for(path, compressed));
  for (std::int32_t count = kChunk; count == kChunk;) {
    const std::size_t size = bytes.size();
    if (limited && size > limits::kFileBytes) {
      cannot("read", path,
             fmt::format("{} goes past the limit of {} MiB", compressed ? "decompressed, it" : "it",
                         limits::kFileBytes >> 20));
    }
    // A copy near the limit would take twice that.
    if (limited && size > limits::kFileBytes / 4)
      bytes.reserve(limits::kFileBytes + (2 * std::size_t{kChunk}));
    bytes.resize(size + kChunk);
    count = zng_gzread(file.get(), &bytes[size], kChunk);
    bytes.resize(size + std::max(count, 0));
  }

  std::int32_t status = Z_OK;
  zng_gzerror(file.get(), &status);
  if (status == Z_ERRNO) cannot("read", path, last_system_error());
  if (status == Z_BUF_ERROR) cannot("read", path, "its gzip data is cut short");
  if (status != Z_OK) cannot("read", path, "its gzip data is corrupt");
  return bytes;
}

bool write_whole(int descriptor, std::string_view bytes) {
  struct stat before{};
  const bool regular = fstat(descriptor, &before) == 0 && S_ISREG(before.st_mode);
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = write(descriptor, bytes.data() + done, bytes.size() - done);
    if (count >= 0) {
      done += count;
    } else if (errno != EINTR) {
      const int cause = errno;
      if (regular && done > 0 && ftruncate(descriptor, before.st_size) == 0)
        lseek(descriptor, 0, SEEK_END);
      errno = cause;
      return false;
    }
  }
  return true;
}

void remove_file(const fs::path& path) {
  std::error_code error;
  if (fs::is_regular_file(path, error) && !is_stdout(path))
    fs::remove(fs::canonical(path, error), error);
}

void write_file(const fs::path& path, std::string_view bytes) {
  if (is_device_or_pipe(path)) {
    if (!put(path, "wb", bytes)) cannot("write", path, last_system_error());
    return;
  }
  if (is_stdout(path)) {
    if (!write_whole(STDOUT_FILENO, bytes)) cannot("write", path, last_system_error());
    return;
  }
  const Draft draft(path);
  draft.write(bytes);
  draft.publish();
}

void append_file(const fs::path& path, std::string_view bytes) {
  if (!put(path, "ab", bytes)) cannot("write", path, last_system_error());
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error)
    throw Error(fmt::format("{}: cannot create the folder: {}", path.string(), error.message()));
}

void check_writable(const fs::path& path) {
  if (!is_device_or_pipe(path)) Draft(path).write("");
}

}  // namespace cinch
