// Photoshop's image resources, which JPEG, TIFF and PNG can hold, and IPTC's datasets, which are
// usually one of them.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "io/metadata/native.hpp"

namespace pixfuse::io {

/// Takes the datasets out of the resources, and returns them.
std::string take_iptc(std::string& resources);
/// The datasets as a resource; empty if there are none.
std::string iptc_resource(std::string_view iptc);

/// Lets `edit` change the EXIF, XMP and IPTC among the resources.
void edit_blocks_in_resources(std::string& resources,
                              const std::function<void(Block::Kind, std::string&)>& edit);

void drop_resource_pictures(std::string& resources, Native& native);
/// For a picture whose framing has changed. A path is someone's work, and so a loss.
void drop_resource_paths(std::string& resources, Native& native);
/// For datasets that have changed, which would else seem to be out of step with the XMP.
void drop_iptc_digest(std::string& resources);
void refresh_resources(std::string& resources, Resolution resolution);

void drop_iptc_pictures(std::string& iptc);
/// Returns whether a place was named.
bool drop_iptc_location(std::string& iptc);

}  // namespace pixfuse::io
