extern "C" {
#include <libavdevice/avdevice.h>
}

#include "video/module/av.hpp"
#include "video/module/parts.hpp"

namespace pixfuse::video {
namespace {

class FfmpegAndSdl final : public Module {
 public:
  FfmpegAndSdl() {
    capture_log();
    avdevice_register_all();
  }

  [[nodiscard]] std::unique_ptr<Decoder> decoder(const DecodeRequest& request) const override {
    return make_decoder(request);
  }
  [[nodiscard]] std::unique_ptr<Encoder> encoder(const EncodeRequest& request) const override {
    return make_encoder(request);
  }
  [[nodiscard]] std::unique_ptr<Screen> screen(const std::string& title, int width,
                                               int height) const override {
    return make_screen(title, width, height);
  }
};

}  // namespace
}  // namespace pixfuse::video

const pixfuse::video::Module* pixfuse_video_module(int version) {
  if (version != pixfuse::video::kModuleVersion) return nullptr;
  static const pixfuse::video::FfmpegAndSdl module;
  return &module;
}
