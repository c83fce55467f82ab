// What the module makes. Each has a file.
#pragma once

#include <memory>
#include <string>

#include "video/module.hpp"

namespace pixfuse::video {

std::unique_ptr<Decoder> make_decoder(const DecodeRequest& request);
std::unique_ptr<Encoder> make_encoder(const EncodeRequest& request);
std::unique_ptr<Screen> make_screen(const std::string& title, int width, int height);

}  // namespace pixfuse::video
