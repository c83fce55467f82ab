// Named results, through the public API.
#include <array>

#include "pixfuse/halo.hpp"
#include "support/backend.hpp"
#include "support/canvas.hpp"
#include "unit/checks.hpp"

namespace pixfuse::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class NamedResults : public ::testing::Test {
 protected:
  static constexpr Format kRow{4, 1};

  template <class Call>
  static ::testing::AssertionResult wrong(const char* words, Call call) {
    return refuses(Category::argument, words, call);
  }

  static ::testing::AssertionResult is_refused(const char* text, const char* words) {
    return refuses(Category::pipeline, words, [&] {
      return Pipeline::parse(text).result_formats(kRow, {.variables = {{"dark", kRow}}});
    });
  }

  static Explanation plan(const char* text, Device device = Device::cpu()) {
    return Pipeline::parse(text).explain({1920, 1080, 3}, {.device = device});
  }

  std::array<std::uint8_t, 4> pixels_{0, 10, 100, 250};
  ConstView input_{pixels_.data(), kRow};
  Pipeline pipeline_ = Pipeline::parse(
      "name frame | threshold 100 | output Mask | count | output area | "
      "use frame | invert | output dark | stats | output levels");
  Image mask_{kRow};
  Image dark_{kRow};
  std::array<double, 1> area_{};
  std::array<double, 4> levels_{};
  Targets targets_{{"levels", levels_}, {"MASK", mask_}, {"dark", dark_}, {"area", area_}};

  void expect_filled() const {
    EXPECT_THAT(samples_of(mask_), ElementsAre(0, 0, 255, 255));
    EXPECT_THAT(samples_of(dark_), ElementsAre(255, 245, 155, 5));
    EXPECT_THAT(area_, ElementsAre(2));
    EXPECT_THAT(levels_, ElementsAre(5, 255, 165, ::testing::DoubleNear(100.2497, 1e-4)));
  }
};

TEST_F(NamedResults, ComeFromOneCall) {
  const Results results = pipeline_.run_all(input_);
  EXPECT_THAT(pipeline_.output_names(), ElementsAre("mask", "area", "dark", "levels"));
  EXPECT_THAT(samples_of(results.images.at("mask")), ElementsAre(0, 0, 255, 255));
  EXPECT_THAT(samples_of(results.images.at("dark")), ElementsAre(255, 245, 155, 5));
  EXPECT_EQ(results.measurements.at("area").at("count"), 2);
  const Measurements& levels = results.measurements.at("levels");
  EXPECT_EQ(levels.at("mean[0]"), 165);
  EXPECT_EQ(levels.output, "levels");
  EXPECT_EQ(levels.shape, (ValueShape{{{"channel", 1}}, {"min", "max", "mean", "deviation"}}));
}

TEST_F(NamedResults, FillTheCallersMemory) {
  pipeline_.run_all(input_, targets_);
  expect_filled();
}

TEST_F(NamedResults, FillItInAPreparedRun) {
  pipeline_.prepare(kRow).run_all(input_, targets_);
  expect_filled();
}

TEST_F(NamedResults, FillItInABatch) {
  pipeline_.run_all_batch(std::array{input_}, std::array{targets_});
  expect_filled();
}

TEST_F(NamedResults, ComeForInputsOfAnyFormat) {
  const ConstView two_pixels(pixels_.data(), {2, 1, 2});
  const std::vector<Results> all = Pipeline::parse("flip horizontal | output a | stats | output b")
                                       .run_all_batch(std::array{input_, two_pixels});
  EXPECT_THAT(samples_of(all.at(0).images.at("a")), ElementsAre(250, 100, 10, 0));
  EXPECT_THAT(samples_of(all.at(1).images.at("a")), ElementsAre(100, 250, 0, 10));
  EXPECT_EQ(all[0].measurements.at("b").at("mean[0]"), 90);
  EXPECT_EQ(all[1].measurements.at("b").at("mean[1]"), 130);
}

TEST_F(NamedResults, EachKeepTheirMeaning) {
  const Format twelve_bits{.width = 4, .height = 1, .type = Type::u16, .meaning = {.white = 4095}};
  const auto formats = Pipeline::parse("box 3 | output soft | convert u8 | output bytes")
                           .result_formats(twelve_bits);
  EXPECT_EQ(formats.at(0).format.white(), 4095);
  EXPECT_EQ(formats.at(1).format.white(), 255);
}

