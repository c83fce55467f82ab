// The public API on a real GPU.
#include <array>
#include <cstdlib>
#include <thread>

#include "cpu/child_process.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "unit/gpu_api.hpp"

namespace pixfuse::test {
namespace {

TEST_F(GpuApi, DeviceImagesStayOnTheDevice) {
  const Image input = uploaded(host.view());
  for (const Pipeline& pipeline : {blur, two_passes}) {
    const Image result = pipeline.run(input);
    EXPECT_EQ(result.device(), kGpu);
    EXPECT_EQ(downloaded(result), expected(pipeline));
  }
  EXPECT_EQ(focus.measure(input).values, expected_scores());
}

TEST_F(GpuApi, HostImagesGoThereAndBack) {
  for (const bool bottom_up : {false, true}) {
    const Canvas actual(blur.output_format(kFormat), kFrames, {3, 7, 2, bottom_up});
    const Canvas wanted(blur.output_format(kFormat), kFrames, {3, 7, 2, bottom_up});
    blur.run(host.view(), actual.view(), {.device = kGpu});
    blur.run(host.view(), wanted.view(), {.device = Device::reference()});
    EXPECT_EQ(actual.difference_from(wanted), "");
  }
  EXPECT_EQ(focus.measure(host.view(), {.device = kGpu}).values, expected_scores());
}

TEST_F(GpuApi, AHostBatchTooLargeToStageAtOnceGoesInParts) {
  // Each frame starts one row further down the same pixels, and takes 64 MiB on the GPU.
  constexpr Format kLarge{8192, 8192};
  const Canvas pixels({kLarge.width, kLarge.height + 4});
  for (int y = 0; y < 4; ++y) pixels.view().row(y)[9] = std::byte{0};
  const ConstView frames(pixels.view().data(), kLarge, {.frames = 5, .frame_pitch = kLarge.width});
  EXPECT_EQ(focus.measure(frames, {.device = kGpu}).values,
            focus.measure(frames, {.device = Device::cpu()}).values);
}

TEST_F(GpuApi, CopyServesEveryLayoutInEveryDirection) {
  for (const Layout& layout : {Layout{}, Layout{1, 5, 3}, Layout{2, 1, 0, true}}) {
    const Canvas source(kFormat, kFrames, layout);
    source.fill_randomly(22);
    Image buffer({source.size(), 1}, 1, kGpu);
    const View there = source.view_in(buffer.view().data(), kGpu);
    Image packed(kFormat, kFrames, kGpu);
    const Canvas back(kFormat, kFrames, layout);
    copy(source.view(), there);
    copy(there, packed);
    copy(packed, back.view());
    EXPECT_EQ(back.difference_from(source), "") << to_string(layout);
  }
}

TEST_F(GpuApi, WorkFollowsTheCallersStream) {
  const CallersStream stream;
  const Image input = uploaded(host.view());
  const Options options{.stream = stream.get()};
  const Image result = two_passes.run(input, options);
  EXPECT_EQ(downloaded(result, stream.get()), expected(two_passes));
  EXPECT_EQ(focus.measure(input, options).values, expected_scores());
}

TEST_F(GpuApi, ManyThreadsRunOnePipelineOnTheirOwnStreams) {
  const Pipeline pipeline = Pipeline::parse("gray | threshold otsu");
  const auto work = [&](int seed) {
    const CallersStream stream;
    const Canvas mine(kFormat, kFrames);
    mine.fill_randomly(seed);
    const Image there = uploaded(mine.view());
    const Image wanted = pipeline.run(mine.view(), {.device = Device::reference()});
    for (int round = 0; round < 3; ++round) {
      EXPECT_EQ(downloaded(pipeline.run(there, {.stream = stream.get()}), stream.get()),
                samples_of(wanted));
    }
  };
  std::array<std::jthread, 8> threads;
  for (int i = 0; i < std::ssize(threads); ++i) threads[i] = std::jthread(work, i);
}

TEST_F(GpuApi, APreparedRunOnlyEnqueuesAndSoFitsInAGraph) {
  const CallersStream stream;
  const Image input = uploaded(host.view());
  for (const Pipeline& pipeline : {blur, two_passes}) {
    const Prepared ready = pipeline.prepare(kFormat, {.device = kGpu});
    const Canvas marker(ready.output_format(), kFrames);
    Image output = uploaded(marker.view());
    const Handle graph = stream.capture([&] { ready.run(input, output, {stream.get()}); });
    EXPECT_EQ(downloaded(output), samples_of(marker.view()));
    stream.replay(graph);
    EXPECT_EQ(downloaded(output), expected(pipeline));
  }
}

TEST_F(GpuApi, OperandsAndMeasurementsFitInAGraphToo) {
  const CallersStream stream;
  const Pipeline pipeline = Pipeline::parse("absdiff $other | threshold otsu | count");
  Image wanted(kFormat, kFrames);
  const Measurements wanted_values = pipeline.measure(
      host.view(), wanted,
      {.device = Device::reference(), .variables = {{"other", host.view().frame(1)}}});

  const Prepared ready = pipeline.prepare(
      kFormat, {.device = kGpu, .variables = {{"other", kFormat}}, .store_measured = true});
  const Image input = uploaded(host.view());
  const Canvas marker(kFormat, kFrames);
  Image output = uploaded(marker.view());
  Image memory({kFrames * sizeof(double), 1}, 1, kGpu);
  const std::span there(reinterpret_cast<double*>(memory.view().data()), kFrames);
  const Handle graph = stream.capture([&] {
    ready.measure(input, output, there, {stream.get(), {{"other", input.view().frame(1)}}});
  });
  EXPECT_EQ(downloaded(output), samples_of(marker.view()));
  stream.replay(graph);
  std::vector<double> values(kFrames);
  copy(memory, View(values.data(), memory.format()), stream.get());
  EXPECT_EQ(values, wanted_values.values);
  EXPECT_EQ(downloaded(output), samples_of(wanted));
}

/// Sizes of input, each of which needs a plan with tables of its own.
Format other_size(int index) { return {kFormat.width - 1 - index, kFormat.height - index, 3}; }

ConstView corner_of(const ConstView& view, const Format& format) {
  return {view.data(), format, {view.pitch(), view.frames(), view.frame_pitch(), view.device()}};
}

TEST_F(GpuApi, AGraphOutlivesThePlansThatItCaptured) {
  const CallersStream stream;
  const Image input = uploaded(host.view());
  const std::array<ConstView, 1> inputs{input};
  const std::string text = "resize 16x16 filter=nearest";
  Image output({16, 16, 3}, kFrames, kGpu);
  const std::array<View, 1> outputs{output};
  const Options options{.stream = stream.get()};
  const std::array<std::function<void(const Pipeline&)>, 3> ways{
      [&](const Pipeline& each) { each.run(input, output, options); },
      [&](const Pipeline& each) { each.run_batch(inputs, outputs, options); },
      [&](const Pipeline& each) {
        each.prepare(kFormat, {.device = kGpu}).run(input, output, {stream.get()});
      }};
  for (const auto& way : ways) {
    const Handle graph = stream.capture([&] { way(Pipeline::parse(text)); });
    for (int i = 0; i < 4; ++i) {
      Pipeline::parse(text).run(corner_of(input, other_size(i)), output, options);
      std::ignore = downloaded(output, stream.get());
    }
    stream.replay(graph);
    EXPECT_EQ(downloaded(output), expected(Pipeline::parse(text)));
  }
}

TEST_F(GpuApi, TablesLastUntilTheWorkOnEveryStreamHasReadThem) {
  const std::array<CallersStream, 2> streams;
  const Image input = uploaded(host.view().frame(0));
  const Pipeline pipeline = Pipeline::parse("resize 16x16 filter=nearest");
  std::vector<Image> results;
  for (int i = 0; i < 44; ++i) results.emplace_back(Format{16, 16, 3}, 1, kGpu);
  for (int i = 0; i < std::ssize(results); ++i) {
    const Stream stream = streams[i % 2].get();
    pipeline.run(corner_of(input, other_size(i / 2)), results[i], {.stream = stream});
    if (i % 2 == 0) call_driver("cuStreamSynchronize", stream);  // the other one falls behind
  }
  for (int i = 0; i < std::ssize(results); ++i) {
    const ConstView corner = corner_of(host.view().frame(0), other_size(i / 2));
    EXPECT_EQ(downloaded(results[i], streams[i % 2].get()),
              samples_of(pipeline.run(corner, {.device = Device::reference()})))
        << i;
  }
}

TEST_F(GpuApi, AGraphKeepsACopyOfAnOperandOnTheHost) {
  const CallersStream stream;
  const Pipeline pipeline = Pipeline::parse("absdiff $other");
  const Image input = uploaded(host.view());
  Image output(kFormat, kFrames, kGpu);
  for (const int frames : {1, kFrames}) {
    const Canvas other(kFormat, frames, {.row_gap = 3});
    other.fill_randomly(frames);
    const Variables variables{{"other", other.view()}};
    const Image wanted =
        pipeline.run(host.view(), {.device = Device::reference(), .variables = variables});
    const Handle graph = stream.capture(
        [&] { pipeline.run(input, output, {.stream = stream.get(), .variables = variables}); });
    other.fill_randomly(9);
    stream.replay(graph);
    EXPECT_EQ(downloaded(output), samples_of(wanted));
  }
}

TEST_F(GpuApi, ACallThatWouldWaitIsRefusedInACaptureAndSpoilsNothing) {
  const CallersStream stream;
  const Image input = uploaded(host.view());
  Image output(blur.output_format(kFormat), kFrames, kGpu);
  stream.replay(stream.capture([&] {
    EXPECT_TRUE(refuses(Category::argument, "a CUDA graph cannot capture",
                        [&] { return focus.measure(input, {.stream = stream.get()}); }));
    blur.run(input, output, {.stream = stream.get()});
  }));
  EXPECT_EQ(downloaded(output), expected(blur));
}

TEST_F(GpuApi, OtherThreadsWorkAndImagesAreReleasedDuringACapture) {
  const CallersStream stream;
  const Image input = uploaded(host.view());
  Image output(blur.output_format(kFormat), kFrames, kGpu);
  std::optional<Image> garbage = uploaded(host.view());
  stream.replay(stream.capture([&] {
    blur.run(input, output, {.stream = stream.get()});
    garbage.reset();
    std::jthread([&] {
      for (int round = 0; round < 10; ++round)
        std::ignore = uploaded(host.view());  // some are reused
      EXPECT_EQ(downloaded(two_passes.run(uploaded(host.view()))), expected(two_passes));
      EXPECT_EQ(focus.measure(host.view(), {.device = kGpu}).values, expected_scores());
    }).join();
  }));
  EXPECT_EQ(downloaded(output), expected(blur));
}

TEST_F(GpuApi, LargeScratchMemoryComesFromTheCallersAllocator) {
  const Canvas large({1100, 1000});
  large.fill_randomly(3);
  const Pipeline pipeline = Pipeline::parse("multiply $same");
  // An operand on the host needs scratch memory of its size.
  const Variables variables{{"same", large.view()}};
  const std::vector<int> wanted =
      samples_of(pipeline.run(large.view(), {.device = Device::cpu(), .variables = variables}));
  const Image input = uploaded(large.view());
  std::vector<Image> blocks;
  for (const bool has_memory : {true, false}) {
    int requests = 0;
    const GpuAllocator allocator = [&](std::int64_t bytes) -> std::shared_ptr<void> {
      ++requests;
      if (!has_memory) return nullptr;
      return {blocks.emplace_back(Format{1024, bytes / 1024 + 1}, 1, kGpu).view().data(),
              [](void*) {}};
    };
    const Options options{.variables = variables, .allocator = allocator};
    EXPECT_EQ(downloaded(pipeline.run(input, options)), wanted);
    EXPECT_GT(requests, 0);
  }
}

TEST_F(GpuApi, ValuesLandInDeviceMemoryAndDoNotAccumulate) {
  const Image input = uploaded(host.view());
  const Prepared ready = focus.prepare(kFormat, {.device = kGpu});
  Image memory({kFrames * sizeof(double), 1}, 1, kGpu);
  const std::span there(reinterpret_cast<double*>(memory.view().data()), kFrames);
  ready.measure(input, there);
  ready.measure(input, there);
  std::vector<double> values(kFrames);
  copy(memory, View(values.data(), memory.format()));
  EXPECT_EQ(values, expected_scores());
}

TEST_F(GpuApi, OperandsValuesAndImagesPassBetweenMemories) {
  const Pipeline pipeline = Pipeline::parse("absdiff $other | stats");
  const Image other_there = uploaded(host.view().frame(1));
  Image wanted(kFormat, kFrames);
  const Measurements wanted_values = pipeline.measure(
      host.view(), wanted,
      {.device = Device::reference(), .variables = {{"other", host.view().frame(1)}}});
  const Image input_there = uploaded(host.view());
  for (const ConstView& input : {ConstView(host.view()), input_there.view()}) {
    for (const ConstView& other : {ConstView(host.view().frame(1)), other_there.view()}) {
      Image output(kFormat, kFrames, input.device());
      EXPECT_EQ(
          pipeline.measure(input, output, {.device = kGpu, .variables = {{"other", other}}}).values,
          wanted_values.values);
      EXPECT_EQ(downloaded(output), samples_of(wanted));
    }
  }
}

TEST_F(GpuApi, DeviceSamplesNeedNoAlignment) {
  const Format format{20, 9, 1, Type::f32};
  const Pipeline pipeline = Pipeline::parse("convert u16 | box 3");
  const Image bytes = uploaded(host.view());
  const Image result =
      pipeline.run({bytes.view().data() + 1, format, {.pitch = 83, .device = kGpu}});
  const Image back = bytes.to(Device::cpu());
  const Image wanted = pipeline.run({back.view().data() + 1, format, {.pitch = 83}},
                                    {.device = Device::reference()});
  EXPECT_EQ(downloaded(result), samples_of(wanted));
}

TEST_F(GpuApi, HostMemoryClaimedAsDeviceMemoryIsRefusedAndSpoilsNothing) {
  const Image input = uploaded(host.view());
  Image output(kFormat, kFrames, kGpu);
  const View claimed = host.view_in(host.buffer(), kGpu);
  const auto stray = [](const char* what, auto call) {
    return refuses(Category::argument,
                   concat(what, " should be on cuda:0, but is ordinary host memory"), call);
  };
  std::array<double, kFrames> values{};
  EXPECT_TRUE(stray("the input", [&] { return blur.run(claimed); }));
  EXPECT_TRUE(stray("the output", [&] { Pipeline().run(input, claimed); }));
  EXPECT_TRUE(stray("the source", [&] { copy(claimed, output); }));
  EXPECT_TRUE(stray("the span of values",
                    [&] { focus.prepare(kFormat, {.device = kGpu}).measure(input, values); }));
  EXPECT_EQ(downloaded(blur.run(input)), expected(blur));
}

TEST_F(GpuApi, AnAbsentGpuAndTooMuchMemoryAreNamed) {
  EXPECT_TRUE(refuses(Category::device, "there is no cuda:", [] {
    return Image(kFormat, 1, Device::cuda(cuda::gpu_count()));
  }));
  EXPECT_TRUE(refuses(Category::limit, "allocate", [] {
    return Image({1 << 20, 1 << 20}, 64, kGpu);
  }));
  EXPECT_EQ(downloaded(blur.run(uploaded(host.view()))), expected(blur));
}

TEST_F(GpuApi, ANearlyFullGpuTakesABatchInPartsAndRefusesTooLargeAFrame) {
  if (std::getenv("PIXFUSE_TEST_SLOW") == nullptr)
    GTEST_SKIP() << "takes all of the GPU's memory; set PIXFUSE_TEST_SLOW=1 to run it";
  const Options on_gpu{.device = kGpu};
  ASSERT_EQ(samples_of(blur.run(host.view(), on_gpu)), expected(blur));

  std::optional<Image> spare = Image({16384, 16384}, 1, kGpu);
  std::vector<Image> ballast;
  for (std::int64_t rows = 1 << 14; rows >= 16;) {
    try {
      ballast.emplace_back(Format{1 << 18, rows}, 1, kGpu);
    } catch (const Error& error) {
      ASSERT_EQ(error.category(), Category::limit) << error.what();
      rows /= 4;
    }
  }
  spare.reset();  // 256 MiB

  const Canvas batch({2000, 2000, 3}, 40);
  batch.fill_randomly(5);
  const Image wanted = blur.run(batch.view(), {.device = Device::cpu()});
  const Image actual = blur.run(batch.view(), on_gpu);
  EXPECT_TRUE(std::equal(actual.view().data(), actual.view().row(0, 39) + 2000 * 2000,
                         wanted.view().data()));

  const ConstView one_frame(batch.view().data(), {2000, 80'000, 3});
  EXPECT_TRUE(
      refuses(Category::limit, "out of memory", [&] { return blur.run(one_frame, on_gpu); }));
  ballast.clear();
  EXPECT_EQ(blur.run(one_frame, on_gpu).format().height, 80'000);
}

TEST_F(GpuApi, TheCallersContextIsLeftAsItWas) {
  Handle before = nullptr;
  Handle after = &before;
  call_driver("cuCtxGetCurrent", &before);
  std::ignore = two_passes.run(host.view(), {.device = kGpu});
  call_driver("cuCtxGetCurrent", &after);
  EXPECT_EQ(before, nullptr);
  EXPECT_EQ(after, nullptr);
}

TEST_F(GpuApi, AForkedChildIsRefusedTheGpuAndKeepsTheCpu) {
  Image input = uploaded(host.view());
  const std::vector<int> wanted = expected(blur);
  ASSERT_EQ(downloaded(blur.run(input)), wanted);
  EXPECT_TRUE(holds_in_a_child([&] {
    const Image inherited = std::move(input);  // so that the child releases it too
    return refuses(Category::device, "forked", [&] { return blur.run(inherited); }) &&
           samples_of(blur.run(host.view()).view()) == wanted;
  }));
  EXPECT_EQ(downloaded(blur.run(input)), wanted);
}

}  // namespace
}  // namespace pixfuse::test
