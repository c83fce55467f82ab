// What only the stand-in for the driver can show: failing calls, a full GPU, and the order of work.
#include <dlfcn.h>

#include "cpu/child_process.hpp"
#include "cuda/driver/api.hpp"
#include "emulator/driver/controls.hpp"
#include "engine/device_choice.hpp"
#include "engine/dispatch.hpp"
#include "steps/parser.hpp"
#include "support/backend.hpp"
#include "unit/checks.hpp"

namespace pixfuse::test {
namespace {

constexpr cuda::Status kUnknownError = 999;

class GpuFaults : public ::testing::Test {
 protected:
  void SetUp() override {
    if (void* library = dlopen("libcuda.so.1", RTLD_NOW))
      driver = static_cast<DriverControls*>(dlsym(library, "stand_in_controls"));
    if (driver == nullptr) GTEST_SKIP() << "the test `stand_in` runs this, with its own driver";
    input.fill_randomly(1);
    wanted = samples_of(shrink.run(input.view(), {.device = Device::cpu()}));
  }

  void TearDown() override {
    if (driver == nullptr) return;
    driver->device_bytes = DriverControls().device_bytes;
  }

  /// Makes the first call that `works` makes fail, then the second, and so on to its last.
  template <class Works>
  void fail_each_call(Works works) {
    for (const cuda::Status failure : {cuda::kOutOfMemory, kUnknownError}) {
      driver->failure = failure;
      int refused = 0;
      for (int call = 1; driver->calls_until_failure == 0; ++call) {
        driver->calls_until_failure = call;
        try {
          ASSERT_TRUE(works()) << "call " << call;
        } catch (const Error& error) {
          ++refused;
          ASSERT_TRUE(error_is(error, failure == kUnknownError ? Category::device : Category::limit,
                               "CUDA failed to"));
          ASSERT_TRUE(works()) << "after call " << call;
        }
        ASSERT_EQ(driver->scratch_blocks, 0) << "call " << call;
      }
      driver->calls_until_failure = 0;
      EXPECT_GT(refused, 3);
    }
  }

  /// Whether the call ran on the GPU.
  bool run(Dispatch& dispatch, const Options& options = {}) const {
    const int before = driver->launches;
    Image result(dispatch.runner().graph().output());
    dispatch.run({small.view(), {result.view()}}, options);
    EXPECT_EQ(samples_of(result),
              samples_of(Pipeline::parse(kSlow).run(small.view(), {.device = Device::cpu()})));
    return driver->launches > before;
  }

