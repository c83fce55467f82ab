#pragma once

#include <memory>
#include <optional>
#include <string>

#include "core/out_of_memory.hpp"
#include "io/codec.hpp"
#include "io/picks.hpp"

namespace pixfuse {

namespace io {

/// Where images are put.
Device device_for(const ReadOptions& options);

/// A reader that has the whole file in memory, and so keeps no descriptor open.
Reader read_into_memory(const std::filesystem::path& path, const ReadOptions& options);

}  // namespace io

struct Reader::State {
  /// The next page, once its header has been read and has passed the limits.
  struct Selected {
    PageInfo info;
    int orientation = io::kUpright;  ///< What is still to be undone.
    Format decoded;                  ///< Upright, with all the samples of a pixel.
    std::optional<int> sample;       ///< The one of those that is kept, if one is picked.
    Meaning stated = {};             ///< By the header, whose `no_data` no sample need have.
  };

  template <class Origin>
  State(const Origin& origin, std::string prefix, const ReadOptions& options, bool hold = false);

  /// Runs `work`, and puts the file's name before an error.
  template <class Work>
  auto naming_the_file(Work work) {
    return prefixing_errors(prefix, work);
  }

  const Selected& select();
  /// Decodes the page as colours and as indices, to learn what its colours alone would lose.
  void survey_palette(const io::Header& header, io::Native& native);
  /// Whether the options and the kind of file let a GPU decode the next page.
  [[nodiscard]] bool suits_gpu() const;
  /// The GPU to offer that page to, if it is bound for `destination`.
  [[nodiscard]] std::optional<Device> gpu_for(Device destination) const;
  /// How it is coded, if it suits a GPU.
  std::optional<io::BaselineJpeg> baseline();

  /// Fills packed host memory of the format `Selected::decoded`.
  void decode_upright(const View& into);
  /// Decodes the next page on the CPU into memory of any kind, and moves on.
  Metadata decode(const View& into);
  Page decode();
  /// Moves on from a page that has been decoded.
  Metadata advance();

  std::string prefix;
  ReadOptions options;
  std::optional<io::Source> source;
  std::string_view format_name;
  std::unique_ptr<io::Decoder> decoder;
  ReadOptions index_options;
  std::unique_ptr<io::Decoder> index_decoder;  ///< For `survey_palette`, which opens it.
  io::Picks picks;
  Stack stack;
  std::vector<Series> series;
  std::int64_t position = 0;
  std::optional<Selected> selected;
  Meaning last_meaning;
  Profile last_profile;  ///< Pages that have the same one share it.
};

}  // namespace pixfuse
