#include "io/tiff/chain.hpp"

#include <tiff.h>

#include <algorithm>
#include <array>

#include "io/tiff/description.hpp"

namespace pixfuse::io {

void DirectoryChain::add(std::uint64_t offset, bool is_auxiliary) {
  offsets_.push_back(offset);
  auxiliary_.push_back(is_auxiliary);
}

std::vector<std::int64_t> DirectoryChain::pages() const {
  const bool has_pages = std::find(auxiliary_.begin(), auxiliary_.end(), false) != auxiliary_.end();
  std::vector<std::int64_t> indices;
  for (std::int64_t i = 0; i < size(); ++i) {
    if (!has_pages || !auxiliary_[i]) indices.push_back(i);
  }
  return indices;
}

std::int64_t DirectoryChain::number(std::span<const TagField> fields, int tag,
                                    std::int64_t otherwise) const {
  const std::optional<TagField> field = find_field(fields, tag);
  return field ? reader_.number(*field) : otherwise;
}

PageShape DirectoryChain::shape(std::span<const TagField> fields) const {
  const std::int64_t samples = std::max<std::int64_t>(number(fields, TIFFTAG_SAMPLESPERPIXEL), 1);
  return {{number(fields, TIFFTAG_IMAGEWIDTH), number(fields, TIFFTAG_IMAGELENGTH)},
          samples,
          samples > 1 && number(fields, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE};
}

std::string_view DirectoryChain::resolution_unit(std::int64_t index) const {
  // The last two are DNG's, which tifffile offers, and libtiff takes for inches.
  constexpr std::array<std::string_view, 6> kUnits{"in", "", "in", "cm", "mm", "um"};
  const std::int64_t unit = number(fields(index), TIFFTAG_RESOLUTIONUNIT);
  return kUnits[unit < std::ssize(kUnits) ? unit : 0];
}

std::string DirectoryChain::stack_description(std::int64_t index) const {
  int left = 2;  // a hostile file may repeat one long text thousands of times
  for (const TagField& field : fields(index)) {
    if (field.tag != TIFFTAG_IMAGEDESCRIPTION || left-- <= 0) continue;
    const std::string_view text = reader_.raw(field);
    if (is_stack_description(text)) return std::string(text.substr(0, text.find('\0')));
  }
  return {};
}

}  // namespace pixfuse::io
