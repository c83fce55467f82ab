#include "io/files.hpp"

namespace pixfuse::test {
namespace {

using namespace std::string_literals;

constexpr std::size_t kHeaderAt = 8;
constexpr std::size_t kAfterHeader = 33;
constexpr std::size_t kEndChunkBytes = 12;

std::string big_endian(std::uint32_t value) {
  std::string bytes;
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(value >> shift);
  return bytes;
}

std::string chunk(const std::string& name, const std::string& data) {
  std::uint32_t crc = ~0U;
  for (const unsigned char byte : name + data) {
    crc ^= byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0xEDB88320);
  }
  return big_endian(data.size()) + name + data + big_endian(~crc);
}

std::string small_png() { return encoded(awkward_frames({9, 9, 1}).view(), "png"); }

std::string with_header(std::uint32_t width, std::uint32_t height, char depth, char colour_type) {
  const std::string header = big_endian(width) + big_endian(height) + depth + colour_type;
  return small_png().replace(kHeaderAt, kAfterHeader - kHeaderAt,
                             chunk("IHDR", header + "\0\0\0"s));
}

std::string with_chunk(const std::string& name, const std::string& data) {
  return small_png().insert(kAfterHeader, chunk(name, data));
}

TEST(Png, FindsAnOrientationThatFollowsThePixels) {
  const std::vector<std::uint8_t> levels{7, 8};
  std::string file = encoded({levels.data(), {2, 1}}, "png");
  file.insert(file.size() - kEndChunkBytes, chunk("eXIf", exif_with(3, false)));
  EXPECT_THAT(samples_of(decoded(file)), ElementsAre(8, 7));
}

TEST(Png, RefusesMoreThanItsDataCouldHold) {
  EXPECT_THAT(decoding_refusal(Category::file, with_header(90'000, 90'000, 8, 2)),
              HasSubstr("truncated"));
  EXPECT_THAT(decoding_refusal(Category::file, with_chunk("acTL", big_endian(2) + big_endian(0))),
              HasSubstr("announces 2 frames"));
}

TEST(Png, HasNoAlphaFromATransparentColourThatLibpngDrops) {
  const Canvas original = awkward_frames({4, 3, 3});
  const std::string misplaced = chunk("tRNS", std::string(6, '\1')) + chunk("PLTE", "rgb");
  const Image image = decoded(encoded(original.view(), "png").insert(kAfterHeader, misplaced));
  EXPECT_EQ(samples_of(Pipeline().channels({0, 1, 2}).run(image)), samples_of(original.view()));
}

TEST(Png, RefusesASecondHeaderThatWouldDeepenAnAnimationsFrames) {
  std::vector<std::byte> bytes;
  Writer writer(bytes, "png", {}, {.kind = Stack::Kind::animation});
  writer.add(awkward_frames({9, 9, 1}).view());
  writer.finish();
  std::string file(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  file.insert(file.size() - kEndChunkBytes,
              chunk("IHDR", big_endian(9) + big_endian(9) + "\20\0\0\0\0"s));
  EXPECT_THAT(decoding_refusal(Category::file, file), HasSubstr("two headers"));
}

TEST(Png, FailsRatherThanLoseADamagedTransparentLevel) {
  std::string file = with_chunk("tRNS", "\0\7"s);
  file[kAfterHeader + 9] = '\6';
  EXPECT_THAT(decoding_refusal(Category::file, file), HasSubstr("tRNS: CRC error"));
}

TEST(Png, CarriesAProfileThatLibpngWouldDrop) {
  const auto through_png = [](std::size_t size) {
    std::string text(size, '\0');  // so it states a size of 0
    const auto bytes = std::as_bytes(std::span(text.replace(16, 4, "GRAY")));
    const Metadata metadata{{bytes.begin(), bytes.end()}};
    const auto file = encode(awkward_frames({9, 9, 1}).view(), "png", {}, metadata);
    return Reader(file).read().metadata == metadata;
  };
  EXPECT_TRUE(through_png(131));
  EXPECT_TRUE(through_png(16 << 20));
  EXPECT_FALSE(through_png((16 << 20) + 1));
  for (const std::string& damaged : {""s, "name"s, "name\0"s, "name\0\0no deflate"s})
    EXPECT_EQ(samples_of(decoded(with_chunk("iCCP", damaged))), samples_of(decoded(small_png())));
}

TEST(Png, KeepsAlphaAtBothDepths) {
  for (const Type type : {Type::u8, Type::u16}) {
    for (const int channels : {2, 4}) {
      const Canvas original = awkward_frames({13, 5, channels, type, ChannelOrder::rgb, true});
      const Image image = decoded(encoded(original.view(), "png"));
      EXPECT_EQ(image.format(), original.view().format());
      EXPECT_EQ(samples_of(image), samples_of(original.view()));
    }
  }
}

TEST(Png, ATransparentLevelBecomesAlpha) {
  const std::vector<std::uint8_t> levels{7, 8};
  const std::string file =
      encoded({levels.data(), {2, 1}}, "png").insert(kAfterHeader, chunk("tRNS", "\0\7"s));
  EXPECT_TRUE(decoded(file).format().alpha);
  EXPECT_THAT(samples_of(decoded(file)), ElementsAre(7, 0, 8, 255));
}

TEST(Png, SkipsUnknownChunksOnlyIfTheyAreAncillary) {
  EXPECT_EQ(samples_of(decoded(with_chunk("abCd", "note"))), samples_of(decoded(small_png())));
  EXPECT_THAT(decoding_refusal(Category::file, with_chunk("AbCd", "")), HasSubstr("critical"));
}

TEST(Png, NamesWhatIsWrongWithAHeader) {
  EXPECT_THAT(decoding_refusal(Category::file, with_header(9, 9, 3, 0)), HasSubstr("bit depth"));
  EXPECT_THAT(decoding_refusal(Category::file, with_header(9, 9, 8, 1)), HasSubstr("color type"));
}

TEST(Png, FailsWhenRowsAreMissing) {
  EXPECT_THAT(decoding_refusal(Category::file, with_header(9, 10, 8, 0)),
              HasSubstr("Not enough image data"));
}

TEST(Png, RefusesAGiantHeaderBeforeAllocating) {
  EXPECT_THAT(decoding_refusal(Category::limit, with_header(100'000, 100'000, 8, 2)),
              HasSubstr("--max-pixels"));
  EXPECT_THAT(decoding_refusal(Category::limit, with_header(2'000'000'000, 1, 8, 0)),
              HasSubstr("a side"));
}

TEST(Png, TakesSidesBeyondTheDefaultOfLibpng) {
  const Canvas wide = awkward_frames({1'000'001, 1});
  EXPECT_EQ(samples_of(decoded(encoded(wide.view(), "png"))), samples_of(wide.view()));
}

}  // namespace
}  // namespace pixfuse::test
