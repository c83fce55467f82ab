// An AVI is a chain of chunks, each of which states its size. The frames are those in `movi` lists.
#include <algorithm>
#include <limits>
#include <optional>

#include "video/bytes.hpp"
#include "video/module/loss_check.hpp"

namespace pixfuse::video {
namespace {

class AviLossCheck final : public LossCheck {
 public:
  using Peek = std::function<std::string(std::int64_t, std::int64_t)>;

  explicit AviLossCheck(Peek peek) : peek_(std::move(peek)) {}

  void see(std::int64_t position, std::string_view bytes) override {
    const std::int64_t end = position + std::ssize(bytes);
    if (!bytes.empty()) seen_end_ = std::max(seen_end_, end);
    while (!is_broken_ && wanted() >= position && wanted() < end) {
      header_ += bytes.substr(wanted() - position, kHeaderBytes - header_.size());
      if (header_.size() == kHeaderBytes) step();
    }
  }

  void check(const AVPacket& packet, const AVStream& stream) override {
    if (stream.codecpar->codec_type != AVMEDIA_TYPE_VIDEO || packet.pos < 0) return;
    // A stamp counts its stream's chunks, the empty ones of dropped frames included.
    lacks_frames_ = packet.dts != AV_NOPTS_VALUE && packet.dts + 1 < stream.nb_frames;
    const std::int64_t next_chunk = packet.pos + packet.size + 1;
    follow_to(next_chunk);
    // Some writers break the chain and lose nothing, so only zeros count before the end.
    if (lacks_frames_ && is_broken_ && chunk_ <= next_chunk && chunk_ < frames_end_ &&
        is_zeros(header_.substr(0, 2))) {
      fail_broken();
    }
  }

  void check_end() override {
    follow_to(std::numeric_limits<std::int64_t>::max());
    if (is_broken_ && chunk_ < frames_end_ && lacks_frames_) fail_broken();
    if (seen_end_ < frames_end_ && peek_(frames_end_ - 1, 1).empty())
      fail_damaged("it ends before its last frames");
  }

 private:
  /// A chunk's name and size, and a list's type.
  static constexpr std::size_t kHeaderBytes = 12;

  [[nodiscard]] std::int64_t wanted() const { return chunk_ + std::ssize(header_); }

  [[noreturn]] void fail_broken() const { fail_damaged("frames are lost at byte ", chunk_); }

  void follow_to(std::int64_t position) {
    while (!is_broken_ && chunk_ <= position) {
      const std::string bytes = peek_(wanted(), kHeaderBytes);
      if (bytes.empty()) return;
      see(wanted(), bytes);
    }
  }

  /// Goes into a list of frames, or else past the chunk.
  void step() {
    const std::string name = header_.substr(0, 4);
    const std::string type = name == "LIST" ? header_.substr(8) : "";
    is_broken_ = std::ranges::any_of(name, [](char c) { return c < ' ' || c > '~'; });
    if (is_broken_) return;
    const std::string reversed(header_.rbegin(), header_.rend());
    const auto size = static_cast<std::int64_t>(number_at(reversed, 4, 4));
    // A writer that was stopped, or wrote to a pipe, has left this size or 0.
    constexpr std::int64_t kUnknownSize = 0xFFFF'FFFF;
    if (type == "movi" && size != kUnknownSize) frames_end_ = chunk_ + 8 + size;
    const std::int64_t length = name == "RIFF" || type == "movi" ? 12 : 8 + size + size % 2;
    chunk_ += length;
    header_.erase(0, std::min<std::size_t>(length, kHeaderBytes));
  }

  Peek peek_;
  std::int64_t chunk_ = 0;       ///< Where the chunk starts that is looked at next,
  std::string header_;           ///< and as much of its header as has been seen.
  bool is_broken_ = false;       ///< Whether there is no chunk at `chunk_`.
  std::int64_t frames_end_ = 0;  ///< Where the latest `movi` list says that it ends.
  std::int64_t seen_end_ = 0;
  bool lacks_frames_ = false;  ///< Whether the header states more frames than have come.
};

}  // namespace

std::unique_ptr<LossCheck> avi_loss_check(
    std::function<std::string(std::int64_t, std::int64_t)> peek) {
  return std::make_unique<AviLossCheck>(std::move(peek));
}

}  // namespace pixfuse::video
