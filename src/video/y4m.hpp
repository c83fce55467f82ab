// YUV4MPEG2: a line of text, then raw planes with a line before each frame. It states no matrix,
// and other programs take it for BT.601.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "pixfuse/video.hpp"
#include "video/codec.hpp"
#include "video/module.hpp"

namespace pixfuse::video {

inline constexpr std::string_view kY4mSignature = "YUV4MPEG2 ";

/// `reopen` is as in a `DecodeRequest`.
std::unique_ptr<Decoder> y4m_decoder(std::shared_ptr<Input> input, const VideoReadOptions& options,
                                     std::function<std::shared_ptr<Input>()> reopen = {});
std::unique_ptr<Encoder> y4m_encoder(const EncodeRequest& request);

}  // namespace pixfuse::video
