// Reading JPEG, through libjpeg-turbo, which writes straight into the image.
#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/interrupt.hpp"
#include "core/numbers.hpp"
#include "io/codec.hpp"
#include "io/colour/profiles.hpp"
#include "io/ink.hpp"
#include "io/jpeg/attachments.hpp"
#include "io/jpeg/extras.hpp"
#include "io/jpeg/input.hpp"
#include "io/jpeg/markers.hpp"
#include "io/jpeg/segments.hpp"
#include "io/metadata/exif.hpp"
#include "io/metadata/xmp.hpp"
#include "io/orientation.hpp"
#include "io/text.hpp"

namespace pixfuse::io {
namespace {

/// Each scan costs a pass over the image, so a small file of many scans could take hours.
constexpr int kMaxScans = 500;
/// The rows that are decoded at a time, where they cannot go straight into the image.
constexpr std::int64_t kBandRows = 64;

using Session = JpegSession<jpeg_decompress_struct>;

void limit_scans(j_common_ptr state) {
  if (reinterpret_cast<j_decompress_ptr>(state)->input_scan_number > kMaxScans) {
    static_cast<ErrorTrap*>(state->client_data)
        ->spring("the JPEG is over the limit of 500 scans", Category::limit);
  }
}

/// JPEG stores inks inverted, as Photoshop began to. `rgb` may be `cmyk`.
void cmyk_to_rgb(const std::uint8_t* cmyk, std::int64_t pixels, std::uint8_t* rgb) {
  for (std::int64_t i = 0; i < pixels; ++i) {
    const std::uint8_t black = cmyk[4 * i + 3];
    for (int c = 0; c < 3; ++c) rgb[3 * i + c] = light_through(cmyk[4 * i + c], black);
  }
}

class JpegDecoder final : public Decoder {
 public:
  explicit JpegDecoder(Source& source) : source_(source) {
    progress_.progress_monitor = limit_scans;
  }

  Header select(std::int64_t /*page*/) override {
    session_.emplace("cannot decode the JPEG", source_.in_memory() ? nullptr : source_.file());
    input_.emplace(source_);
    has_started_ = false;
    auto& jpeg = session_->state;
    bool keeps_coefficients = false;
    session_->trap.run([&] {
      jpeg_create_decompress(&jpeg);
      jpeg.progress = &progress_;
      input_->attach(jpeg);
      keep_metadata_markers(jpeg);
      jpeg_read_header(&jpeg, TRUE);
      keeps_coefficients = jpeg_has_multiple_scans(&jpeg) != 0;
    });
    if (jpeg.out_color_space == JCS_UNKNOWN) {
      fail(Category::unsupported, "a JPEG of ", jpeg.num_components,
           " components is not supported");
    }
    if (jpeg.data_precision != 8) {
      fail(Category::unsupported, jpeg.data_precision,
           "-bit JPEG is not supported; convert it to PNG");
    }
    Header header{{jpeg.image_width, jpeg.image_height, std::min(jpeg.num_components, 3)},
                  metadata()};
    const std::optional<int> stated = exif_orientation(as_text(header.metadata.exif));
    header.orientation = stated ? *stated : orientation_in_xmp();
    if (jpeg.out_color_space == JCS_CMYK) ink_profile_ = header.metadata.profile;
    header.scratch_bytes = JpegInput::kBlockBytes + 2 * kBandRows * 4 * header.format.width;
    if (keeps_coefficients)
      header.scratch_bytes += blocks(jpeg.num_components) * std::int64_t{sizeof(JBLOCK)};
    return header;
  }

  void read_extras(Metadata& metadata, Native& native) override {
    Window file(source_);
    read_jpeg_extras(file, metadata, native);
    if (session_->state.jpeg_color_space == JCS_RGB) native.storage.emplace("RGB", "1");
    if (session_->state.num_components != 4) return;
    native.lose("CMYK inks");
    native.drop(about::kStorage);
  }

  std::optional<std::int64_t> end_of_file(std::int64_t start) override {
    Window file(source_);
    return find_attachments(file, start).end;
  }

  /// With Huffman codes, each block costs at least a bit.
  void check_length() override {
    if (session_->state.arith_code == 0 && source_.size() < blocks(1) / 8) fail_truncated();
  }

  std::optional<Size> shrink(Size least) override {
    auto& jpeg = session_->state;
    for (const std::int64_t factor : {8, 4, 2}) {
      if (jpeg.image_width / factor < least.width || jpeg.image_height / factor < least.height)
        continue;
      jpeg.scale_num = 1;
      jpeg.scale_denom = static_cast<unsigned>(factor);
      session_->trap.run([&] { jpeg_calc_output_dimensions(&jpeg); });
      return Size{jpeg.output_width, jpeg.output_height};
    }
    return std::nullopt;
  }

