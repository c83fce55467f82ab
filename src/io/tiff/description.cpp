#include "io/tiff/description.hpp"

#include <algorithm>

#include "io/text.hpp"
#include "io/tiff/imagej.hpp"
#include "io/tiff/ome.hpp"
#include "io/tiff/shaped.hpp"

namespace pixfuse::io {

std::int64_t TiffSeries::directory_for(std::int64_t page) const {
  if (!is_one_run() && directories[page] != kMissingPage) return directories[page];
  return *std::ranges::find_if(directories, [](auto each) { return each != kMissingPage; });
}

Description::Author author_of(std::string_view text) {
  using enum Description::Author;
  if (text.starts_with("ImageJ=")) return imagej;
  if (text.starts_with("{\"shape\"")) return tifffile;
  // Only a first look, which spares other texts from being parsed.
  return contains_any(text, {"<OME", ":OME ", ":OME>"}) ? ome : nobody;
}

TiffSeries plain_series(std::vector<std::int64_t> directories) {
  return {{.planes = std::ssize(directories)}, std::move(directories)};
}

Description read_description(const DirectoryChain& chain, std::string_view file_name) {
  const std::string text = chain.stack_description(0);
  Description found{.series = {}, .author = author_of(text)};
  switch (found.author) {
    case Description::Author::nobody: break;
    case Description::Author::imagej: read_imagej(text, chain, found); break;
    case Description::Author::ome: read_ome(text, chain, file_name, found); break;
    case Description::Author::tifffile: read_shaped(chain, found); break;
  }
  if (found.series.empty()) found.series.push_back(plain_series(chain.pages()));
  return found;
}

}  // namespace pixfuse::io
