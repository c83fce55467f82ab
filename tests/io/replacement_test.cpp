#include "io/replacement.hpp"

#include <random>

#include "io/file_writer.hpp"
#include "io/files.hpp"
#include "io/metadata/sniff.hpp"
#include "io/samples.hpp"

namespace pixfuse::test {
namespace {

using namespace std::string_literals;

std::string replaced(std::string_view file, std::string_view extension, std::string_view steps) {
  constexpr auto kPurpose = io::FileWriter::Purpose::replacement;
  const Pipeline pipeline = Pipeline::parse(steps);
  Reader reader(std::as_bytes(std::span(file)), {.keep_all = true});
  EXPECT_THAT(io::losses_in_place(reader, pipeline, {}, {}), ElementsAre());
  io::FileWriter::check(extension, {}, pipeline.output_format(reader.peek().format), reader.stack(),
                        kPurpose);
  std::vector<std::byte> bytes;
  const io::File stream = io::open_in_memory(bytes);
  io::FileWriter writer(extension, {}, reader.stack(), kPurpose, [&] { return stream.get(); });
  while (!reader.at_end()) {
    const Page page = reader.read();
    writer.add(pipeline.run(page.image),
               metadata_after(pipeline, page.image.format(), page.metadata));
  }
  writer.finish();
  io::flush(stream.get());
  return std::string(io::as_text(bytes));
}

TEST(Replacement, OfNetpbmTakesTheKindThatHoldsTheResult) {
  EXPECT_EQ(replaced("P1 2 1 1 0", "pbm", "flip horizontal"), "P1\n2 1\n0 1\n");
  EXPECT_EQ(replaced("P1 2 1 1 0", "pbm", "add 9"), "P2\n2 1\n255\n9 255\n");
  EXPECT_EQ(replaced("P5 1 1 255 \7", "pgm", "rgb"), "P6\n1 1\n255\n\7\7\7");
  EXPECT_EQ(replaced("P2 1 1 3 1", "pgm", "add 9"), "P2\n1 1\n255\n94\n");
}

TEST(Replacement, OfFilesInARowIsAsManyFiles) {
  for (const char* extension : {"jpg", "png", "webp", "bmp", "ppm"}) {
    const std::string first = encoded(awkward_frames({9, 4, 3}).view(), extension);
    const std::string second = encoded(awkward_frames({5, 6, 3}).view(), extension);
    EXPECT_EQ(replaced(first + second, extension, "invert"),
              replaced(first, extension, "invert") + replaced(second, extension, "invert"))
        << extension;
  }
}

TEST(Replacement, PacksAnySamplesThatWereUnpacked) {
  using enum io::SampleCode::Kind;
  constexpr std::int64_t kCount = 64;
  std::vector<io::SampleCode> codes{{integer, 8}, {integer, 16}};
  for (int bits = 1; bits <= 16; ++bits) codes.push_back({natural, bits});
  std::mt19937 random(3);
  for (const io::SampleCode code : codes) {
    std::vector<std::byte> stored(kCount * code.bits / 8);
    for (std::byte& each : stored) each = static_cast<std::byte>(random());
    std::vector<std::byte> samples(4 * kCount);
    std::vector<std::byte> again(stored.size());
    io::unpack_samples(stored.data(), code, kCount, samples.data());
    EXPECT_TRUE(io::pack_samples(samples.data(), code, kCount, again.data())) << code.bits;
    EXPECT_EQ(again, stored) << code.bits;
  }
}

TEST(Sniffing, FindsAJpegAmongNoiseAndNothingInNoiseAlone) {
  const std::string jpeg = encoded(awkward_frames({8, 8, 3}).view(), "jpg");
  std::mt19937 random(5);
  for (int round = 0; round < 20; ++round) {
    std::string noise(1 << 15, '\0');
    for (char& each : noise) each = static_cast<char>(random());
    EXPECT_FALSE(io::find_picture(noise) || io::looks_like_pixels(noise) ||
                 io::mentions_coordinates(noise));
    const std::size_t at = random() % noise.size();
    const io::Extent found = io::find_picture(noise.insert(at, jpeg)).value_or(io::Extent());
    EXPECT_EQ(std::pair(found.start, found.end), std::pair(at, at + jpeg.size()));
  }
}

}  // namespace
}  // namespace pixfuse::test
