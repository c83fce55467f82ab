// Which of PNG's colour types and depths a page is stored in.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/palette.hpp"

namespace pixfuse::io {

struct PngForm {
  /// The form of the page's own samples, as for a new file.
  PngForm(const Format& format, const WriteOptions& options);

  /// Takes on the source's form, as far as that holds the page.
  void follow_source(const ConstView& page, const Native& native, const WriteOptions& options,
                     Remarks& remarks);

  /// The same for an animation, whose frames share one form.
  void follow_source_in_any_frame(const Native& native, Remarks& remarks);

  /// Adds the palette's chunks, and mends or drops those that are written in terms of the form.
  void fit_chunks(std::vector<Block>& chunks, const ConstView& page, const Native& native);

  int colour_type;
  int depth;
  bool is_interlaced = false;
  std::optional<Indexed> indexed;
  /// The one colour that stands for transparency, as the chunk tRNS has it. Alpha is then left out.
  std::optional<std::string> transparent;
};

}  // namespace pixfuse::io