  /// Its estimates are for so many frames that the CPU seems far slower.
  Dispatch eager(Forgone& forgone) const {
    return {steps::parse(kSlow).lower(small.view().format()), 10'000, {.threads = 1}, forgone};
  }

  static constexpr const char* kSlow = "median 5";
  DriverControls* driver = nullptr;
  const Canvas input{{2100, 2000}, 4};
  const Canvas small{{40, 30}};
  const Pipeline shrink = Pipeline::parse("resize 30x20 filter=nearest | threshold otsu");
  std::vector<int> wanted;
};

TEST_F(GpuFaults, EachCallMayFailInAHostBatch) {
  fail_each_call([&] { return samples_of(shrink.run(input.view(), {.device = kGpu})) == wanted; });
}

TEST_F(GpuFaults, EachCallMayFailWhilePreparingAndRunningOnTheDevice) {
  const ConstView corner(input.view().data(), {50, 40}, {.pitch = input.view().pitch()});
  const std::vector<int> right = samples_of(shrink.run(corner, {.device = Device::cpu()}));
  fail_each_call([&] {
    Image there(corner.format(), 1, kGpu);
    copy(corner, there);
    const Pipeline fresh = Pipeline::parse(shrink.text());
    const std::vector<ConstView> batch{there};
    return samples_of(fresh.run(there).to(Device::cpu())) == right &&
           samples_of(fresh.run_batch(batch)[0].to(Device::cpu())) == right;
  });
}

TEST_F(GpuFaults, PartsOverlapAndTheDriverMeetsLittlePageableMemory) {
  std::ignore = shrink.run(input.view(), {.device = kGpu});
  driver->most_busy_streams = 0;
  driver->pageable_bytes = 0;
  EXPECT_EQ(samples_of(shrink.run(input.view(), {.device = kGpu})), wanted);
  EXPECT_EQ(driver->most_busy_streams, 3);
  EXPECT_EQ(driver->pageable_bytes, std::ssize(wanted));
}

TEST_F(GpuFaults, ManySizesInTurnOnlyEnqueueAndReuseTheirTablesMemory) {
  const Image there({60, 60}, 1, kGpu);
  Image output({8, 8}, 1, kGpu);
  const Pipeline pipeline = Pipeline::parse("resize 8x8 filter=nearest");
  const auto round = [&] {
    const int waits = driver->waits_for_all_streams;
    for (int size = 0; size < 20; ++size) {
      const std::array inputs{ConstView(there.view().data(), {40 + size, 40}, {.device = kGpu})};
      pipeline.run(inputs[0], output);
      pipeline.run_batch(inputs, std::array{output.view()});
    }
    EXPECT_EQ(driver->waits_for_all_streams, waits);
    EXPECT_GE(driver->pending_operations, 40);
    std::ignore = output.to(Device::cpu());
    return driver->used_bytes;
  };
  round();
  const std::int64_t used = round();
  round();
  EXPECT_EQ(round(), used);
}

TEST_F(GpuFaults, NamingAFullGpuFails) {
  const Canvas large({6000, 6000});
  driver->device_bytes = 30 << 20;
  EXPECT_TRUE(refuses(Category::limit, "out of memory",
                      [&] { return shrink.run(large.view(), {.device = kGpu}); }));
  EXPECT_EQ(samples_of(shrink.run(input.view(), {.device = kGpu})), wanted);
}

TEST_F(GpuFaults, AutoTakesTheGpuOnceItWouldHavePaidForItsStart) {
  Forgone forgone = -1e6;
  Dispatch dispatch = eager(forgone);
  EXPECT_FALSE(run(dispatch));
  EXPECT_GT(forgone, -1e6);

  forgone = kGpuStartSeconds;
  Dispatch later = eager(forgone);
  EXPECT_TRUE(run(later));
}

TEST_F(GpuFaults, AutoLeavesAFullGpuWithANote) {
  Forgone forgone = kGpuStartSeconds;
  Dispatch dispatch = eager(forgone);
  ASSERT_TRUE(run(dispatch));
  driver->device_bytes = 0;
  std::vector<std::string> notes;
  const Options options{.on_note = [&](std::string_view note) { notes.emplace_back(note); }};
  EXPECT_FALSE(run(dispatch, options));
  EXPECT_FALSE(run(dispatch, options));
  EXPECT_THAT(notes, ::testing::ElementsAre(kGpuIsFull));
}

TEST_F(GpuFaults, AutoLeavesAGpuThatFails) {
  Forgone forgone = kGpuStartSeconds;
  Dispatch dispatch = eager(forgone);
  ASSERT_TRUE(run(dispatch));
  driver->failure = kUnknownError;
  driver->calls_until_failure = 1;
  std::string note;
  EXPECT_FALSE(run(dispatch, {.on_note = [&](std::string_view text) { note = text; }}));
  EXPECT_THAT(note, ::testing::HasSubstr("the CPU took over: CUDA failed to"));
}

TEST_F(GpuFaults, AutoKeepsToTheCpuInAForkedChild) {
  Forgone forgone = kGpuStartSeconds;
  Dispatch dispatch = eager(forgone);
  ASSERT_TRUE(run(dispatch));
  EXPECT_TRUE(holds_in_a_child([&] { return !run(dispatch) && !HasFailure(); }));
}

}  // namespace
}  // namespace pixfuse::test
