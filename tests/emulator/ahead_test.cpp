// What blocks ask for ahead of time changes no result, so only the emulator can see it.
#include <gtest/gtest.h>

#include "cuda/cuda.hpp"
#include "emulator/blocks.hpp"
#include "emulator/emulated_gpu.hpp"
#include "support/harness.hpp"

namespace pixfuse::test {
namespace {

constexpr Format kFormat{700, 300};
constexpr int kFrames = 3;

struct Request {
  std::int64_t frame;
  std::int64_t row;
  std::int64_t begin;
  std::int64_t end;
};

/// In the order in which they are made.
std::vector<Request> requests_of(const std::string& pipeline, int bytes_ahead) {
  const Graph graph = lowered(pipeline, kFormat);
  const Canvas input(kFormat, kFrames);
  const Canvas output(graph.output(), kFrames);
  std::vector<Request> requests;
  on_prefetch = [&](std::span<const std::byte> bytes) {
    const std::int64_t at = bytes.data() - input.view().data();
    requests.push_back({at / kFormat.frame_bytes(), at / kFormat.width % kFormat.height,
                        at % kFormat.width, at % kFormat.width + std::ssize(bytes)});
  };
  const Backend backend = emulated_backend(false);
  cuda::prepare(graph, backend.gpu(), {.width = 128, .height = 32, .bytes_ahead = bytes_ahead})
      ->run({input.view(), std::array{output.view()}});
  on_prefetch = nullptr;
  return requests;
}

/// The last frame has those rows asked for in that order, and the whole chunks of those columns.
void expect_requests(const std::string& pipeline, int first_row, int last_row, int begin, int end) {
  SCOPED_TRACE(pipeline);
  const int step = first_row < last_row ? 1 : -1;
  for (const int bytes_ahead : {60'000, 200'000}) {
    std::int64_t row = first_row;
    for (const Request& request : requests_of(pipeline, bytes_ahead)) {
      ASSERT_TRUE(request.frame >= 0 && request.frame < kFrames);
      ASSERT_TRUE(request.begin >= begin && request.begin < begin + 16) << request.begin;
      ASSERT_TRUE(request.end <= end && request.end > end - 16) << request.end;
      if (request.frame < kFrames - 1) continue;
      ASSERT_EQ(request.row, row);
      row += step;
    }
    EXPECT_EQ(row, last_row + step);
  }
}

TEST(FetchAhead, AsksOnceForEachRowThatIsRead) {
  expect_requests("erode 3", 0, 299, 0, 700);
  expect_requests("crop 500x250 at=30,20 | erode 3", 20, 269, 30, 530);
  expect_requests("translate 100,-40 | erode 3", 40, 299, 0, 600);
  expect_requests("resize 175x150 filter=area", 0, 299, 0, 700);
}

TEST(FetchAhead, FollowsFlips) {
  expect_requests("flip vertical | erode 3", 299, 0, 0, 700);
  expect_requests("flip horizontal | erode 3", 0, 299, 0, 700);
  expect_requests("erode 3 | flip vertical", 299, 0, 0, 700);
}

TEST(FetchAhead, LeavesOutWhatWouldNotBeReadSoon) {
  EXPECT_TRUE(requests_of("erode 3", 10'000).empty());
  EXPECT_TRUE(requests_of("resize 70x30 antialias=false", 200'000).empty());
  // Its rows stream.
  EXPECT_TRUE(requests_of("resize 350x150 filter=area", 200'000).empty());
}

}  // namespace
}  // namespace pixfuse::test
