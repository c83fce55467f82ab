#include "io/metadata/edits.hpp"

#include <functional>

#include "io/codec.hpp"
#include "io/metadata/exif.hpp"
#include "io/metadata/photoshop.hpp"
#include "io/metadata/sniff.hpp"
#include "io/metadata/xmp.hpp"
#include "io/orientation.hpp"

namespace pixfuse::io {
namespace {

using Kind = Block::Kind;
/// It removes a block by making its data empty.
using BlockEdit = std::function<void(Kind, std::string&)>;

/// EXIF and Photoshop's resources can hold each other, and XMP and IPTC.
void edit_nested(Kind kind, std::string& data, const BlockEdit& edit, int depth = 0) {
  constexpr int kMostDepth = 3;
  if (depth > kMostDepth) data.clear();
  if (data.empty()) return;
  const auto inner = [&](Kind inner_kind, std::string& inner_data) {
    edit_nested(inner_kind, inner_data, edit, depth + 1);
  };
  edit(kind, data);
  if (kind == Kind::exif) edit_blocks_in_exif(data, inner);
  if (kind == Kind::photoshop) edit_blocks_in_resources(data, inner);
}

void edit_blocks(Metadata& metadata, Native& native, const BlockEdit& edit) {
  for (const auto& [kind, bytes] :
       {std::pair(Kind::exif, &metadata.exif), {Kind::iptc, &metadata.iptc}}) {
    std::string data(as_text(*bytes));
    edit_nested(kind, data, edit);
    *bytes = copy_bytes(data);
  }
  edit_nested(Kind::xmp, metadata.xmp, edit);
  for (std::string& comment : metadata.comments) edit_nested(Kind::comment, comment, edit);
  std::erase(metadata.comments, "");
  for (Block& block : native.blocks) {
    if (block.kind != Kind::opaque) edit_nested(block.kind, block.data, edit);
  }
  std::erase_if(native.blocks, [](const Block& block) {
    return block.kind != Kind::opaque && block.data.empty();
  });
}

}  // namespace

void add_block(Metadata& metadata, Native& native, Kind kind, std::string name, std::string data) {
  if (kind == Kind::exif) data = std::string(bare_exif(data));
  if (kind == Kind::photoshop && metadata.iptc.empty()) metadata.iptc = copy_bytes(take_iptc(data));
  if (data.empty()) return;
  if (kind == Kind::exif && metadata.exif.empty()) {
    metadata.exif = copy_bytes(data);
  } else if (kind == Kind::iptc && metadata.iptc.empty()) {
    metadata.iptc = copy_bytes(data);
  } else if (kind == Kind::xmp && metadata.xmp.empty()) {
    metadata.xmp = std::move(data);
  } else {
    native.add({.name = std::move(name), .data = std::move(data), .kind = kind});
  }
}

void drop_pictures(Metadata& metadata, Native& native) {
  edit_blocks(metadata, native, [&](Kind kind, std::string& data) {
    if (kind == Kind::exif) drop_exif_pictures(data, native);
    if (kind == Kind::xmp) drop_xmp_pictures(data, native);
    if (kind == Kind::iptc) drop_iptc_pictures(data);
    if (kind == Kind::photoshop) drop_resource_pictures(data, native);
    if (kind == Kind::comment && (find_picture(data) || looks_like_pixels(data))) {
      native.lose("a picture in a comment");
      data.clear();
    }
  });
}

bool drop_location(Metadata& metadata, Native& native) {
  bool found = native.drop(about::kLocation);
  bool found_in_iptc = false;
  edit_blocks(metadata, native, [&](Kind kind, std::string& data) {
    if (kind == Kind::exif) found |= drop_exif_location(data);
    if (kind == Kind::xmp) found |= drop_xmp_location(data);
    if (kind == Kind::iptc) found_in_iptc |= drop_iptc_location(data);
    if (kind == Kind::photoshop && found_in_iptc) drop_iptc_digest(data);
    if (kind == Kind::comment && mentions_coordinates(data)) {
      found = true;
      data.clear();
    }
  });
  return found || found_in_iptc;
}

void drop_outdated(Metadata& metadata, Native& native, about::Subjects changed) {
  if (changed == 0) return;
  native.drop(changed);
  edit_blocks(metadata, native, [&](Kind kind, std::string& data) {
    if (kind == Kind::exif && (changed & about::kPositions) != 0) drop_exif_positions(data);
    if (kind == Kind::xmp) drop_xmp_about(data, changed);
    if (kind == Kind::photoshop && (changed & about::kFraming) != 0)
      drop_resource_paths(data, native);
  });
}

void mark_upright(Metadata& metadata, Native& native, int orientation) {
  edit_blocks(metadata, native, [](Kind kind, std::string& data) {
    if (kind == Kind::exif) mark_exif_upright(data);
    if (kind == Kind::xmp) mark_xmp_upright(data);
  });
  const about::Subjects of_axes =
      swaps_axes(orientation) ? about::kPixelSize | about::kPixelShape : 0;
  drop_outdated(metadata, native, about::kPositions | about::kFraming | of_axes);
}

void refresh(Metadata& metadata, Native& native, Size size) {
  std::optional<Resolution> resolution;
  if (!native.states(metadata.resolution)) {
    native.drop(about::kResolution);
    resolution = metadata.resolution;
  }
  edit_blocks(metadata, native, [&](Kind kind, std::string& data) {
    if (kind == Kind::exif) refresh_exif(data, size, resolution);
    if (kind == Kind::xmp) refresh_xmp(data, size, resolution);
    if (kind == Kind::photoshop && resolution) refresh_resources(data, *resolution);
  });
}

}  // namespace pixfuse::io
