#include "io/gpu_jpeg/scan.hpp"

#include <algorithm>
#include <cstring>

#include "core/numbers.hpp"
#include "io/gpu_jpeg/tables.hpp"
#include "io/jpeg/segments.hpp"

namespace pixfuse::io {
namespace {

/// The kernels count its bits in 31.
constexpr std::int64_t kLongestScan = (1 << 28) - 2 * kernels::kScanPadding;
constexpr int kRestartMarkers = 8;

/// A walk takes a few MCUs to fall into step. Longer subsequences need fewer rounds for that, and
/// shorter ones give work to more threads.
std::int64_t subsequence_bits(std::int64_t scan_bits, std::int64_t mcus) {
  constexpr std::int64_t kMcus = 5;
  constexpr std::int64_t kShortest = 512;
  constexpr std::int64_t kLongest = 8192;
  const std::int64_t wanted = std::clamp(kMcus * scan_bits / mcus, kShortest, kLongest);
  // A little shorter, they fill the last tile.
  const std::int64_t threads = round_up(ceil_div(scan_bits, wanted), kernels::kTileSubsequences);
  return std::max(scan_bits / std::max<std::int64_t>(threads, 1) + 1, 2 * wanted / 3);
}

}  // namespace

std::int64_t most_scan_bytes(const BaselineJpeg& jpeg, std::int64_t file_bytes) {
  const std::int64_t left = std::max<std::int64_t>(file_bytes - jpeg.scan_start, 0);
  return std::min({left, jpeg.blocks() * kernels::kMostBlockBytes, kLongestScan});
}

std::vector<std::uint32_t> unstuff_scan(const BaselineJpeg& jpeg, Window& file,
                                        std::span<std::byte> into) {
  const std::int64_t intervals = ceil_div(jpeg.mcus, jpeg.interval_mcus);
  std::vector<std::uint32_t> ends;
  std::size_t filled = 0;
  std::int64_t position = jpeg.scan_start;
  bool after_fill = false;  // an FF may stand before a marker, but not before coded data
  for (std::string_view part; (part = file.from(position)).size() >= 2;) {
    std::size_t at = 0;
    // The last byte waits for the next part, so that each FF is seen with what follows it.
    for (const std::size_t last = part.size() - 1; at < last;) {
      const std::size_t flag = std::min(part.find('\xFF', at), last);
      const int code = flag < last ? static_cast<unsigned char>(part[flag + 1]) : -1;
      const std::size_t count = flag - at + (code == 0 ? 1 : 0);
      if (count > into.size() - filled || (after_fill && code == 0)) return {};
      std::memcpy(into.data() + filled, part.data() + at, count);
      filled += count;
      after_fill = code == 0xFF;
      at = flag + (code < 0 ? 0 : after_fill ? 1 : 2);
      if (code <= 0 || after_fill) continue;

      const int restart = marker::kFirstRestart + static_cast<int>(ends.size() % kRestartMarkers);
      ends.push_back(static_cast<std::uint32_t>(filled));
      if (std::ssize(ends) < intervals && code == restart) continue;
      // Some cameras end the last interval with a restart marker too.
      const bool ends_picture =
          code == marker::kEndOfImage ||
          (code == restart && file.at(position + static_cast<std::int64_t>(at), 2) == "\xFF\xD9");
      return ends_picture && std::ssize(ends) == intervals ? ends : std::vector<std::uint32_t>();
    }
    position += static_cast<std::int64_t>(at);
  }
  return {};
}

std::vector<std::uint32_t> cut_scan(const BaselineJpeg& jpeg,
                                    std::span<const std::uint32_t> interval_ends) {
  const std::uint32_t scan_bits = 8 * interval_ends.back();
  const auto longest = static_cast<std::uint32_t>(subsequence_bits(scan_bits, jpeg.mcus));
  std::vector<std::uint32_t> cuts;
  cuts.reserve(scan_bits / longest + interval_ends.size() + 1);
  std::uint32_t start = 0;
  for (const std::uint32_t end : interval_ends) {
    cuts.push_back(start | kernels::kStartsInterval);
    for (start += longest; start < 8 * end; start += longest) cuts.push_back(start);
    start = 8 * end;
  }
  cuts.push_back(scan_bits | kernels::kStartsInterval);
  return cuts;
}

}  // namespace pixfuse::io
