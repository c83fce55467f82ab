// Changes to all of a page's metadata, in whichever syntax it is, and wherever that is nested.
#pragma once

#include <string>

#include "io/metadata/native.hpp"

namespace pixfuse::io {

/// Adds what a decoder has found. The first EXIF, XMP and IPTC go to `metadata`, from where any
/// format can take them. Further ones stay with the format, under `name`.
void add_block(Metadata& metadata, Native& native, Block::Kind kind, std::string name,
               std::string data);

/// Removes every picture, since it would show what has been cropped or masked. One that is more
/// than a preview is named as a loss.
void drop_pictures(Metadata& metadata, Native& native);

/// Returns whether there was a location.
bool drop_location(Metadata& metadata, Native& native);
/// Whether `drop_location` would find one.
inline bool states_location(Metadata metadata, Native native) {
  return drop_location(metadata, native);
}

/// Removes what speaks of something that has changed.
void drop_outdated(Metadata& metadata, Native& native, about::Subjects changed);

/// For a page that has been turned upright, so that no viewer turns it again.
void mark_upright(Metadata& metadata, Native& native, int orientation);

/// Makes every statement of the size and the resolution agree with the page that is written.
void refresh(Metadata& metadata, Native& native, Size size);

}  // namespace pixfuse::io
