// Reading TIFF, through libtiff: which directories are pages, and what they say besides pixels.
#include "io/codec.hpp"
#include "io/metadata/xmp.hpp"
#include "io/probe.hpp"
#include "io/tiff/description.hpp"
#include "io/tiff/extras.hpp"
#include "io/tiff/form.hpp"
#include "io/tiff/page.hpp"
#include "io/tiff/survey.hpp"

namespace pixfuse::io {
namespace {

/// A thumbnail, a smaller level of a pyramid, or another page's mask.
bool is_auxiliary(const TiffFile& file) {
  return (file.tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) !=
         0;
}

/// Most raw formats are TIFF files that start with a preview, which must not pass for the photo.
bool is_camera_raw(const TiffFile& file) {
  std::uint16_t count = 0;
  std::uint64_t* offsets = nullptr;
  return file.tag<std::uint8_t*>(TIFFTAG_DNGVERSION) != nullptr ||
         (is_auxiliary(file) && TIFFGetField(file.get(), TIFFTAG_SUBIFD, &count, &offsets) != 0);
}

/// MetaMorph's STK has one directory for all planes, and a tag with an entry for each. Else 0.
std::int64_t metamorph_planes(const TiffFile& file, Source& source) {
  constexpr int kPlanesTag = 33'629;
  if (TIFFFindField(file.get(), kPlanesTag, TIFF_ANY) == nullptr) return 0;
  Window window(source);
  const TagReader reader(window);
  return find_field(reader.fields(reader.first_directory()), kPlanesTag).value_or(TagField()).count;
}

class TiffDecoder final : public Decoder {
 public:
  TiffDecoder(Source& source, const ReadOptions& options)
      : source_(source), file_(source), wants_only_exif_(options.keep_exif && !options.keep_all) {
    if (is_camera_raw(file_)) fail_foreign("camera raw");
    const std::string text = file_.tag<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
    TiffContents contents{.samples_in_pixel = file_.tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1)};
    contents.samples_in_page = static_cast<double>(contents.samples_in_pixel) *
                               file_.tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH) *
                               file_.tag<std::uint32_t>(TIFFTAG_IMAGELENGTH);
    const std::int64_t planes = metamorph_planes(file_, source);
    do {
      (is_auxiliary(file_) ? auxiliary_ : directories_)
          .push_back(TIFFCurrentDirOffset(file_.get()));
    } while (file_.next_directory());
    if (directories_.empty()) directories_.swap(auxiliary_);
    contents.directories = std::ssize(directories_);
    description_ = parse_description(text, contents);
    if (planes > 1 && stack().pages() == 1) description_.stack.planes = planes;
    if (is_one_run()) check_run();
  }

  [[nodiscard]] Stack stack() const override { return description_.stack; }

  Header select(std::int64_t page) override {
    page_ = page;
    file_.go_to_directory(directories_[is_one_run() ? 0 : place()]);
    layout_.emplace(file_);
    if (!is_one_run()) layout_->sparse_value = find_sparse_value(file_, *layout_, source_);
    Header header{layout_->format, {.resolution = resolution()}};
    header.metadata.profile = copy_bytes(as_text(file_.bytes_of_tag(TIFFTAG_ICCPROFILE)));
    const int stated = file_.tag<std::uint16_t>(TIFFTAG_ORIENTATION);
    header.orientation =
        stated != 0 ? stated : xmp_orientation(as_text(file_.bytes_of_tag(TIFFTAG_XMLPACKET)));
    header.scratch_bytes = 2 * layout_->block_height * layout_->block_row_bytes();
    if (wants_only_exif_) {
      Window window(source_);
      Native unwanted;
      header.metadata.exif = read_tiff_exif(window, directory(), unwanted);
    }
    return header;
  }

  void read_extras(Metadata& metadata, Native& native) override {
    Window window(source_);
    if (!losses_) {
      Native whole;
      const std::int64_t run_end =
          is_one_run() ? run_start() + stack().pages() * run_page_bytes() : 0;
      survey_tiff(window, directories_, auxiliary_, run_end, whole);
      losses_ = std::move(whole.losses);
    }
    if (page_ == 0 || !is_one_run()) {
      metadata.exif = read_tiff_exif(window, directory(), native);
      read_tiff_tags(window, directory(), metadata, native);
    }
    record_tiff_form(file_, *layout_, window, native);
    native.storage["directory"] = concat(place());
    for (const std::string& loss : *losses_) native.lose(loss);
  }

