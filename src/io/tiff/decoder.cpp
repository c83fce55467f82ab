// Reading TIFF, through libtiff: a page's pixels, and what its directory says besides them.
#include <cstring>
#include <utility>

#include "io/codec.hpp"
#include "io/metadata/xmp.hpp"
#include "io/tiff/contents.hpp"
#include "io/tiff/extras.hpp"
#include "io/tiff/form.hpp"
#include "io/tiff/meaning_tags.hpp"
#include "io/tiff/page.hpp"
#include "io/tiff/survey.hpp"
#include "io/tiff/wording.hpp"

namespace pixfuse::io {
namespace {

[[noreturn]] void refuse_set(std::string_view files) {
  fail(Category::unsupported, "it is one of a set of OME-TIFF files (", files,
       "), whose planes make a stack only together; join them first, as with tifffile or "
       "bfconvert, or give --series 0 (series=0) to read only the planes in this file");
}

/// A smaller level covers the same scene with fewer pixels.
void shrink_scale(Metadata& metadata, const Format& full, const Format& level) {
  const std::array factors{static_cast<double>(level.width) / static_cast<double>(full.width),
                           static_cast<double>(level.height) / static_cast<double>(full.height)};
  if (auto& resolution = metadata.resolution)
    resolution = resolution_of(resolution->x * factors[0], resolution->y * factors[1]);
  for (const int axis : {0, 1}) {
    if (auto& step = metadata.microscopy.scale[axis]) step->value /= factors[axis];
    if (auto& origin = metadata.microscopy.origin) (*origin)[axis] *= factors[axis];
  }
}

class TiffDecoder final : public Decoder {
 public:
  TiffDecoder(Source& source, const ReadOptions& options)
      : source_(source), options_(options), file_(source), contents_(file_, source) {
    const std::string& files = contents_.description().set_of_files;
    if (!files.empty() && !options.series) refuse_set(files);
  }

  [[nodiscard]] Stack stack() const override {
    const Series& last = contents_.series().back();
    return last.first_page == 0 ? last.stack
                                : Stack{.planes = last.first_page + last.stack.pages()};
  }
  [[nodiscard]] std::vector<Series> series() const override { return contents_.series(); }
  [[nodiscard]] std::vector<std::string> notes() const override {
    return contents_.description().notes;
  }

  Header select(std::int64_t page) override {
    page += contents_.series().at(options_.series.value_or(0)).first_page;
    const std::size_t index = contents_.series_of(page);
    const TiffSeries* const before = std::exchange(series_, &contents_.description().series[index]);
    if (series_ != before) series_no_data_ = no_data_of_series();
    page_ = page - contents_.series()[index].first_page;
    open_directory(directory(), series_no_data_);
    Header header{layout_->format, {.resolution = resolution()}};
    header.metadata.profile = copy_bytes(as_text(file_.bytes_of_tag(TIFFTAG_ICCPROFILE)));
    header.metadata.microscopy =
        series_->annotations.at(page_, series_->stack.place_of(page_).channel);
    const int stated = file_.tag<std::uint16_t>(TIFFTAG_ORIENTATION);
    header.orientation =
        stated != 0 ? stated : xmp_orientation(as_text(file_.bytes_of_tag(TIFFTAG_XMLPACKET)));
    if (options_.level > 0) {
      open_directory(
          contents_.pyramid(index).offset_of(contents_.chain(), *series_, page_, options_.level),
          layout_->code.no_data);
      shrink_scale(header.metadata, header.format, layout_->format);
      header.format = layout_->format;
    }
    header.has_indices = layout_->colours == TiffLayout::Colours::indices;
    header.may_hide_indices = layout_->colours == TiffLayout::Colours::palette;
    header.scratch_bytes = 2 * layout_->block_height * layout_->block_row_bytes();
    if (options_.keep_exif && !options_.keep_all) {
      Window window(source_);
      Native unwanted;
      header.metadata.exif = read_tiff_exif(window, directory(), unwanted);
    }
    return header;
  }

  void read_extras(Metadata& metadata, Native& native) override {
    Window window(source_);
    if (!losses_) losses_ = survey_tiff(window, contents_);
    if (!is_missing() && (page_ == 0 || !series_->is_one_run())) {
      metadata.exif = read_tiff_exif(window, directory(), native);
      read_tiff_tags(window, directory(), metadata, native);
    }
    record_tiff_form(file_, *layout_, window, native);
    if (options_.level > 0) {
      native.drop(about::kStorage | about::kPositions);  // those speak of the largest level
    } else if (contents_.description().author == Description::Author::ome &&
               !series_->is_one_run()) {
      native.storage["directory"] = concat(series_->directories[page_]);
    }
    for (const std::string& loss : *losses_) native.lose(loss);
  }