TEST_F(NamedResults, NeedOneFittingTargetEach) {
  const auto with = [&](std::size_t index, const Target& target) {
    Targets targets = targets_;
    targets[index] = target;
    return [this, targets] { pipeline_.run_all(input_, targets); };
  };
  Image wide({5, 1});
  EXPECT_TRUE(
      wrong("no output is named 'msak'; the pipeline has mask, area", with(1, {"msak", mask_})));
  EXPECT_TRUE(wrong("'dark' has two targets", with(1, {"dark", mask_})));
  EXPECT_TRUE(wrong("'mask' is an image", with(1, {"mask", area_})));
  EXPECT_TRUE(wrong("'area' is a measurement", with(3, {"area", wide})));
  EXPECT_TRUE(wrong("levels gives 4 values, but the span holds 1", with(0, {"levels", area_})));
  EXPECT_TRUE(wrong("mask: the output view is 5x1", with(1, {"mask", wide})));
  EXPECT_TRUE(wrong("an output overlaps", with(1, {"mask", dark_})));
  EXPECT_TRUE(wrong("an output overlaps", with(3, {"area", std::span(levels_).first(1)})));
  EXPECT_TRUE(
      wrong("mask: the input and output overlap", with(1, {"mask", View(pixels_.data(), kRow)})));
  targets_.pop_back();
  EXPECT_TRUE(wrong("'area' has no target", [&] { pipeline_.run_all(input_, targets_); }));
}

TEST_F(NamedResults, AreRefusedByTheCallsForOneResult) {
  const char* words = "has 4 outputs";
  EXPECT_TRUE(wrong(words, [&] { return pipeline_.run(input_); }));
  EXPECT_TRUE(wrong(words, [&] { pipeline_.run(input_, mask_); }));
  EXPECT_TRUE(wrong(words, [&] { return pipeline_.measure(input_); }));
  EXPECT_TRUE(wrong(words, [&] { return pipeline_.run_batch(std::array{input_}); }));
  EXPECT_TRUE(wrong(words, [&] { return pipeline_.measure_batch(std::array{input_}); }));
  EXPECT_TRUE(wrong(words, [&] { return pipeline_.output_format(kRow); }));
  EXPECT_TRUE(wrong(words, [&] { return pipeline_.transform(kRow); }));
  EXPECT_TRUE(wrong(words, [&] { return pipeline_.keeps_units(kRow); }));
  EXPECT_TRUE(wrong(words, [&] { return halo(pipeline_, kRow); }));
  EXPECT_TRUE(wrong(words, [&] { return pipeline_.prepare(kRow).value_names(); }));
}

TEST_F(NamedResults, ThatStandAloneServeThoseCalls) {
  EXPECT_THAT(samples_of(pipeline_.only({"dark"}).run(input_)), ElementsAre(255, 245, 155, 5));
  EXPECT_EQ(pipeline_.only({"area"}).measure(input_, mask_).at("count"), 2);
  EXPECT_THAT(samples_of(mask_), ElementsAre(0, 0, 255, 255));
}

TEST_F(NamedResults, CanBePickedWithOnlyTheirSteps) {
  EXPECT_EQ(pipeline_.only({"mask"}).text(), "threshold 100 | output mask");
  EXPECT_EQ(pipeline_.only({"Levels", "area"}).text(),
            "name frame | threshold 100 | count | output area | "
            "use frame | invert | stats | output levels");
  const Pipeline with_operand = Pipeline::parse(
      "name a | box 3 | name b | add $x | output x | use a | absdiff (use b) | output y");
  EXPECT_EQ(with_operand.only({"y"}).text(),
            "name a | box 3x3 | name b | use a | absdiff (use b) | output y");
  EXPECT_THAT(with_operand.variable_names(), ElementsAre("x"));  // an output is no operand
  EXPECT_TRUE(wrong("no output step", [] { return Pipeline().only({"mask"}); }));
}

TEST_F(NamedResults, CanAllBeLaidInPlanes) {
  EXPECT_EQ(Pipeline::parse("output a | planar | output b | stats | output c").in_planes().text(),
            "planar | output a | planar | output b | stats | output c");
  EXPECT_EQ(Pipeline().invert().in_planes().in_planes().text(), "invert | planar");
}

