// `run_job`, as a program that embeds it sees it.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <thread>

#include "core/fail.hpp"
#include "pixfuse/jobs.hpp"
#include "support/scratch_folder.hpp"

namespace pixfuse {
namespace {

class Jobs : public ::testing::Test {
 protected:
  static constexpr std::size_t kFiles = 200;

  static Image dot(std::size_t level) {
    Image image({.width = 1, .height = 1});
    *image.view().data() = static_cast<std::byte>(level);
    return image;
  }

  void SetUp() override {
    for (std::size_t level = 0; level < kFiles; ++level) {
      job_.inputs.push_back(folder_.path() / concat(level, ".pgm"));
      write(job_.inputs.back(), dot(level));
    }
  }

  test::ScratchFolder folder_;
  Job job_{.pipeline = Pipeline().stats(), .options = {.threads = 4}};
};

TEST_F(Jobs, TellTheirCallerInOrder) {
  std::filesystem::resize_file(job_.inputs[7], 3);
  std::size_t next = 0;
  const auto take = [&, caller = std::this_thread::get_id()](const std::string& input) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_EQ(input, job_.inputs[next++]);
  };
  const JobStatus status =
      run_job(job_, {.on_values =
                         [&](const JobFrame& frame, std::span<const Measurements> all) {
                           EXPECT_EQ(all[0].at("max[0]"), static_cast<double>(next));
                           take(frame.input);
                         },
                     .on_error = [&](const JobFile& file, const Error&) { take(file.input); }});
  EXPECT_EQ(next, kFiles);
  EXPECT_EQ(status.done, kFiles - 1);
  EXPECT_EQ(status.failed, 1U);
}

TEST_F(Jobs, StopWhenCancelledAndCanBeResumed) {
  std::atomic<bool> cancel = false;
  job_.pipeline = Pipeline().invert();
  job_.in_place = job_.resume = true;
  job_.cancel = &cancel;
  EXPECT_EQ(run_job(job_, {.on_progress = [&](const JobStatus&) { cancel = true; }}).done, 0U);
  cancel = false;
  const JobStatus first =
      run_job(job_, {.on_progress = [&](const JobStatus& now) { cancel = now.done >= 5; }});
  cancel = false;
  const JobStatus second = run_job(job_);
  EXPECT_EQ(second.done_before, first.done);
  EXPECT_EQ(first.done + second.done, kFiles);
  for (std::size_t level = 0; level < kFiles; ++level)
    EXPECT_EQ(*read(job_.inputs[level]).view().data(), static_cast<std::byte>(255 - level));
}

TEST_F(Jobs, PassACallbacksExceptionOn) {
  const JobEvents events{.on_values = [](const auto&...) { throw std::logic_error("mine"); }};
  EXPECT_THROW(run_job(job_, events), std::logic_error);
}

TEST_F(Jobs, AreStaleOnceAnOperandInMemoryChanges) {
  job_.pipeline = Pipeline().add("$dark");
  job_.inputs.resize(1);
  job_.output = folder_.path() / "out/";
  job_.resume = true;
  for (const auto& [level, done] : {std::pair(1, 1U), {1, 0U}, {2, 1U}}) {
    const Image dark = dot(level);
    job_.options.variables = {{"dark", dark.view()}};
    EXPECT_EQ(run_job(job_).done, done);
  }
}

}  // namespace
}  // namespace pixfuse
