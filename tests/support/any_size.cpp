#include "support/any_size.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <limits>

#include "cuda/cuda.hpp"
#include "steps/any_size.hpp"
#include "steps/parser.hpp"

namespace pixfuse::test {
namespace {

/// A canvas, with a copy on the GPU whose guard bytes are fenced off.
struct Uploaded {
  Uploaded(cuda::Gpu& gpu, const Format& format, std::int64_t frames, const Layout& layout)
      : canvas(format, frames, layout), memory(gpu.allocate(canvas.size())) {}

  void upload(cuda::Gpu& gpu) const {
    gpu.upload(memory.get(), canvas.buffer(), canvas.size(), nullptr);
  }
  [[nodiscard]] View there() const { return canvas.view_in(memory.get(), Device::cuda()); }

  Canvas canvas;
  Memory memory;
};

template <class T>
Memory uploaded(cuda::Gpu& gpu, const std::vector<T>& items) {
  if (items.empty()) return nullptr;
  const auto bytes = static_cast<std::int64_t>(items.size() * sizeof(T));
  Memory memory = gpu.allocate(bytes);
  gpu.upload(memory.get(), items.data(), bytes, nullptr);
  return memory;
}

/// The pixels of a box, in memory of their own. It is worked out apart from the library's code.
std::optional<Canvas> cut_out(const std::deque<Uploaded>& frames, const std::array<float, 5>& box) {
  const auto [index, x, y, width, height] = box;
  if (!(index >= 0 && index < static_cast<float>(frames.size())) || index != std::floor(index))
    return std::nullopt;
  const View whole = frames[static_cast<std::size_t>(index)].canvas.view();
  Format format = whole.format();
  const auto edge = [](double place, std::int64_t size) {
    return std::clamp<double>(std::floor(place + 0.5), 0, static_cast<double>(size));
  };
  const double left = edge(x, format.width);
  const double top = edge(y, format.height);
  const double columns = edge(double{x} + width, format.width) - left;
  const double rows = edge(double{y} + height, format.height) - top;
  if (!(columns > 0 && rows > 0)) return std::nullopt;
  format.width = std::llround(columns);
  format.height = std::llround(rows);
  std::optional<Canvas> part(std::in_place, format);
  for (std::int64_t row = 0; row < format.rows(); ++row) {
    const std::int64_t from =
        row / format.height * whole.format().height + std::llround(top) + row % format.height;
    std::memcpy(part->view().row(row),
                whole.row(from) + std::llround(left) * (format.row_bytes() / format.width),
                format.row_bytes());
  }
  return part;
}

void run_alone(const std::string& pipeline, const ConstView& input, const View& output) {
  const Backend oracle = reference_backend();
  oracle.prepare(lowered(pipeline, input.format()))->run({input, {&output, 1}});
}

std::vector<std::pair<int, int>> random_sizes(Random& random, int count, int shortest) {
  std::vector<std::pair<int, int>> sizes(count);
  for (auto& [width, height] : sizes) {
    width = draw(random, shortest, pick<int>(random, {40, 150, 400}));
    height = draw(random, shortest, pick<int>(random, {40, 150, 400}));
  }
  return sizes;
}

std::vector<std::array<float, 5>> hostile_boxes() {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  return {{0, 3, 4, 50, 20},        {1, 0.5, 1.49, 9.2, 30.01},
          {1, -20, -20, 1e30, 1e9}, {0, 5, 5, kInfinity, 1},
          {0, kNan, 0, 9, 9},       {0, 0, 0, 9, kNan},
          {0, 20, 20, -9, 9},       {0, -kInfinity, 0, kInfinity, 9},
          {0, 1e20, 0, 9, 9},       {0, 5, 5, 0.3, 9},
          {2, 0, 0, 9, 9},          {-1, 0, 0, 9, 9},
          {0.5, 0, 0, 9, 9},        {kNan, 0, 0, 9, 9}};
}

}  // namespace

::testing::AssertionResult conforms(const Backend& backend, const AnySizeCase& test) {
  cuda::Gpu& gpu = backend.gpu();
  Random random(test.seed);
  const auto graph =
      steps::lower_for_any_size(steps::parse(test.pipeline).bound({}), test.kind.sized(99, 98));
  if (!graph) return ::testing::AssertionFailure() << test.pipeline << " has no plan for any size";

  std::deque<Uploaded> frames;
  std::vector<cuda::device::SourceFrame> records;
  for (const auto& [width, height] : test.sizes) {
    const Format format = test.kind.sized(width, height);
    const Uploaded& frame = frames.emplace_back(gpu, format, 1, Layout::random(random, format));
    frame.canvas.fill_randomly(random(), Oddities::some);
    frame.upload(gpu);
    const View view = frame.there();
    records.push_back({reinterpret_cast<scalar::u8*>(view.data()), view.pitch(),
                       view.pitch() * height, width, height});
  }
  const Memory records_there = uploaded(gpu, records);
  const Memory boxes_there = uploaded(gpu, test.boxes);
  cuda::device::SourcesData sources{};
  sources.records = reinterpret_cast<cuda::device::SourceFrame*>(records_there.get());
  sources.record_count = static_cast<int>(records.size());
  sources.boxes = {reinterpret_cast<scalar::u8*>(boxes_there.get()), 20, 4, {}, 1, 0};

  const std::int64_t count = test.boxes.empty() ? std::ssize(frames) : std::ssize(test.boxes);
  const Layout layout = Layout::random(random, graph->output());
  const Uploaded output(gpu, graph->output(), count, layout);
  output.upload(gpu);
  {
    std::deque<Fence> fences;
    for (const Uploaded& each : frames)
      fences.emplace_back(each.memory.get(), each.canvas.size(), each.there());
    const View results = output.there();
    cuda::prepare(*graph, gpu, {.in_batches = true})
        ->run({.input = results, .outputs = {&results, 1}, .sources = &sources});
  }
  gpu.download(output.canvas.buffer(), output.memory.get(), output.canvas.size(), nullptr);

  const Canvas expected(graph->output(), count, layout);
  for (std::int64_t i = 0; i < count; ++i) {
    const View result = expected.view().frame(i);
    if (test.boxes.empty()) {
      run_alone(test.pipeline, frames[i].canvas.view(), result);
    } else if (const std::optional<Canvas> part = cut_out(frames, test.boxes[i])) {
      run_alone(test.pipeline, part->view(), result);
    } else {
      for (std::int64_t y = 0; y < result.format().rows(); ++y)
        std::memset(result.row(y), 0, result.format().row_bytes());
    }
  }
  expected.unify_nans();
  output.canvas.unify_nans();
  const std::string difference = output.canvas.difference_from(expected);
  if (difference.empty()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << test.pipeline << " on " << to_string(test.kind.sized(1, 1)) << " in sizes "
         << ::testing::PrintToString(test.sizes) << ": " << difference;
}

std::vector<AnySizeCase> any_size_cases() {
  const std::vector<std::pair<int, int>> usual{{1, 1},    {70, 45},  {45, 45}, {301, 170},
                                               {33, 400}, {900, 31}, {19, 23}};
  const std::vector<std::pair<int, int>> large{{60, 50}, {130, 401}};
  const std::vector<std::pair<int, int>> vast{{2900, 5}, {7, 2100}, {630, 470}};
  constexpr Kind kRgba{4, Type::u8, ChannelOrder::rgb, true};
  return {
      {"rgb | resize short=50 | crop 45 | normalize imagenet | planar",
       {3, Type::u8, ChannelOrder::bgr},
       usual},
      {"letterbox 70x45 | box 3 | threshold otsu", {3}, usual},
      {"flip horizontal | resize 70x45 filter=lanczos | flip vertical", {2, Type::f32}, usual},
      {"resize 40 fit=pad fill=9 filter=cubic | pad 3,1 fill=9", kRgba, usual},
      {"resize 30x50 fit=cover filter=area",
       {.channels = 3, .type = Type::u16, .planar = true},
       usual},
      {"rgb | resize 70x20 like=pillow13 filter=cubic", {1}, usual},
      {"flip vertical | crop 40 at=9,5 | resize 21x70 filter=nearest | rotate 9",
       {1, Type::f32},
       large},
      {"resize 9x7 like=pillow13", {3}, vast},
      {"resize 7x6 filter=lanczos", {2, Type::f32, ChannelOrder::rgb, true}, vast},
      {"resize 24x16 antialias=false | invert", {3}, large, hostile_boxes()},
      {"resize 3x1 | add 1", {.channels = 3, .planar = true}, large, hostile_boxes()},
  };
}

AnySizeCase random_any_size_case(std::uint64_t seed) {
  Random random(seed);
  const auto any = [&](const std::vector<std::string>& texts) { return pick(random, texts); };
  const auto side = [&] { return draw(random, 1, pick<int>(random, {12, 60, 140})); };
  const auto size = [&] {
    const int width = side();
    return concat(width, 'x', side());
  };
  Kind kind{draw(random, 1, 4), pick<Type>(random, {Type::u8, Type::u8, Type::u16, Type::f32})};
  kind.alpha = kind.channels > 1 && draw(random, 0, 3) == 0;
  kind.planar = kind.channels > 1 && draw(random, 0, 3) == 0;

  std::vector<std::string> filters{"",
                                   " filter=cubic",
                                   " filter=lanczos",
                                   " filter=area",
                                   " filter=nearest",
                                   " filter=floor",
                                   " antialias=false",
                                   " antialias=false filter=cubic",
                                   " filter=nearest like=pillow",
                                   " filter=nearest like=opencv"};
  if (!kind.alpha) filters.insert(filters.end(), {" like=pillow13", " like=pillow filter=cubic"});
  if (!kind.alpha && kind.type == Type::u8) filters.emplace_back(" like=opencv");
  const std::string filter = any(filters);
  const std::string to = size();
  const int length = side();
  std::string pipeline = any({"", "", "flip horizontal | ", "flip vertical | ", "channels 0 | "});
  pipeline +=
      any({concat("resize ", to, filter), concat("resize ", to, " fit=pad fill=1", filter),
           concat("resize ", to, " fit=cover", filter),
           concat("resize short=", length, filter, " | crop ", to),
           concat("resize short=", length, " max=99", filter, " | crop ", to, " round=down"),
           concat("resize scale=0.6", filter, " | flip horizontal | crop ", to),
           concat("resize multiple=7 max_area=900", filter, " | crop ", to),
           concat("resize long=", length, filter, " | pad to=140 anchor=bottom"),
           concat("letterbox ", to), concat("crop ", to)});
  pipeline += any({"", "", " | flip horizontal", " | pad 2", " | gaussian 1",
                   " | convert f32 | planar", " | dilate 3 border=wrap", " | resize 9x9"});
  AnySizeCase test{pipeline, kind, random_sizes(random, 5, 1), {}, seed};
  if (draw(random, 0, 2) > 0 || pipeline.find("pad to") != pipeline.npos) return test;
  const auto number = [&](int most) { return static_cast<float>(draw(random, -40, 4 * most)) / 4; };
  for (int i = 0; i < 8; ++i) {
    test.boxes.push_back(
        {static_cast<float>(draw(random, 0, 4)), number(30), number(30), number(200), number(200)});
  }
  return test;
}

}  // namespace pixfuse::test
