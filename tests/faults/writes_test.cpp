// Each write of a file fails in turn, and each call by which the file then takes its name.
#include <dlfcn.h>
#include <sys/resource.h>

#include <csignal>
#include <sstream>

#include "faults/file_kinds.hpp"
#include "support/scratch_folder.hpp"

namespace {

std::string_view failing_call;

template <class... Arguments>
int unless_failing(const char* name, Arguments... arguments) {
  if (failing_call != name)
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
  errno = ENOSPC;
  return -1;
}

}  // namespace

extern "C" int fsync(int file) { return unless_failing("fsync", file); }
extern "C" int rename(const char* from, const char* to) noexcept {
  return unless_failing("rename", from, to);
}

namespace pixfuse::test {
namespace {

/// While it lives, the kernel lets no file of this process grow beyond `bytes`.
class FullDisk {
 public:
  /// If it `recovers`, only one write fails, so the failure shows only to code that checks that
  /// one.
  FullDisk(rlim_t bytes, bool recovers) {
    std::signal(SIGXFSZ, recovers ? [](int) { allow(RLIM_INFINITY); } : SIG_IGN);
    allow(bytes);
  }
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;
  ~FullDisk() {
    allow(RLIM_INFINITY);
    std::signal(SIGXFSZ, SIG_DFL);
  }

 private:
  static void allow(rlim_t bytes) {
    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = std::min(bytes, limit.rlim_max);
    setrlimit(RLIMIT_FSIZE, &limit);
  }
};

class FailingWrites : public ::testing::TestWithParam<FileKind> {
 protected:
  void SetUp() override {
    drawing_.write(path_);
    file_ = contents(path_);
    std::ofstream(path_) << kOlder;
  }

  void TearDown() override {
    EXPECT_EQ(open_files(), files_);
    drawing_.write(path_);
    EXPECT_EQ(contents(path_), file_);
  }

  /// Places in every block that the C library writes, and the last byte.
  [[nodiscard]] std::vector<std::size_t> places() const {
    std::vector<std::size_t> all{file_.size() - 1};
    for (std::size_t place = 0; place < file_.size(); place += 3000) all.push_back(place);
    return all;
  }

  void expect_the_older_file() const {
    EXPECT_EQ(contents(path_), kOlder);
    EXPECT_EQ(entries_in(folder_.path()), 1);
  }

  static constexpr std::string_view kOlder = "the only copy";
  const Drawing drawing_{GetParam(), 80};
  const ScratchFolder folder_;
  const std::filesystem::path path_ = folder_.path() / (std::string("a.") + GetParam().extension);
  const std::ptrdiff_t files_ = open_files();
  std::string file_;
};

TEST_P(FailingWrites, LeaveTheOlderFile) {
  for (const std::size_t place : places()) {
    for (const bool recovers : {false, true}) {
      SCOPED_TRACE(::testing::Message() << "at byte " << place << ", recovers: " << recovers);
      const auto write = [&] {
        const FullDisk full(place, recovers);
        drawing_.write(path_);
      };
      ASSERT_EQ(refusal(Category::limit, write),
                "cannot write " + path_.native() + ": File too large");
      expect_the_older_file();
    }
  }
}

TEST_P(FailingWrites, SendNothingToAStream) {
  for (const std::size_t place : places()) {
    std::ostringstream stream;
    const auto write = [&] {
      const FullDisk full(place, true);
      drawing_.write_into(stream);
    };
    ASSERT_THAT(refusal(Category::limit, write), HasSubstr("File too large")) << place;
    ASSERT_EQ(stream.str(), "");
  }
}

TEST_P(FailingWrites, AtTheLastMomentLeaveTheOlderFile) {
  for (const char* call : {"fsync", "rename"}) {
    failing_call = call;
    EXPECT_THAT(refusal(Category::limit, [&] { drawing_.write(path_); }), HasSubstr("No space"));
    failing_call = {};
    expect_the_older_file();
  }
}

TEST_P(FailingWrites, OfAStreamAreAnErrorEvenIfItThrowsItsOwn) {
  for (const std::ios::iostate throws : {std::ios::goodbit, std::ios::badbit}) {
    std::ofstream stream("/dev/full");
    stream.exceptions(throws);
    EXPECT_THAT(refusal(Category::file, [&] { drawing_.write_into(stream); }),
                HasSubstr("the output stream has failed"));
  }
}

INSTANTIATE_TEST_SUITE_P(Files, FailingWrites, ::testing::ValuesIn(file_kinds()), name_of);

}  // namespace
}  // namespace pixfuse::test
