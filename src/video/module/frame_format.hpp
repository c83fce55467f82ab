// How an encoder's frames are laid out and tagged: pixel format, colours and field order.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "video/module.hpp"
#include "video/module/av.hpp"
#include "video/module/original.hpp"
#include "video/module/remarks.hpp"

namespace pixfuse::video {

bool can_take(const AVCodec& codec, AVPixelFormat format);
/// The one that the settings name, or else the usual one for the request's frames.
AVPixelFormat choose_pixels(const EncodeRequest& request, const AVCodec& codec,
                            std::vector<std::string>& notes);
/// The encoder's pixel format that holds the same samples as the original's. Empty if it has none.
std::optional<AVPixelFormat> pixels_like(const Original& original, const AVCodec& codec);
/// False if the pipeline has added colour, alpha or depth, or made a size that does not suit it.
bool has_room_for(const Format& image, AVPixelFormat format, AVCodecID codec);

/// Whether the codec's own stream states its matrix and range, in any container.
bool states_own_colours(AVCodecID codec);
/// Tags an encoder, whose pixel format is set, as readers will take its frames.
void set_colours(const EncodeRequest& request, AVCodecContext& codec);
/// Keeps the original's colour tags, where the pixel format is of its kind.
void copy_colours(const AVFrame& original, AVCodecContext& codec);
/// Marks the frames as interlaced, if they still are and the format can say so. `like` is the
/// original whose codec is kept, or null.
void set_field_order(const EncodeRequest& request, const Original* like, AVCodecContext& codec,
                     Remarks& remarks);

}  // namespace pixfuse::video
