#include "io/file.hpp"

#include <gmock/gmock.h>
#include <unistd.h>
#include <zlib-ng.h>

#include <cstdint>
#include <string>

#include "cinch/error.hpp"
#include "io/result.hpp"

namespace cinch {
namespace {

namespace fs = std::filesystem;

auto fails_with(const std::string& cause) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(cause));
}

std::string gzip(const std::string& text) {
  constexpr int kGzipWindow = MAX_WBITS + 16;
  zng_stream stream{};
  zng_deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY);
  std::string bytes(zng_deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<const std::uint8_t*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<std::uint8_t*>(bytes.data());
  stream.avail_out = bytes.size();
  zng_deflate(&stream, Z_FINISH);
  bytes.resize(stream.total_out);
  zng_deflateEnd(&stream);
  return bytes;
}

class File : public testing::Test {
 protected:
  File() { fs::create_directories(folder); }
  ~File() override { fs::remove_all(folder); }

  [[nodiscard]] std::string read_back(const std::string& bytes) const {
    write_file(path, bytes);
    return read_file(path);
  }

  const fs::path folder = fs::temp_directory_path() / ("cinch-" + std::to_string(getpid()));
  const fs::path path = folder / "file";
};

TEST_F(File, ReadsPlainAndCompressedBytesOfAnyLength) {
  for (const std::size_t size : {0, 1, (1 << 18) - 1, 1 << 18, (1 << 20) + 1}) {
    std::string text(size, '\0');
    for (std::size_t i = 0; i < size; ++i) text[i] = static_cast<char>(i * i % 251);
    EXPECT_TRUE(read_back(text) == text) << size;
    EXPECT_TRUE(read_back(gzip(text)) == text) << size;
  }
  EXPECT_EQ(read_back(gzip("one ") + gzip("two")), "one two");
}

TEST_F(File, RejectsDamagedGzip) {
  std::string bytes = gzip("some text that is long enough to be cut in many places");
  for (std::size_t size = 4; size < bytes.size(); ++size) {
    EXPECT_THAT([&] { return read_back(bytes.substr(0, size)); }, fails_with("cut short")) << size;
  }
  bytes[bytes.size() - 6] ^= 1;
  EXPECT_THAT([&] { return read_back(bytes); }, fails_with("corrupt"));
}

TEST_F(File, NamesWhatItCannotUse) {
  EXPECT_THAT([&] { read_file(path); }, fails_with(path.string() + ": cannot read"));
  EXPECT_THAT([&] { read_file(folder); }, fails_with("directory"));
  EXPECT_THAT([&] { write_file(path / "below", ""); }, fails_with("below: cannot write"));
  EXPECT_THAT([&] { check_writable(folder); }, fails_with("folder"));
}

TEST_F(File, WritingLeavesNoDraftAndKeepsLinks) {
  check_writable(path);
  EXPECT_TRUE(fs::is_empty(folder));
  write_file(path, "old");
  fs::create_symlink(path, folder / "link");
  write_file(folder / "link", "new");
  EXPECT_EQ(read_file(path), "new");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 2);
}

TEST_F(File, ResultsFollowTheCompetitionFormat) {
  write_result(path, {{.verdict = Verdict::timed_out}});
  EXPECT_EQ(read_file(path), "timeout\n");
  write_result(path, {{.verdict = Verdict::sat, .witness = Point{{0.5, 0.1F}, {-1e-30}}}});
  EXPECT_EQ(read_file(path), "sat\n((X_0 0.5)\n(X_1 0.10000000149011612)\n(Y_0 -1e-30))\n");
}

}  // namespace
}  // namespace cinch
