// Each allocation of a call fails in turn: once, and then also with all that follow it.
#include <optional>

#include "faults/failing_allocator.hpp"
#include "faults/file_kinds.hpp"
#include "support/scratch_folder.hpp"

namespace pixfuse::test {
namespace {

using Then = FailingAllocator::Then;

/// What `call` gives when it is short of memory; nothing if it says so, as it should.
template <class Call>
auto attempt(const Call& call, std::int64_t allocation, Then then)
    -> std::optional<decltype(call())> {
  try {
    const FailingAllocator failing(allocation, then);
    return call();
  } catch (const Error& error) {
    EXPECT_EQ(error.category(), Category::limit) << allocation << ": " << error.what();
    EXPECT_THAT(error.what(), HasSubstr("out of memory")) << allocation;
    return std::nullopt;
  }
}

/// `call` allocates only within pixfuse. It may get by without some memory, but `is_right` must
/// then hold of its result. `is_untouched` must hold after it has failed.
template <class Call, class IsRight, class IsUntouched = bool (*)()>
void fail_each_allocation(
    Call call, IsRight is_right, IsUntouched is_untouched = [] { return true; }) {
  ASSERT_TRUE(is_right(call()));  // also makes what a process makes only once
  const std::ptrdiff_t files = open_files();
  for (const Then then : {Then::recovers, Then::keeps_failing}) {
    std::int64_t refusals = 0;
    for (std::int64_t allocation = 0; allocation == 0 || FailingAllocator::has_struck();
         ++allocation) {
      const std::int64_t blocks = FailingAllocator::live_blocks();
      if (const auto result = attempt(call, allocation, then)) {
        ASSERT_TRUE(is_right(*result)) << "a wrong result without allocation " << allocation;
      } else {
        ++refusals;
        ASSERT_TRUE(is_untouched()) << "after allocation " << allocation;
      }
      if (::testing::Test::HasFailure()) return;
      const std::int64_t leaked = FailingAllocator::live_blocks() - blocks;
      ASSERT_LE(leaked, 0) << "after allocation " << allocation;
    }
    EXPECT_GT(refusals, 0);
  }
  EXPECT_EQ(open_files(), files);
}

class ShortOfMemory : public ::testing::TestWithParam<FileKind> {
 protected:
  void SetUp() override {
    drawing_.write(path_);
    file_ = contents(path_);
  }

  [[nodiscard]] bool is_the_file(std::span<const std::byte> bytes) const {
    return std::ranges::equal(bytes, std::as_bytes(std::span(file_)));
  }

  const Drawing drawing_{GetParam(), 9};
  const ScratchFolder folder_;
  const std::filesystem::path path_ = folder_.path() / (std::string("a.") + GetParam().extension);
  std::string file_;
};

TEST_P(ShortOfMemory, WritingAFile) {
  std::filesystem::remove(path_);
  fail_each_allocation([&] { return drawing_.write(path_), true; },
                       [&](bool) { return contents(path_) == file_ && remove(path_); },
                       [&] { return entries_in(folder_.path()) == 0; });
}

TEST_P(ShortOfMemory, Encoding) {
  const auto encode = [&] {
    std::vector<std::byte> bytes;
    drawing_.write_into(bytes);
    return bytes;
  };
  fail_each_allocation(encode, [&](const auto& bytes) { return is_the_file(bytes); });
}

TEST_P(ShortOfMemory, ReadingAFile) {
  const std::vector<int> samples = samples_of(read(path_));
  fail_each_allocation([&] { return read(path_); },
                       [&](const Image& image) { return samples_of(image) == samples; });
}

TEST_P(ShortOfMemory, DecodingKeepsAllThatTheFileSays) {
  const auto last_page = [&] {
    Reader reader(std::as_bytes(std::span(file_)), {.keep_exif = true});
    reader.seek(reader.pages() - 1);
    return std::pair(reader.stack().kind, reader.read());
  };
  const auto expected = last_page();
  fail_each_allocation(last_page, [&](const auto& found) {
    return found.first == expected.first && found.second.metadata == expected.second.metadata &&
           samples_of(found.second.image) == samples_of(expected.second.image);
  });
}

TEST_P(ShortOfMemory, AReaderCanTryAgain) {
  const std::vector<int> samples = samples_of(Reader(path_).read().image);
  for (std::int64_t allocation = 0; allocation == 0 || FailingAllocator::has_struck();
       ++allocation) {
    Reader reader(path_);
    if (attempt([&] { return reader.read(); }, allocation, Then::recovers)) continue;
    ASSERT_EQ(reader.position(), 0) << allocation;
    ASSERT_EQ(samples_of(reader.read().image), samples) << allocation;
  }
}

INSTANTIATE_TEST_SUITE_P(Files, ShortOfMemory, ::testing::ValuesIn(file_kinds()), name_of);

TEST(PipelinesShortOfMemory, ParsingAndPrinting) {
  const std::string_view text =
      "gray | divide (close 31 | convolve 1,2,1/2,4,2) | pad 1,2,3,$bottom fill=16,32,48";
  const std::string expected = Pipeline::parse(text).text();
  fail_each_allocation([&] { return Pipeline().then(Pipeline::parse(text)).text(); },
                       [&](const std::string& printed) { return printed == expected; });
}

TEST(PipelinesShortOfMemory, EveryStepOnTheCpu) {
  const Canvas input = awkward_frames({48, 32, 3});
  const ConstView image = input.view();
  for (const StepInfo& step : list_steps()) {
    SCOPED_TRACE(step.example);
    const Pipeline pipeline = Pipeline::parse(step.example);
    Options options{.device = Device::cpu()};
    for (const std::string& name : pipeline.variable_names())
      options.variables.push_back({name, image});
    // A pipeline of its own for each call, since a pipeline keeps what it has planned.
    const auto fresh = [&] { return Pipeline().then(pipeline); };
    if (pipeline.measures()) {
      const std::vector<double> values = pipeline.measure(image, options).values;
      fail_each_allocation([&] { return fresh().measure(image, options); },
                           [&](const Measurements& found) { return found.values == values; });
    } else {
      const std::vector<int> samples = samples_of(pipeline.run(image, options));
      fail_each_allocation([&] { return fresh().run(image, options); },
                           [&](const Image& found) { return samples_of(found) == samples; });
    }
  }
}

TEST(PipelinesShortOfMemory, PreparedRunsAndBatchesOnAllThreads) {
  const Canvas input = awkward_frames({400, 300, 3});
  const Pipeline pipeline = Pipeline::parse("gray | median 5 | threshold otsu | resize 16x16");
  const Options options{.device = Device::cpu()};
  const std::vector<int> samples = samples_of(pipeline.run(input.view(), options));
  const Prepared prepared = pipeline.prepare(input.view().format(), options);
  const auto run = [&] {
    Image result(prepared.output_format());
    prepared.run(input.view(), result);
    return result;
  };
  fail_each_allocation(run, [&](const Image& found) { return samples_of(found) == samples; });

  const std::vector<ConstView> batch{input.view()};
  fail_each_allocation([&] { return pipeline.run_batch(batch, options); },
                       [&](const auto& found) { return samples_of(found.at(0)) == samples; });
}

}  // namespace
}  // namespace pixfuse::test
