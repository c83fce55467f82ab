// Writing JPEG, through libjpeg-turbo.
#include "io/codec.hpp"
#include "io/jpeg/coding.hpp"
#include "io/jpeg/extras.hpp"

namespace pixfuse::io {
namespace {

class JpegEncoder final : public Encoder {
 public:
  explicit JpegEncoder(const Output& output) : output_(output) {}

  void add(const ConstView& page, const Metadata& metadata, const Native& native) override {
    const std::string_view stored = native.text(kJpegCoding);
    JpegCoding coding = stored.empty() ? JpegCoding() : JpegCoding(stored);
    coding.is_rgb = native.number("RGB") != 0;
    coding.override_with(output_.options);
    compress_jpeg(page, coding, metadata_segments(metadata, native, output_.remarks), output_.sink);
    output_.sink.write(jpeg_trailer(native));
  }

 private:
  Output output_;
};

}  // namespace

std::unique_ptr<Encoder> jpeg_encoder(const Output& output) {
  return std::make_unique<JpegEncoder>(output);
}

}  // namespace pixfuse::io
