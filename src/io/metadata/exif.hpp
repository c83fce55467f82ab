// EXIF data, from its byte-order mark on. It is patched where it lies, since maker notes hold
// offsets that moving would break. As in viewers, a damaged tag counts as absent.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "io/metadata/native.hpp"

namespace pixfuse::io {

/// Without the `Exif` and two zeros that JPEG puts first, and some writers of other formats too.
std::string_view bare_exif(std::string_view data);

/// From 1 (upright) to 8. Nothing if it is not stated.
std::optional<int> exif_orientation(std::string_view exif);
/// EXIF with only what it takes to show the picture rightly; empty if that is nothing.
std::string exif_for_viewing(int orientation, std::optional<Resolution> resolution = {});
/// Cameras say so instead of embedding the profile.
bool names_adobe_rgb(std::string_view exif);
std::optional<Resolution> exif_resolution(std::string_view exif);
bool has_maker_note(std::string_view exif);

/// Makes the data say that the image is upright, so that no viewer turns it again.
void mark_exif_upright(std::string& exif);
/// Brings the size that the data states up to date, and the resolution if one is given.
void refresh_exif(std::string& exif, Size size, std::optional<Resolution> resolution);

// These are in exif_removal.cpp.

/// Removes the thumbnail and all other pictures, and the bytes that no tag refers to.
void drop_exif_pictures(std::string& exif, Native& native);
/// Returns whether there was a location.
bool drop_exif_location(std::string& exif);
/// Removes the tags that say where the subject is in the picture.
void drop_exif_positions(std::string& exif);

/// Lets `edit` change the XMP, IPTC and Photoshop resources that EXIF can hold.
void edit_blocks_in_exif(std::string& exif,
                         const std::function<void(Block::Kind, std::string&)>& edit);

/// What a tag of TIFF or EXIF holds.
Block::Kind kind_of_tag(int tag);

}  // namespace pixfuse::io
