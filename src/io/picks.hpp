// Which of a file's pages and samples `ReadOptions` picks.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "pixfuse/io.hpp"

namespace pixfuse::io {

/// Leads from the pages of a reader to those of its decoder, which has picked only series and
/// level.
class Picks {
 public:
  Picks() = default;
  /// `all` is what the file has, and must outlive this. Throws, listing that, if it lacks a pick.
  Picks(std::span<const Series> all, const ReadOptions& options);

  /// As `Reader::picked_series`.
  [[nodiscard]] const std::vector<Series>& series() const { return picked_; }
  /// As `Reader::stack`.
  [[nodiscard]] Stack stack() const;

  [[nodiscard]] PagePlace place_of(std::int64_t page) const;
  [[nodiscard]] std::int64_t decoder_page(std::int64_t page) const;
  /// The one sample to keep of each pixel, if any. Throws if such pixels lack it.
  [[nodiscard]] std::optional<int> sample_of(std::int64_t page, const Format& pixels) const;

 private:
  /// What is picked of one series.
  struct Part {
    std::int64_t series = 0;
    Stack::Place first;         ///< Of its first page.
    bool picks_sample = false;  ///< Whether the channel is not among its pages.
  };

  void add(std::int64_t series, const ReadOptions& options);
  /// As a message calls that series.
  [[nodiscard]] std::string owner_of(std::int64_t series) const;
  [[nodiscard]] std::size_t part_of(std::int64_t page) const;

  std::span<const Series> all_;
  std::optional<ChannelKey> channel_;
  std::vector<Series> picked_;
  std::vector<Part> parts_;  ///< One for each of `picked_`.
};

/// As in `2 channels (0 DAPI, 1 GFP); pick one with --channel, from 0 to 1`.
std::string offer_channels(const Stack& stack);
std::string offer_series(std::span<const Series> series);

}  // namespace pixfuse::io
