// What the executor touches, and how much it takes.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <string>
#include <vector>

#include "core/fail.hpp"
#include "core/numbers.hpp"
#include "cpu/child_process.hpp"
#include "cpu/cpu.hpp"
#include "reference/reference.hpp"
#include "steps/parser.hpp"
#include "support/harness.hpp"

namespace pixfuse::test {
namespace {

/// A frame with a forbidden page between every two rows. Each row touches the one before it, or the
/// one after, so that straying by a single byte is a crash.
class WalledFrame {
 public:
  WalledFrame(const Format& format, bool against_next)
      : format_(format),
        page_(sysconf(_SC_PAGESIZE)),
        pitch_(round_up(format.row_bytes(), page_) + page_),
        first_(against_next ? pitch_ - format.row_bytes() : page_),
        pages_(mmap(nullptr, size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    expect(pages_ != MAP_FAILED, "pages to map");
    for (std::int64_t y = 0; y < format.rows(); ++y) {
      mprotect(bytes() + y * pitch_ + page_, pitch_ - page_, PROT_READ | PROT_WRITE);
    }
  }
  WalledFrame(const WalledFrame&) = delete;
  WalledFrame& operator=(const WalledFrame&) = delete;
  ~WalledFrame() { munmap(pages_, size()); }

  [[nodiscard]] View view() const { return {bytes() + first_, format_, {.pitch = pitch_}}; }

 private:
  [[nodiscard]] std::byte* bytes() const { return static_cast<std::byte*>(pages_); }
  [[nodiscard]] std::int64_t size() const { return format_.rows() * pitch_ + page_; }

  Format format_;
  std::int64_t page_;
  std::int64_t pitch_;
  std::int64_t first_;
  void* pages_;
};

/// Empty if the walled run gives the reference's image, or the values that it gives without walls.
std::string run_between_walls(const Backend& backend, const Graph& graph, bool against_next) {
  const Canvas pixels(graph.input());
  pixels.fill_randomly(1);
  const WalledFrame input(graph.input(), against_next);
  copy(pixels.view(), input.view());
  const auto oracle = reference::prepare(graph);
  const auto executor = backend.prepare(graph);

  if (!graph.value_names().empty()) {
    std::vector<double> walled(graph.value_names().size(), -1);
    const Format row = graph.storage_of(graph.results().front());
    executor->run({input.view(), std::array{View(walled.data(), row)}, 1});
    std::vector<double> plain(walled.size(), -2);
    executor->run({pixels.view(), std::array{View(plain.data(), row)}, 1});
    return walled == plain ? "" : "the values differ";
  }
  const WalledFrame output(graph.output(), against_next);
  executor->run({input.view(), std::array{output.view()}, backend.threads});
  const Canvas expected(graph.output());
  const Canvas actual(graph.output());
  backend.run(*oracle, pixels, &expected);
  copy(output.view(), actual.view());
  return actual.difference_from(expected);
}

using Walls = OnEachBackend;

TEST_P(Walls, NoByteOutsideAViewIsTouched) {
  for (const char* pipeline : {"",
                               "gray",
                               "threshold 99",
                               "box 3",
                               "box 19 border=wrap",
                               "gaussian 1",
                               "erode 3x2",
                               "convolve 1,-2,3/4,5,-6",
                               "translate 1,0",
                               "translate -70,1 border=mirror",
                               "resize scale=2 filter=nearest",
                               "resize scale=0.6 filter=floor",
                               "focus gradient",
                               "invert",
                               "convert f32",
                               "channels 0,0,0",
                               "rgb | planar",
                               "sharpen",
                               "sobel",
                               "median 3",
                               "median 11x9",
                               "dilate 5 shape=disk",
                               "erode 1x12",
                               "sauvola 3",
                               "flip horizontal",
                               "crop 1x2",
                               "resize scale=0.6",
                               "resize scale=0.5 filter=area",
                               "rotate 3 filter=nearest",
                               "resize scale=1.5 filter=cubic",
                               "resize 1x7",
                               "rotate 90",
                               "rotate 3",
                               "stats",
                               "count",
                               "histogram",
                               "levels 0,200 gamma=2",
                               "focus laplacian"}) {
    for (const int width : {1, 5, 15, 16, 17, 63, 64, 65, 127, 128, 129, 257, 258}) {
      for (int channels = 1; channels <= 4; ++channels) {
        for (const Type type : {Type::u8, channels % 2 == width % 2 ? Type::u16 : Type::f32}) {
          const Graph graph = steps::parse(pipeline).lower({width, 4, channels, type});
          for (const bool against_next : {false, true}) {
            ASSERT_EQ(run_between_walls(GetParam(), graph, against_next), "")
                << pipeline << ", on " << to_string(graph.input());
          }
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Walls, ::testing::ValuesIn(cpu_backends()),
                         ::testing::PrintToStringParamName());

std::int64_t peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return std::int64_t{usage.ru_maxrss} * 1024;
}

/// For a child process, whose peak starts afresh.
double frames_of_memory_taken(const std::string& pipeline) {
  const Format format{8000, 5000};  // too large for the allocator to have it lying free
  const Canvas input(format);
  const Canvas output(format);
  const std::int64_t before = peak_resident_bytes();
  cpu::prepare(steps::parse(pipeline).lower(format))
      ->run({input.view(), std::array{output.view()}, 1});
  return static_cast<double>(peak_resident_bytes() - before) /
         static_cast<double>(format.frame_bytes());
}

TEST(Memory, AFusedRunHoldsNoImageBetweenItsSteps) {
  EXPECT_TRUE(holds_in_a_child([] {
    return frames_of_memory_taken(
               "divide (close 31) scale=255 | sharpen | resize scale=2 | crop 8000x5000 | "
               "translate 9,9 | gaussian 1 | threshold 128 | open 3 | box 31") < 0.25;
  }));
  // A plan of two passes does hold one, and the measure must be able to see that.
  EXPECT_TRUE(
      holds_in_a_child([] { return frames_of_memory_taken("box 3 | flip vertical") > 0.75; }));
}

}  // namespace
}  // namespace pixfuse::test
