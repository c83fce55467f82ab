// `--decode gpu`, with the CPU in the GPU's place: its batches must give what single files give.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include "jobs/job.hpp"
#include "support/canvas.hpp"
#include "support/scratch_folder.hpp"

namespace pixfuse::jobs {
namespace {

namespace fs = std::filesystem;

struct Outcome {
  std::pair<std::size_t, std::size_t> done_and_failed;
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

  Outcome outcome_of(Job job, const std::optional<BatchTuning>& tuning, bool stores) {
    const fs::path out = folder_.path() / "out";
    fs::remove_all(out);
    job.pipeline = Pipeline::parse(GetParam());
    job.inputs = {in_};
    job.output = stores ? out : "";
    job.format = stores ? "npy" : "";

    Outcome outcome;
    JobEvents events;
    events.on_values = [&](const JobFrame& frame, std::span<const Measurements> all) {
      for (const Measurements& measurements : all) {
        for (const double value : measurements.values)
          outcome.printed += concat(frame.input, ' ', frame.index, ' ', value, '\n');
      }
    };
    events.on_error = [&](const JobFile&, const Error& error) {
      outcome.errors += concat(error.what(), '\n');
    };
    const JobStatus status = run(job, events, tuning);
    outcome.done_and_failed = {status.done, status.failed};
    fs::remove(out / ".pixfuse-journal");
    std::error_code none;
    for (const auto& file : fs::directory_iterator(out, none)) {
      outcome.files[file.path()] = FileState(file.path()).content();
    }
    return outcome;
  }

  void expect_the_same_as_single_files(const Job& job, BatchTuning tuning) {
    tuning.device = Device::cpu();
    const bool measures = Pipeline::parse(GetParam()).measures();
    for (const bool stores : {true, !measures}) {
      const Outcome single = outcome_of({}, std::nullopt, stores);
      ASSERT_THAT(single.errors, ::testing::ContainsRegex("/25.jpg: .* is truncated"));
      ASSERT_EQ(single.printed.empty(), !measures);
      ASSERT_EQ(single.files.size() > 50, stores);

      const Outcome batched = outcome_of(job, tuning, stores);
      EXPECT_EQ(batched.done_and_failed, single.done_and_failed);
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
    Job job;
    job.options.threads = threads;
    expect_the_same_as_single_files(job, {});
  }
}

TEST_P(Batches, AreCutToFitTheDevice) {
  expect_the_same_as_single_files({}, {.device_bytes = 20'000, .lanes = 1});
}

TEST_P(Batches, AreCutOrDeclinedToFitTheHost) {
  Job job;
  job.options.threads = 8;
  for (const int bytes : {500'000, 700'000}) {
    job.options.max_memory = bytes;
    expect_the_same_as_single_files(job, {});
  }
}

TEST_P(Batches, DeclineOnlyWhatTheyCannotDo) {
  Job job;
  job.pipeline = Pipeline::parse(GetParam());
  job.output = folder_.path();
  job.format = "npy";
  InputList inputs = list_inputs({in_});
  const Tasks tasks(job, {&job, 1}, inputs);
  const NumberedFrames frames(tasks);
  const Drafts drafts(job.pipeline, job.options);
  Provenance provenance;
  const JobEvents events;
  JobStatus status;
  Reporter reporter(job, tasks, events, status);
  MemoryBudget memory(1 << 30);
  const JobContext context{job, tasks, frames, drafts, provenance, reporter, memory, 1};
  GpuBatches batches(context, 1, {.device = Device::cpu()});
  EXPECT_THAT(batches.run(20, 43), ::testing::UnorderedElementsAre(22, 25, 30, 33, 41));
  EXPECT_TRUE(fs::exists(folder_.path() / "42.npy"));
}

using BatchesWithOutputs = Batches;

TEST_P(BatchesWithOutputs, GiveWhatSingleFilesGive) {
  Job job;
  job.named_outputs = {{"small", {folder_.path() / "out/", "npy"}},
                       {"mask", {folder_.path() / "out/", "pgm"}}};
  const Outcome single = outcome_of(job, std::nullopt, false);
  ASSERT_GT(single.files.size(), 130);
  ASSERT_FALSE(single.printed.empty());
  const Outcome batched = outcome_of(job, BatchTuning{.device = Device::cpu()}, false);
  EXPECT_EQ(batched.printed, single.printed);
  EXPECT_EQ(batched.errors, single.errors);
  EXPECT_EQ(batched.files, single.files);
}

INSTANTIATE_TEST_SUITE_P(Pipelines, BatchesWithOutputs,
                         ::testing::Values("stats | output levels | resize 9x9 | output small | "
                                           "gray | threshold 99 | output mask | count | output n"));

// The crop does not fit the smallest images.
INSTANTIATE_TEST_SUITE_P(Pipelines, Batches,
                         ::testing::Values("resize long=170", "focus", "crop 20 at=9,1 | stats",
                                           "rgb | resize 9x9 | normalize imagenet | planar"));

}  // namespace
}  // namespace pixfuse::jobs