TEST_F(NamedResults, HaveRulesOfTheirOwn) {
  EXPECT_TRUE(is_refused("output a | invert", "must end in one"));
  EXPECT_TRUE(is_refused("output a | invert | output A", "an earlier output is named a"));
  EXPECT_TRUE(is_refused("add (invert | output a)", "cannot stand in brackets"));
  EXPECT_TRUE(is_refused("stats | invert | output a", "put 'output NAME' after it"));
  EXPECT_TRUE(is_refused("convert f16 | output a | invert | output b", "only planar can follow"));
  EXPECT_TRUE(
      is_refused("name a | use dark | output x | use a | output y", "nothing of the input"));
  std::string many = "output o";
  for (int i = 0; i < 64; ++i) many += concat(" | output o", i);
  EXPECT_TRUE(is_refused(many.c_str(), "at most 64 outputs"));
}

TEST_F(NamedResults, OfOneSizeShareAPassOnTheCpu) {
  const Explanation shared = plan(
      "gray | gaussian 2 | name soft | threshold 99 | output a | count | output n | "
      "use soft | sobel | output b | stats | output s");
  ASSERT_EQ(shared.kernels, 1);
  const auto stores = [](const std::string& line) { return line.starts_with("store"); };
  EXPECT_EQ(std::ranges::count_if(shared.passes[0].operations, stores), 2);
  EXPECT_THAT(shared.passes[0].operations, Contains(HasSubstr(" as b")));
  EXPECT_EQ(plan("name f | invert | output a | use f | resize 9x9 | output b").kernels, 2);
}

TEST_F(NamedResults, ComputeAWindowOnceOnAGpu) {
  const Explanation shared = plan(
      "gaussian 2 | name soft | gray | threshold 99 | output a | count | output n | "
      "use soft | invert | output b",
      Device::cuda());
  std::ptrdiff_t windows = 0;
  const std::string window = plan("gaussian 2", Device::cuda()).passes[0].operations[1];
  for (const Explanation::Pass& pass : shared.passes)
    windows += std::ranges::count(pass.operations, window);
  EXPECT_EQ(windows, 1);
  EXPECT_EQ(plan("gray | threshold 99 | output a | count | output n", Device::cuda()).passes.size(),
            1);
}

TEST_F(NamedResults, OfOneSizeShareAKernelOnAGpu) {
  const auto kernels = [&](const char* text) { return plan(text, Device::cuda()).kernels; };
  EXPECT_EQ(kernels("name f | gray | output a | use f | invert | planar | output b"), 1);
  EXPECT_EQ(kernels("gaussian 2 | name g | threshold 9 | output a | use g | sobel | output b"), 1);
  EXPECT_EQ(kernels("name f | invert | output a | use f | resize 9x9 | output b"), 2);
  // A kernel has a slot for the input, and seven for results.
  std::string many = "name f";
  for (int i = 0; i < 8; ++i) many += concat(" | use f | add ", i, " | output o", i);
  EXPECT_EQ(kernels(many.c_str()), 2);
}

class GpuOutputs : public NamedResults {
 protected:
  void SetUp() override {
    if (const std::string obstacle = gpu_obstacle(); !obstacle.empty()) GTEST_SKIP() << obstacle;
  }
};

TEST_F(GpuOutputs, ComeBackToTheHost) {
  pipeline_.run_all(input_, targets_, {.device = kGpu});
  expect_filled();
}

TEST_F(GpuOutputs, OfAMixedBatchStayThere) {
  std::vector<Image> images;
  std::vector<ConstView> inputs;
  for (const int side : {40, 23, 61}) {
    const Canvas canvas({side, 100 - side}, 1 + side % 2);
    canvas.fill_randomly(side);
    inputs.push_back(images.emplace_back(Pipeline().run(canvas.view()).to(kGpu)).view());
  }
  const std::vector<Results> all = pipeline_.run_all_batch(inputs);
  for (std::size_t i = 0; i < images.size(); ++i) {
    const Image there = images[i].to(Device::cpu());
    const Results expected = pipeline_.run_all(there, {.device = Device::reference()});
    for (const auto& [name, image] : expected.images) {
      ASSERT_EQ(all[i].images.at(name).device(), kGpu);
      const Image back = all[i].images.at(name).to(Device::cpu());
      EXPECT_EQ(samples_of(back), samples_of(image)) << name;
    }
    for (const auto& [name, measured] : expected.measurements)
      EXPECT_EQ(all[i].measurements.at(name).values, measured.values) << name;
  }
}

}  // namespace
}  // namespace pixfuse::test
