// Journals: those of release 0.1, and several readers and writers of one.
#include "jobs/journal.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cinttypes>
#include <fstream>
#include <random>
#include <thread>

#include "core/fail.hpp"
#include "pixfuse/jobs.hpp"
#include "support/scratch_folder.hpp"

namespace pixfuse::jobs {
namespace {

std::string text_in(const std::filesystem::path& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

class FirstJournal : public ::testing::Test {
 protected:
  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path() / name; }

  void put(const std::string& name, int level) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    std::ofstream(path(name)) << "P5\n1 1\n255\n" << static_cast<char>(level);
  }

  [[nodiscard]] int level(const std::string& name) const {
    return static_cast<unsigned char>(text_in(path(name)).back());
  }

  /// As release 0.1 wrote it, for the pipeline `invert`.
  void record(const std::string& journal, const std::string& name, Fingerprint source,
              bool has_stamp, Fingerprint content = 0) const {
    const auto field = [](Fingerprint value) {
      char text[18];
      std::snprintf(text, sizeof text, "%016" PRIx64 " ", value);
      return std::string(text);
    };
    const struct stat file = FileState(path(journal + '/' + name)).status();
    const Fingerprint stamp =
        of_text(concat(file.st_size, ' ', file.st_mtim.tv_sec, '.', file.st_mtim.tv_nsec));
    const std::string rest = field(of_text("invert")) + field(source) +
                             field(has_stamp ? stamp : 0) + field(content) + name;
    const std::string journal_path = path(journal + "/.pixfuse-journal");
    const bool is_new = !std::filesystem::exists(journal_path);
    std::ofstream(journal_path, std::ios::app)
        << (is_new ? "pixfuse journal 1\n" : "\n") << field(of_text(rest)) << rest;
  }

  test::ScratchFolder folder_;
  Job job_{.pipeline = Pipeline().invert(), .inputs = {path("in")}, .resume = true};
};

TEST_F(FirstJournal, ResumesIntoAFolder) {
  for (const std::string name : {"done.pgm", "pending.pgm", "waiting.pgm"}) put("in/" + name, 10);
  // Not what `invert` gives, so that it shows which are done again.
  for (const std::string name : {"done.pgm", "pending.pgm"}) {
    put("out/" + name, 1);
    record("out", name, of_source(path("in/" + name)), false);
  }
  record("out", "done.pgm", of_source(path("in/done.pgm")), true);
  job_.output = path("out");

  EXPECT_EQ(run_job(job_).done_before, 1U);
  EXPECT_THAT(
      (std::vector{level("out/done.pgm"), level("out/pending.pgm"), level("out/waiting.pgm")}),
      ::testing::ElementsAre(1, 245, 245));
  EXPECT_TRUE(text_in(path("out/.pixfuse-journal")).starts_with("pixfuse journal 2\n"));
  EXPECT_EQ(run_job(job_).done_before, 3U);

  job_.resume = false;
  EXPECT_EQ(run_job(job_).done, 3U);
}

TEST_F(FirstJournal, DoesNotVouchForAnOutputThatWasChanged) {
  put("in/a.pgm", 10);
  put("out/a.pgm", 245);
  record("out", "a.pgm", of_source(path("in/a.pgm")), true);
  std::ofstream(path("out/a.pgm"), std::ios::app) << "more";
  job_.output = path("out");
  EXPECT_THROW(run_job(job_), Error);
}

TEST_F(FirstJournal, KnowsARenamedResult) {
  put("in/a.pgm", 245);
  record("in", "a.pgm", 1, true, FileState(path("in/a.pgm")).content());
  std::filesystem::rename(path("in/a.pgm"), path("in/b.pgm"));
  put("in/c.pgm", 20);
  job_.in_place = true;
  for (int run = 0; run < 2; ++run) {
    run_job(job_);
    EXPECT_EQ(level("in/b.pgm"), 245);
    EXPECT_EQ(level("in/c.pgm"), 235);
  }
}

TEST(Journal, AReaderFollowsWritersAndCompaction) {
  const test::ScratchFolder folder;
  constexpr Fingerprint kRounds = 150;
  Journal reader(folder.path());
  std::vector<std::jthread> writers;
  for (int seed = 1; seed <= 3; ++seed) {
    writers.emplace_back([&, seed] {
      Journal own(folder.path());
      std::minstd_rand random(seed);
      const std::string name = concat("line\nbreak\\", seed, std::string(200, 'x'));
      for (Fingerprint content = 1; content <= kRounds; ++content) {
        const std::vector<JournalEntry> entries(1 + random() % 40, {name, {.content = content}});
        own.append(entries);
        if (random() % 16 == 0) own.tidy();
        EXPECT_EQ(reader.records_of(name).at(0).content, content);
      }
    });
  }
  writers.clear();
  EXPECT_LT(std::filesystem::file_size(folder.path() / kJournalName), 2U << 20);  // of 3 MB written
}

}  // namespace
}  // namespace pixfuse::jobs
