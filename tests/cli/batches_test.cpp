// `--decode gpu`, with the CPU in the GPU's place: its batches must give what single files give.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include "run/fingerprint.hpp"
#include "run/run.hpp"
#include "support/canvas.hpp"
#include "support/scratch_folder.hpp"

namespace pixfuse::cli {
namespace {

namespace fs = std::filesystem;

struct Outcome {
  Status status;
  std::string printed;
  std::string errors;
  std::map<std::string, Fingerprint> files;
};

class Batches : public ::testing::TestWithParam<const char*> {
 protected:
  /// Colour and gray JPEGs of many sizes, among files that a batch must leave to others.
  void SetUp() override {
    fs::create_directory(in_);
    for (int i = 0; i < 70; ++i) {
      const Format format{.width = 20 + i, .height = 40 - i % 20, .channels = i % 4 == 0 ? 1 : 3};
      const char* extension = i % 11 == 0 ? ".png" : i == 30 ? ".npy" : ".jpg";
      test::Canvas canvas(format, i == 30 ? 3 : 1);
      canvas.fill_randomly(i);
      write(in_ / (std::to_string(i) + extension), canvas.view());
    }
    fs::resize_file(in_ / "25.jpg", fs::file_size(in_ / "25.jpg") - 200);
    std::ofstream(in_ / "41.jpg") << "no image";
  }

  Outcome outcome_of(RunRequest request, const std::optional<BatchTuning>& tuning, bool stores) {
    const fs::path out = folder_.path() / "out";
    fs::remove_all(out);
    request.pipeline = GetParam();
    request.inputs.paths = {in_};
    request.decoding = tuning ? Decoding::gpu : Decoding::exact;
    request.quiet = true;
    request.output = stores ? out : "";
    request.format = stores ? "npy" : "";

    ::testing::internal::CaptureStdout();
    ::testing::internal::CaptureStderr();
    Outcome outcome{run(request, tuning.value_or(BatchTuning())),
                    ::testing::internal::GetCapturedStdout(),
                    ::testing::internal::GetCapturedStderr(),
                    {}};
    fs::remove(out / ".pixfuse-journal");
    std::error_code none;
    for (const auto& file : fs::directory_iterator(out, none)) {
      outcome.files[file.path()] = of_content(file.path());
    }
    return outcome;
  }

  void expect_the_same_as_single_files(const RunRequest& request, BatchTuning tuning) {
    tuning.device = Device::cpu();
    tuning.decoding = Decoding::exact;
    const bool measures = Pipeline::parse(GetParam()).measures();
    for (const bool stores : {true, !measures}) {
      const Outcome single = outcome_of({}, std::nullopt, stores);
      ASSERT_THAT(single.errors, ::testing::ContainsRegex("/25.jpg: .* is truncated"));
      ASSERT_EQ(single.printed.empty(), !measures);
      ASSERT_EQ(single.files.size() > 50, stores);

      const Outcome batched = outcome_of(request, tuning, stores);
      EXPECT_EQ(batched.status, single.status);
      EXPECT_EQ(batched.printed, single.printed);
      EXPECT_EQ(batched.errors, single.errors);
      EXPECT_EQ(batched.files, single.files);
    }
  }

  test::ScratchFolder folder_;
  fs::path in_ = folder_.path() / "in";
};

TEST_P(Batches, GiveWhatSingleFilesGive) {
  for (const int threads : {1, 6}) {
    RunRequest request;
    request.options.threads = threads;
    expect_the_same_as_single_files(request, {});
  }
}

TEST_P(Batches, AreCutToFitTheDevice) {
  expect_the_same_as_single_files({}, {.device_bytes = 20'000, .lanes = 1});
}

TEST_P(Batches, AreCutOrDeclinedToFitTheHost) {
  RunRequest request;
  request.options.threads = 8;
  for (const int bytes : {500'000, 700'000}) {
    request.max_memory = bytes;
    expect_the_same_as_single_files(request, {});
  }
}

TEST_P(Batches, DeclineOnlyWhatTheyCannotDo) {
  RunRequest request;
  request.output = folder_.path();
  request.format = "npy";
  const LoadedPipeline loaded(GetParam(), {}, {});
  InputList inputs = list_inputs({.paths = {in_}, .lists = {}});
  const Tasks tasks(request, inputs, loaded.pipeline().measures());
  const Ledger ledger(request, loaded, tasks);
  const Drafts drafts(loaded.pipeline());
  Reporter reporter(request, tasks);
  MemoryBudget memory(1 << 30);
  const RunContext context{request, loaded, tasks, ledger, drafts, reporter, memory, 1};
  GpuBatches batches(context, 1, {.device = Device::cpu(), .decoding = Decoding::exact});
  EXPECT_THAT(batches.run(20, 43), ::testing::UnorderedElementsAre(22, 25, 30, 33, 41));
  EXPECT_TRUE(fs::exists(folder_.path() / "42.npy"));
}

// The crop does not fit the smallest images.
INSTANTIATE_TEST_SUITE_P(Pipelines, Batches,
                         ::testing::Values("resize long=170", "focus", "crop 20 at=9,1 | stats",
                                           "rgb | resize 9x9 | normalize imagenet | planar"));

}  // namespace
}  // namespace pixfuse::cli
