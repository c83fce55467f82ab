// Lists and boxes on a real GPU.
#include <array>

#include "unit/gpu_api.hpp"

namespace pixfuse::test {
namespace {

TEST_F(GpuApi, BoxesOnTheGpuAreReadWhenTheGraphRuns) {
  const Pipeline crop = Pipeline::parse("resize 9x8 | invert");
  const Image frames = uploaded(host.view());
  Image table({5, 2, 1, Type::f32}, 1, kGpu);
  Boxes boxes{table.view().data(), 2, NumberType::f32, BoxFormat::xyxy, true, kGpu,
              table.view().pitch()};
  const Batch regions(frames, boxes);
  const Prepared ready = crop.prepare_batch(regions);
  Image output(ready.output_format(), 2, kGpu);
  const CallersStream stream;
  const Handle graph = stream.capture([&] { ready.run_batch(regions, output, {stream.get()}); });

  constexpr std::array<float, 10> kRows{2, 10, 20, 110, 50, /* no frame: */ 3, 0, 0, 9, 9};
  copy(ConstView(kRows.data(), table.format()), table);
  stream.replay(graph);
  const ConstView part = pixfuse::regions(host.view().frame(2), {{{10, 20, 100, 30}}}).front();
  std::vector<int> wanted = samples_of(crop.run(part, {.device = Device::reference()}).view());
  wanted.resize(2 * wanted.size());
  EXPECT_EQ(downloaded(output), wanted);

  // These steps need the host to know each box's size.
  const Pipeline gray_first = Pipeline::parse("gray | resize 9x8");
  EXPECT_TRUE(refuses(Category::argument, "region 1 is of frame 3",
                      [&] { return gray_first.run_batch(regions); }));
  boxes.count = 1;
  EXPECT_EQ(downloaded(gray_first.run_batch(Batch(frames, boxes)).front()),
            samples_of(gray_first.run(part, {.device = Device::reference()}).view()));
}

TEST_F(GpuApi, AKeptBatchServesAnyPipelineAndOperand) {
  const Image whole = uploaded(host.view().frame(0));
  std::vector<Region> parts;
  for (int i = 0; i < 40; ++i) parts.push_back({i, i / 2, 5 + 3 * i, 50 - i});
  const Batch kept(regions(whole, parts));
  const Batch on_host(regions(host.view().frame(0), parts));
  const Canvas dark({9, 8, 3}, 40);
  dark.fill_randomly(3);
  const Options options{.variables = {{"dark", dark.view()}}};
  Options by_reference = options;
  by_reference.device = Device::reference();
  const Pipeline less_dark = Pipeline::parse("resize 9x8 | subtract $dark");
  EXPECT_EQ(downloaded(less_dark.run_batch(kept, options).front()),
            samples_of(less_dark.run_batch(on_host, by_reference).front().view()));
  const Pipeline mean = Pipeline::parse("resize 9x8 | subtract $dark | stats");
  EXPECT_EQ(mean.measure_batch(kept.views(), options).values,
            mean.measure_batch(on_host.views(), by_reference).values);
  const View over_input(const_cast<std::byte*>(whole.view().data()), {9, 8, 3},
                        {.frames = 40, .device = kGpu});
  EXPECT_TRUE(refuses(Category::argument, "overlap",
                      [&] { less_dark.run_batch(kept, over_input, options); }));
}

TEST_F(GpuApi, AListOfFewLargeSizesGivesWhatEachFrameDoes) {
  const Canvas photo({2100, 2100});
  photo.fill_randomly(5);
  const Image whole = uploaded(photo.view());
  const std::vector<Region> parts = {
      {0, 0, 2000, 1000}, {1, 2, 1000, 2000}, {3, 900, 2000, 1000}, {700, 5, 1000, 2000}};
  const Pipeline small = Pipeline::parse("crop 140x90 | resize 9x8");
  const std::vector<int> wanted =
      samples_of(small.run_batch(regions(photo.view(), parts), {.device = Device::reference()})
                     .front()
                     .view());
  EXPECT_EQ(downloaded(small.run_batch(regions(whole, parts)).front()), wanted);
  Image output({9, 8}, 4, kGpu);
  small.run_batch(Batch(regions(whole, parts)), output);
  EXPECT_EQ(downloaded(output), wanted);
}

TEST_F(GpuApi, ResultsOfTheirOwnSizesShareOnePlan) {
  const Image whole = uploaded(host.view().frame(0));
  std::vector<Region> parts;
  parts.reserve(20);
  for (int i = 0; i < 20; ++i) parts.push_back({i, i / 2, 5 + 9 * i, 60 - 2 * i});
  const Pipeline shrink = Pipeline::parse("resize long=90 | pad multiple=4 | invert | planar");
  const std::vector<Image> wanted =
      shrink.run_batch(regions(host.view().frame(0), parts), {.device = Device::reference()});
  const std::vector<ConstView> inputs = regions(whole, parts);
  const std::vector<Image> results = shrink.run_batch(inputs);
  ASSERT_EQ(results.size(), wanted.size());
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    EXPECT_EQ(results[i].format(), wanted[i].format());
    EXPECT_EQ(downloaded(results[i]), samples_of(wanted[i].view())) << i;
  }
}

TEST_F(GpuApi, AStepThatLeavesTheFirstSizeAloneStillActsOnOthers) {
  const Image whole = uploaded(host.view().frame(0));
  const std::vector<Region> parts{{0, 0, 32, 24}, {3, 1, 20, 32}, {2, 2, 30, 27}};
  for (const char* rest :
       {"resize width=16 | resize long=16", "invert | pad multiple=4", "letterbox 16x12",
        "invert | crop 16x12", "resize multiple=4", "rotate 0 | affine 1,0,0;0,1,0 size=16x12"}) {
    const Pipeline pipeline = Pipeline::parse(std::string("resize long=16 | ") + rest);
    const std::vector<Image> wanted =
        pipeline.run_batch(regions(host.view().frame(0), parts), {.device = Device::reference()});
    const std::vector<Image> results = pipeline.run_batch(regions(whole, parts));
    for (std::size_t i = 0; i < wanted.size(); ++i)
      EXPECT_EQ(downloaded(results[i]), samples_of(wanted[i].view())) << rest << ' ' << i;
  }
}

// Each source ends with its allocation, so compute-sanitizer sees any load that goes further.
TEST_F(GpuApi, AResizeReadsToTheLastByteOfItsSource) {
  const Options by_reference{.device = Device::reference()};
  for (const char* making : {"crop 61x47", "crop 3x40 | gray", "crop 75x33 | planar",
                             "crop 53x41 | gray | convert u16"}) {
    const Image source = Pipeline::parse(making).run(host.view().frame(0), by_reference);
    const Image there = uploaded(source.view());
    for (const char* text : {"resize scale=1.7", "resize scale=0.4", "resize scale=0.13"}) {
      const Pipeline pipeline = Pipeline::parse(text);
      EXPECT_EQ(downloaded(pipeline.run(there.view())),
                samples_of(pipeline.run(source.view(), by_reference).view()))
          << making << " | " << text;
    }
  }
}

TEST_F(GpuApi, AResizeDoesNotDependOnThoseBeforeIt) {
  const Image flat = Pipeline::parse("crop 64 | gray | convert u16")
                         .run(host.view().frame(0), {.device = Device::reference()});
  for (const char* text : {"resize 128x128 filter=cubic", "resize 100x100"}) {
    const Pipeline pipeline = Pipeline::parse(text);
    EXPECT_EQ(downloaded(pipeline.run(uploaded(flat.view()).view())),
              samples_of(pipeline.run(flat.view(), {.device = Device::reference()}).view()));
  }
}

}  // namespace
}  // namespace pixfuse::test
