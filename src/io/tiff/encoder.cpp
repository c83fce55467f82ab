// Writing TIFF. libtiff compresses the strips, but the file is laid out here: first the pixels of
// all pages, and then all directories. So the choice of BigTIFF is made when the size is known, and
// pages that are not compressed follow each other without a gap, which ImageJ relies on.
#include <algorithm>
#include <functional>

#include "io/codec.hpp"
#include "io/little_endian.hpp"
#include "io/tiff/block_writer.hpp"
#include "io/tiff/display_table.hpp"
#include "io/tiff/extras.hpp"
#include "io/tiff/imagej.hpp"
#include "io/tiff/new_description.hpp"
#include "io/tiff/wording.hpp"

namespace pixfuse::io {
namespace {

constexpr int kDefaultEffort = 3;

PageChange change_of(const TiffForm& form, const Metadata& metadata, const Native& native) {
  const Format& format = form.format;
  PageChange change{
      {{native.number("width"), native.number("height")},
       static_cast<int>(native.number("channels")),
       {static_cast<SampleCode::Kind>(native.number("kind")),
        static_cast<int>(native.number("bits"))}},
      {{format.width, format.height}, format.channels, {form.code.kind, form.code.bits}}};
  if (native.resolution && metadata.resolution && !native.states(metadata.resolution)) {
    change.pixel_width = native.resolution->x / metadata.resolution->x;
    change.pixel_height = native.resolution->y / metadata.resolution->y;
  }
  return change;
}

/// Keeps the source's unit, which ImageJ's description relies on. Returns false if there is none.
bool rescale_resolution(TiffDirectory& tags, const Native& native, const PageChange& change) {
  for (const auto& [tag, size] : {std::pair(TIFFTAG_XRESOLUTION, change.pixel_width),
                                  {TIFFTAG_YRESOLUTION, change.pixel_height}}) {
    const Block* block = native.find(concat(tag));
    if (block == nullptr || block->data.size() != 10 || little_endian_at(block->data, 6, 4) == 0)
      return false;
    if (size != 1)
      tags.set_fraction(
          tag, little_endian_at(block->data, 2, 4) / size / little_endian_at(block->data, 6, 4));
  }
  return true;
}

/// The tags have only the inch and the centimetre.
bool is_metric(std::string_view unit) {
  return !unit.empty() && micrometres_in(unit) != kMicrometresPerInch;
}

class TiffEncoder final : public Encoder {
 public:
  explicit TiffEncoder(const Output& output) : output_(output), sink_(output.sink) {
    if (output.options.compression == Compression::zstd &&
        TIFFIsCODECConfigured(COMPRESSION_ZSTD) == 0) {
      fail(Category::unsupported, "this machine's libtiff lacks that compression; use another");
    }
    sink_.write(TiffDirectory::file_header({}, 0));
  }

  void add(const ConstView& page, const Metadata& metadata, const Native& native) override {
    const std::int64_t place =
        native.storage.contains("directory") ? native.number("directory") : pages_;
    if (place == kMissingPage) return;  // its source's description knows of no such directory
    // A maker note, and some tags, are in the byte order of the file that they come from.
    if (runs_.empty())
      style_ = {native.number("big") != 0,
                native.number("big-endian") != 0 || as_text(metadata.exif).starts_with('M')};
    const Stack& stack = output_.stack;
    const bool wants_planes = stack.page_axes.size() == 3 && stack.page_axes.ends_with("YX");
    const TiffForm form(page, output_.options, native, wants_planes, output_.remarks);
    const std::size_t first_block = edges_.size() - 1;
    write_tiff_blocks(page, form, style_.big_endian,
                      output_.options.effort.value_or(kDefaultEffort), sink_, edges_);

    PageTags tags = tags_for(form, metadata, native);
    tags.blocks = edges_.size() - 1 - first_block;
    if (series_.pages < 2 || static_cast<const PageTags&>(runs_.back()) != tags ||
        runs_.back().place + runs_.back().pages != place)
      runs_.push_back({std::move(tags), first_block, place});
    ++runs_.back().pages;
    if (place == 0) first_page_ = metadata.microscopy;
    series_.annotations.add(series_.pages, stack.place_of(series_.pages % stack.pages()).channel,
                            metadata.microscopy);
    ++series_.pages;
    ++pages_;
  }

  void end_series(const Stack& stack) override {
    series_.stack = series_.pages == stack.pages() ? stack : Stack{.planes = series_.pages};
    series_.end_run = runs_.size();
    if (series_.pages > 0) ended_.push_back(std::exchange(series_, {}));
  }

  void finish(const Stack& stack) override {
    end_series(stack);
    if (runs_.empty()) fail(Category::argument, "no page was added");
    std::ranges::stable_sort(runs_, {}, &Run::place);
    if (!keep_descriptions()) describe();
    const Run* before = nullptr;
    for (Run& run : runs_) {
      add_resolution(run);
      if (run.profile.empty()) continue;
      const bool is_shared = before != nullptr && before->profile == run.profile &&
                             before->profile_origin == run.profile_origin;
      run.profile_at = is_shared ? before->profile_at : align();
      if (!is_shared) sink_.write(as_text(run.profile));
      run.tags.refer(TIFFTAG_ICCPROFILE, run.profile_at, std::ssize(run.profile));
      before = &run;
    }
    const std::int64_t first = align();
    style_.big = style_.big || lay_out(first, [](std::string_view) {}) > UINT32_MAX;
    lay_out(first, [&](std::string_view bytes) { sink_.write(bytes); });
    sink_.overwrite(0, TiffDirectory::file_header(style_, first));
  }