  std::optional<BaselineJpeg> baseline() override {
    if (!is_baseline(session_->state)) return std::nullopt;
    start();  // which checks the tables and the sampling
    return describe_baseline(session_->state, input_->position());
  }

  void decode(const View& stored) override { decode_turned(stored, kUpright); }

  [[nodiscard]] bool turns() const override { return true; }

  void decode_turned(const View& upright, int orientation) override {
    auto& jpeg = session_->state;
    start();
    input_->check_complete(jpeg);  // a file of several scans has been read to its end by now
    const std::int64_t height = jpeg.output_height;
    if (orientation == kUpright && jpeg.out_color_space != JCS_CMYK) {
      read_rows(upright, height);
    } else {
      Image band({jpeg.output_width, kBandRows, jpeg.output_components});
      auto* samples = reinterpret_cast<std::uint8_t*>(band.view().data());
      const std::optional<ToSrgb> to_srgb =
          ToSrgb::through(ink_profile_, {.is_cmyk = true, .is_inverted = true});
      std::vector<std::byte> converted(to_srgb ? 3 * kBandRows * jpeg.output_width : 0);
      for (std::int64_t y = 0; y < height; y += kBandRows) {
        const Format rows{jpeg.output_width, std::min(kBandRows, height - y),
                          upright.format().channels};
        read_rows(band, rows.height);
        if (to_srgb) {
          to_srgb->convert(band.view().data(), rows.width * rows.height, converted.data());
        } else if (jpeg.out_color_space == JCS_CMYK) {
          cmyk_to_rgb(samples, rows.width * rows.height, samples);
        }
        place_upright({to_srgb ? converted.data() : band.view().data(), rows}, y, orientation,
                      upright);
      }
    }
    session_->trap.run([&] { jpeg_finish_decompress(&jpeg); });
    session_.reset();
    input_.reset();
  }

 private:
  void start() {
    if (std::exchange(has_started_, true)) return;
    session_->trap.run([&] { jpeg_start_decompress(&session_->state); });
  }

  /// Of the first so many components.
  [[nodiscard]] std::int64_t blocks(int components) const {
    std::int64_t count = 0;
    for (const auto& component : std::span(session_->state.comp_info, components))
      count += std::int64_t{component.width_in_blocks} * component.height_in_blocks;
    return count;
  }

  [[nodiscard]] int orientation_in_xmp() const {
    Window file(source_);
    SegmentWalker walker(file, 2);
    for (auto each = walker.next(); each && each->marker != marker::kScan; each = walker.next()) {
      if (file.at(each->data_start(), std::ssize(kXmpPrefix)) == kXmpPrefix)
        return xmp_orientation(skip(each->data(file), kXmpPrefix.size()));
    }
    return kUpright;
  }

  Metadata metadata() {
    auto& jpeg = session_->state;
    Metadata found;
    for (const auto* marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
      const auto data = std::as_bytes(std::span(marker->data, marker->data_length));
      if (found.exif.empty() && as_text(data).starts_with(kExifPrefix))
        found.exif = copy_bytes(bare_exif(as_text(data)));
    }
    JOCTET* profile = nullptr;
    unsigned size = 0;
    session_->trap.run([&] { jpeg_read_icc_profile(&jpeg, &profile, &size); });
    const std::unique_ptr<JOCTET, decltype(&std::free)> owner(profile, std::free);
    found.profile = copy_bytes(profile, size);

    const bool per_inch = jpeg.density_unit == 1;
    found.resolution =
        per_inch || jpeg.density_unit == 2
            ? resolution_of(jpeg.X_density, jpeg.Y_density, per_inch ? 1 : kInchesPerMetre / 100)
            : exif_resolution(as_text(found.exif));
    return found;
  }

  void read_rows(const View& into, std::int64_t count) {
    session_->trap.run([&] {
      std::array<JSAMPROW, MAX_SAMP_FACTOR> rows{};
      for (std::int64_t y = 0; y < count;) {
        stop_if_interrupted();
        const std::int64_t wanted = std::min(std::ssize(rows), count - y);
        for (std::int64_t i = 0; i < wanted; ++i)
          rows[i] = reinterpret_cast<JSAMPROW>(into.row(y + i));
        y += jpeg_read_scanlines(&session_->state, rows.data(), static_cast<JDIMENSION>(wanted));
      }
    });
  }

  Source& source_;
  std::vector<std::byte> ink_profile_;
  jpeg_progress_mgr progress_{};
  std::optional<JpegInput> input_;
  std::optional<Session> session_;
  bool has_started_ = false;
};

}  // namespace

std::unique_ptr<Decoder> jpeg_decoder(Source& source, const ReadOptions& /*options*/) {
  return std::make_unique<JpegDecoder>(source);
}

}  // namespace pixfuse::io