  std::optional<std::int64_t> end_of_file(std::int64_t start) override {
    Window window(source_);
    if (start != 0) return end_of_tiff(window, start, {});
    // Writers append, so the last page is enough to look at.
    const std::vector<std::int64_t> pages = contents_.chain().pages();
    const std::uint64_t last = contents_.chain().offset(pages.back());
    const std::optional<std::int64_t> end =
        end_of_tiff(window, 0, std::span(&last, pages.size() > 1 ? 1 : 0));
    return contents_.end_of_runs() > 0 ? std::max(end.value_or(0), contents_.end_of_runs()) : end;
  }

  [[nodiscard]] int scratch_images() const override { return keeps_samples() ? 0 : 2; }

  void check_length() override { check_tiff_length(file_, *layout_, source_.size()); }

  void decode(const View& stored) override {
    if (is_missing()) {
      std::memset(stored.data(), 0, stored.format().frame_bytes());
      return;
    }
    if (layout_->colours == TiffLayout::Colours::by_libtiff) return read_tiff_as_rgb(file_, stored);
    const Memory apart =
        keeps_samples()
            ? Memory()
            : allocate_host(layout_->sample_count() * sample_bytes(layout_->code.type()));
    std::byte* samples = apart ? apart.get() : stored.data();
    if (series_->is_one_run()) {
      read_from_run(samples);
    } else {
      read_tiff_samples(file_, *layout_, samples);
    }
    convert_tiff_colours(file_, *layout_, samples, stored);
  }

 private:
  /// Where that of the page's largest level lies in the file.
  [[nodiscard]] std::int64_t directory() const {
    return static_cast<std::int64_t>(contents_.chain().offset(series_->directory_for(page_)));
  }
  [[nodiscard]] bool is_missing() const {
    return !series_->is_one_run() && series_->directories[page_] == kMissingPage;
  }

  /// Programs that describe a stack may give its tags only to the first page.
  [[nodiscard]] std::optional<double> no_data_of_series() const {
    if (contents_.description().author == Description::Author::nobody ||
        series_->stack.pages() == 1)
      return std::nullopt;
    return tiff_no_data(contents_.chain(), series_->directory_for(0));
  }

  /// `no_data` holds unless the directory has its own.
  void open_directory(std::uint64_t offset, std::optional<double> no_data) {
    file_.go_to_directory(offset);
    layout_.emplace(file_);
    if (series_->has_display_tables) layout_->keep_values();
    if (options_.palette == Palette::indices) layout_->keep_indices();
    Window bytes(source_);
    layout_->code.rounds = options_.type.has_value();
    layout_->code.no_data = tiff_no_data(file_, bytes);
    if (!layout_->code.no_data) layout_->code.no_data = no_data;
    layout_->format.meaning = tiff_meaning(file_, *layout_, bytes);
    if (!series_->is_one_run()) layout_->sparse_value = find_sparse_value(file_, *layout_, source_);
  }

  [[nodiscard]] bool keeps_samples() const {
    return layout_->colours == TiffLayout::Colours::as_stored ||
           layout_->colours == TiffLayout::Colours::indices ||
           layout_->colours == TiffLayout::Colours::inverted;
  }

  [[nodiscard]] std::optional<Resolution> resolution() const {
    if (series_->overrides_resolution) return series_->resolution;
    const auto stated =
        resolution_of(file_.tag<float>(TIFFTAG_XRESOLUTION), file_.tag<float>(TIFFTAG_YRESOLUTION));
    const std::string_view unit =
        stated ? contents_.chain().resolution_unit(series_->directory_for(page_)) : "";
    if (!stated || unit.empty()) return std::nullopt;
    return resolution_of(stated->x, stated->y, micrometres_in(unit) / kMicrometresPerInch);
  }

  void read_from_run(std::byte* samples) {
    const std::int64_t size = layout_->page_bytes();
    const Memory apart = layout_->code.is_native() ? Memory() : allocate_host(size);
    const std::span bytes(apart ? apart.get() : samples, size);
    source_.seek(static_cast<std::int64_t>(TIFFGetStrileOffset(file_.get(), 0)) + page_ * size);
    source_.read(bytes.data(), size);
    if (TIFFIsByteSwapped(file_.get()) != 0) swap_bytes(bytes, layout_->code.bits / 8);
    if (apart) unpack_samples(bytes.data(), layout_->code, layout_->sample_count(), samples);
  }

  Source& source_;
  ReadOptions options_;
  TiffFile file_;
  TiffContents contents_;
  /// Of the file as a whole, once they are known.
  std::optional<std::vector<std::string>> losses_;
  const TiffSeries* series_ = nullptr;
  std::optional<double> series_no_data_;
  std::int64_t page_ = 0;  ///< Within that series.
  std::optional<TiffLayout> layout_;
};

}  // namespace

std::unique_ptr<Decoder> tiff_decoder(Source& source, const ReadOptions& options) {
  return std::make_unique<TiffDecoder>(source, options);
}

}  // namespace pixfuse::io
