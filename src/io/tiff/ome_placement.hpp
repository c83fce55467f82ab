// Which directory holds which plane of an OME image, as its `TiffData` elements say.
#pragma once

#include <pugixml.hpp>
#include <set>
#include <string>
#include <vector>

#include "io/tiff/description.hpp"

namespace pixfuse::io {

/// The planes of one image that lie in this file.
struct Placement {
  /// The smallest stack that has them all. It is less than was announced if the microscope was
  /// stopped early, or if other files have the rest.
  Stack stack;
  Stack::Place first;  ///< Where that starts in the stack that was announced.
  std::vector<std::int64_t> directories;
  bool goes_on_elsewhere = false;
};

class PlanePlacer {
 public:
  PlanePlacer(pugi::xml_node root, const DirectoryChain& chain, std::string_view file_name);

  /// The directory of one of its planes, if any is here.
  [[nodiscard]] std::optional<std::int64_t> any_directory(pugi::xml_node pixels) const;
  /// Nothing if none of its planes is here. Throws if far too many are missing or shared.
  std::optional<Placement> place(pugi::xml_node pixels, const Stack& announced);

  /// The pages that no image has claimed.
  [[nodiscard]] std::vector<std::int64_t> unclaimed() const;
  /// The names of the files that hold planes.
  [[nodiscard]] const std::set<std::string>& file_names() const { return file_names_; }
  /// Whether there are several, and nothing tells which of them this is.
  [[nodiscard]] bool is_lost() const { return is_lost_; }

 private:
  struct Claim {
    std::int64_t page;
    std::int64_t directory;
  };

  [[nodiscard]] bool is_here(pugi::xml_node data) const;
  std::vector<Claim> claims_of(pugi::xml_node pixels, const Stack& announced);
  void spend(std::int64_t pages);

  const DirectoryChain& chain_;
  std::vector<bool> claimed_;
  std::set<std::string> file_names_;
  std::optional<std::string> own_uuid_;  ///< Only if planes lie in several files.
  bool is_lost_ = false;
  bool has_tiff_data_ = false;
  std::int64_t next_ = 0;  ///< Without any `TiffData`, images take the directories in turn.
  std::int64_t budget_;
};

}  // namespace pixfuse::io
