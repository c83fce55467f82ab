// Reading and writing by name: outputs are whole or absent, and errors name the file.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "io/files.hpp"

namespace pixfuse::test {
namespace {

namespace fs = std::filesystem;

class Paths : public ::testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = fs::temp_directory_path() / "pixfuse-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder = pattern;
  }
  void TearDown() override { fs::remove_all(folder); }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> found;
    for (const auto& entry : fs::directory_iterator(folder)) {
      found.push_back(entry.path().filename());
    }
    return found;
  }

  fs::path folder;
  const Canvas picture = awkward_frames({30, 20, 1});
};

TEST_F(Paths, ContentDecidesTheFormatOnReading) {
  write(folder / "a.png", picture.view());
  fs::rename(folder / "a.png", folder / "a.jpg");
  EXPECT_EQ(samples_of(read(folder / "a.jpg")), samples_of(picture.view()));
}

TEST_F(Paths, ErrorsNameTheFileAndTheCause) {
  EXPECT_THAT(refusal(Category::file, [&] { read(folder / "gone.png"); }),
              HasSubstr("gone.png: No such file"));
  EXPECT_THAT(refusal(Category::file, [&] { read(folder); }), HasSubstr("is a folder"));
  EXPECT_THAT(refusal(Category::file, [&] { write(folder / "no" / "a.png", picture.view()); }),
              HasSubstr("no/a.png: No such file"));
  EXPECT_THAT(refusal(Category::argument, [&] { write(folder / "a.xyz", picture.view()); }),
              HasSubstr("'xyz'; use one of jpg"));
  EXPECT_THAT(names(), ElementsAre());
}

TEST_F(Paths, AWriteThatFailsHalfwayLeavesTheOlderFile) {
  std::ofstream(folder / "a.pbm") << "P1 1 1 0";
  EXPECT_THAT(refusal(Category::unsupported, [&] { write(folder / "a.pbm", picture.view()); }),
              HasSubstr("only 0 and 255"));
  EXPECT_THAT(samples_of(read(folder / "a.pbm")), ElementsAre(255));
  EXPECT_THAT(names(), ElementsAre("a.pbm"));
}

TEST_F(Paths, AProcessKilledWhileWritingLeavesNothingUnderTheName) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit few_bytes{100, 100};  // passing it is a fatal signal
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_FSIZE, &few_bytes);
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(SIGXFSZ, SIG_DFL);
    write(folder / "a.pgm", picture.view());
    _exit(0);
  }
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_TRUE(WIFSIGNALED(status));
  EXPECT_FALSE(fs::exists(folder / "a.pgm"));
}

TEST_F(Paths, ReplacingAFileKeepsItsPermissionsAndLinks) {
  constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  std::ofstream(folder / "a.png") << "older";
  fs::permissions(folder / "a.png", kPrivate);
  fs::create_symlink("a.png", folder / "link.png");
  write(folder / "link.png", picture.view());
  EXPECT_TRUE(fs::is_symlink(folder / "link.png"));
  EXPECT_EQ(fs::status(folder / "a.png").permissions(), kPrivate);
  EXPECT_EQ(samples_of(read(folder / "a.png")), samples_of(picture.view()));
}

TEST_F(Paths, TheLongestNameWorks) {
  const fs::path name = fs::path(std::string(251, 'n')).replace_extension("png");
  write(folder / name, picture.view());
  EXPECT_THAT(names(), ElementsAre(name.native()));
}

}  // namespace
}  // namespace pixfuse::test
