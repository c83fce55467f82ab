#include "video/module/iso_fragments.hpp"

#include <string>

#include "video/bytes.hpp"
#include "video/module/iso_box.hpp"

namespace pixfuse::video {
namespace {

struct Fragment {
  std::uint32_t number = 0;
  std::int64_t decode_time = 0;
  std::int64_t delay = 0;  ///< Until it is shown.
  std::int64_t duration = 0;
  bool is_key = false;
  std::int64_t size = 0;

  /// A `moof` box for one sample of track 1, and the header of its `mdat` box.
  [[nodiscard]] std::string header() const {
    constexpr std::int64_t kHeaderSize = 112;
    constexpr std::uint32_t kOffsetsFromMoof = 0x020000;
    constexpr std::uint32_t kAllSampleFields = 0x000F01;
    constexpr std::uint32_t kVersion1 = 0x01000000;
    constexpr std::uint32_t kKeyFrame = 0x02000000;
    constexpr std::uint32_t kOtherFrame = 0x01010000;
    const auto word = [](std::int64_t value) { return big_endian(value, 4); };
    const Box run{"trun", word(kAllSampleFields) + word(1) + word(kHeaderSize) + word(duration) +
                              word(size) + word(is_key ? kKeyFrame : kOtherFrame) + word(delay)};
    const Box track{"traf",
                    "",
                    {{"tfhd", word(kOffsetsFromMoof) + word(1)},
                     {"tfdt", word(kVersion1) + big_endian(decode_time, 8)},
                     run}};
    const Box fragment{"moof", "", {{"mfhd", word(0) + word(number)}, track}};
    return fragment.bytes() + word(size + 8) + "mdat";
  }
};

std::string free_header(std::int64_t content) { return big_endian(content + 8, 4) + "free"; }

}  // namespace

IsoFragments::IsoFragments(Output& output, std::string_view movie) : output_(output) {
  output.patch(output.position() - 8, free_header(0));
  output.append(movie);
}

void IsoFragments::add(const AVPacket& packet, bool is_frame, const std::function<void()>& write) {
  if (is_frame && !first_stamp_) first_stamp_ = packet.dts;
  Fragment fragment{is_frame ? ++count_ : 0, packet.dts - first_stamp_.value_or(0),
                    packet.pts - packet.dts, packet.duration,
                    (packet.flags & AV_PKT_FLAG_KEY) != 0};
  const auto header = [&] { return is_frame ? fragment.header() : free_header(fragment.size); };

  // The muxer may change the data's size, so the header is filled in afterwards.
  const std::int64_t start = output_.position();
  output_.append(std::string(header().size(), '\0'));
  const std::int64_t data = output_.position();
  write();
  fragment.size = output_.position() - data;
  output_.patch(start, header());
}

}  // namespace pixfuse::video