 private:
  struct Part {
    Stack stack;
    Annotations annotations;
    std::int64_t pages = 0;
    std::size_t end_run = 0;
  };

  [[nodiscard]] PageTags tags_for(const TiffForm& form, const Metadata& metadata,
                                  Native native) const {
    if (!form.is_as_before) native.drop(about::kSamples);
    PageTags page{{{form.format.width, form.format.height}, form.samples, form.in_planes},
                  {form.code.kind, form.code.bits},
                  tags_of(metadata, native, output_.remarks),
                  metadata.profile,
                  native.number("profile at"),
                  metadata.resolution,
                  is_metric(output_.stack.pixel_unit),
                  std::string(stack_description_in(native)),
                  change_of(form, metadata, native),
                  form.tiled};
    form.add_tags(page.tags);
    // A new depth needs the table in other tags.
    if (const auto& table = metadata.microscopy.display_table;
        native.storage.contains("shown as") && !form.shown_as && form.samples == 1 &&
        !table.empty())
      set_display_table(page.tags, page.code, table);
    const bool is_as_stated = native.resolution.has_value() == metadata.resolution.has_value();
    if (!native.storage.empty() && is_as_stated &&
        (rescale_resolution(page.tags, native, page.change) ||
         native.states(metadata.resolution))) {
      page.resolution.reset();
    } else {
      for (const int tag : {TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION, TIFFTAG_RESOLUTIONUNIT})
        page.tags.erase(tag);
    }
    return page;
  }

  /// Brings the source's own descriptions up to date. Returns whether the first page has one.
  bool keep_descriptions() {
    std::vector<PageChange> changes;
    for (const Run& run : runs_) changes.push_back(run.change);
    bool has_first = false;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      if (runs_[i].description.empty()) continue;
      const std::string text = updated_description(
          runs_[i].description, std::span(changes).subspan(i, i == 0 ? changes.size() : 1),
          first_page_);
      if (author_of(text) == Description::Author::imagej)
        update_imagej_tags(runs_[i].tags, first_page_, style_);
      if (text.empty()) output_.remarks.lose("the description of the stack");
      if (!text.empty()) runs_[i].tags.set_text(TIFFTAG_IMAGEDESCRIPTION, text);
      has_first |= i == 0 && !text.empty();
    }
    return has_first;
  }

  void describe() {
    std::ranges::sort(runs_, {}, &Run::first_block);  // a new description knows no other order
    std::vector<WrittenSeries> all;
    std::size_t start = 0;
    for (Part& part : ended_) {
      all.push_back({std::move(part.stack), std::move(part.annotations),
                     std::span(runs_).subspan(start, part.end_run - start)});
      start = part.end_run;
    }
    describe_series(std::move(all), output_.options.ome, style_, output_.remarks);
  }

  static void add_resolution(Run& run) {
    if (!run.resolution) return;
    const double inches = run.is_metric ? kInchesPerMetre / 100 : 1;
    run.tags.set_fraction(TIFFTAG_XRESOLUTION, run.resolution->x * inches);
    run.tags.set_fraction(TIFFTAG_YRESOLUTION, run.resolution->y * inches);
    run.tags.set_shorts(TIFFTAG_RESOLUTIONUNIT,
                        {run.is_metric ? RESUNIT_CENTIMETER : RESUNIT_INCH});
  }

  /// Pads the file to an even size, and returns that.
  std::int64_t align() {
    sink_.write(std::string(sink_.size() % 2, '\0'));
    return sink_.size();
  }

  /// Gives `emit` every directory, the first for the place `position`. Returns where they end.
  std::int64_t lay_out(std::int64_t position,
                       const std::function<void(std::string_view)>& emit) const {
    std::int64_t left = pages_;
    for (const Run& run : runs_) {
      std::vector<std::int64_t> sizes(run.blocks);
      for (std::int64_t page = 0; page < run.pages; ++page) {
        TiffDirectory tags = run.tags;
        const auto edges =
            std::span(edges_).subspan(run.first_block + page * run.blocks, run.blocks + 1);
        for (std::size_t i = 0; i < run.blocks; ++i) sizes[i] = edges[i + 1] - edges[i];
        tags.set_offsets(run.tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS,
                         edges.first(run.blocks), style_);
        tags.set_offsets(run.tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS, sizes,
                         style_);
        const std::string bytes = tags.bytes(style_, position, --left == 0);
        emit(bytes);
        position += std::ssize(bytes);
      }
    }
    return position;
  }

  Output output_;
  Sink& sink_;
  TiffStyle style_;
  std::vector<Run> runs_;
  std::int64_t pages_ = 0;
  Part series_;
  std::vector<Part> ended_;
  Microscopy first_page_;                                         ///< Of the first directory.
  std::vector<std::int64_t> edges_{TiffDirectory::kHeaderBytes};  ///< Where blocks start and end.
};

}  // namespace

std::unique_ptr<Encoder> tiff_encoder(const Output& output) {
  return std::make_unique<TiffEncoder>(output);
}

}  // namespace pixfuse::io