  std::optional<std::int64_t> end_of_file(std::int64_t start) override {
    Window window(source_);
    if (start != 0) return end_of_tiff(window, start, {});
    // Writers append, so the last page is enough to look at.
    const std::optional<std::int64_t> end =
        end_of_tiff(window, 0, std::span(directories_).last(directories_.size() > 1 ? 1 : 0));
    return is_one_run()
               ? std::max(end.value_or(0), run_start() + stack().pages() * run_page_bytes())
               : end;
  }

  [[nodiscard]] int scratch_images() const override { return keeps_samples() ? 0 : 2; }

  void check_length() override { check_tiff_length(file_, *layout_, source_.size()); }

  void decode(const View& stored) override {
    if (layout_->colours == TiffLayout::Colours::by_libtiff) return read_tiff_as_rgb(file_, stored);
    const Memory apart = keeps_samples()
                             ? Memory()
                             : allocate_host(sample_count() * sample_bytes(layout_->code.type()));
    std::byte* samples = apart ? apart.get() : stored.data();
    if (is_one_run()) {
      read_from_run(samples);
    } else {
      read_tiff_samples(file_, *layout_, samples);
    }
    convert_tiff_colours(file_, *layout_, samples, stored);
  }

 private:
  /// Of the page, among the file's directories.
  [[nodiscard]] std::int64_t place() const {
    return description_.directories.empty() ? page_ : description_.directories[page_];
  }
  [[nodiscard]] std::int64_t directory() const {
    return static_cast<std::int64_t>(TIFFCurrentDirOffset(file_.get()));
  }

  [[nodiscard]] bool keeps_samples() const {
    return layout_->colours == TiffLayout::Colours::as_stored ||
           layout_->colours == TiffLayout::Colours::inverted;
  }

  [[nodiscard]] std::int64_t sample_count() const {
    return layout_->format.width * layout_->format.height * layout_->samples;
  }

  [[nodiscard]] std::optional<Resolution> resolution() const {
    if (description_.resolution) return description_.resolution;
    const int unit = file_.tag<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    const double inches = unit == RESUNIT_NONE ? description_.inches_per_unit
                                               : (unit == RESUNIT_INCH ? 1 : kInchesPerMetre / 100);
    return resolution_of(file_.tag<float>(TIFFTAG_XRESOLUTION),
                         file_.tag<float>(TIFFTAG_YRESOLUTION), inches);
  }

  /// Whether one directory stands for all pages, whose pixels follow each other. ImageJ saves so
  /// beyond 4 GiB, and some cameras always do.
  [[nodiscard]] bool is_one_run() const {
    return description_.stack.pages() > std::ssize(directories_);
  }

  void check_run() {
    select(0);
    check_length();
    if (layout_->compression != COMPRESSION_NONE || layout_->tiled || layout_->in_planes ||
        layout_->code.bits % 8 != 0 || layout_->colours == TiffLayout::Colours::by_libtiff) {
      fail(Category::file, "cannot decode the TIFF: it announces ", stack().pages(),
           " pages, but has one");
    }
    source_.seek(run_start());
    if (source_.remaining() / run_page_bytes() < stack().pages()) fail_truncated();
  }

  [[nodiscard]] std::int64_t run_start() const {
    return static_cast<std::int64_t>(TIFFGetStrileOffset(file_.get(), 0));
  }
  [[nodiscard]] std::int64_t run_page_bytes() const {
    return sample_count() * (layout_->code.bits / 8);
  }

  void read_from_run(std::byte* samples) {
    const Memory apart = layout_->code.is_native() ? Memory() : allocate_host(run_page_bytes());
    const std::span bytes(apart ? apart.get() : samples, run_page_bytes());
    source_.seek(run_start() + page_ * run_page_bytes());
    source_.read(bytes.data(), run_page_bytes());
    if (TIFFIsByteSwapped(file_.get()) != 0) swap_bytes(bytes, layout_->code.bits / 8);
    if (apart) unpack_samples(bytes.data(), layout_->code, sample_count(), samples);
  }

  Source& source_;
  TiffFile file_;
  std::vector<std::uint64_t> directories_;  ///< Where each lies in the file.
  std::vector<std::uint64_t> auxiliary_;
  bool wants_only_exif_;
  std::optional<std::vector<std::string>>
      losses_;  ///< Of the file as a whole, once they are known.
  Description description_;
  std::int64_t page_ = 0;
  std::optional<TiffLayout> layout_;
};

}  // namespace

std::unique_ptr<Decoder> tiff_decoder(Source& source, const ReadOptions& options) {
  return std::make_unique<TiffDecoder>(source, options);
}

}  // namespace pixfuse::io
