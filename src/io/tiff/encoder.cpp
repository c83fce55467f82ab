// Writing TIFF. libtiff compresses the strips, but the file is laid out here: first the pixels of
// all pages, and then all directories. So the choice of BigTIFF is made when the size is known, and
// pages that are not compressed follow each other without a gap, which ImageJ relies on.
#include <algorithm>
#include <functional>

#include "io/codec.hpp"
#include "io/little_endian.hpp"
#include "io/tiff/block_writer.hpp"
#include "io/tiff/description.hpp"
#include "io/tiff/description_update.hpp"
#include "io/tiff/extras.hpp"

namespace pixfuse::io {
namespace {

constexpr int kDefaultEffort = 3;

/// All that is kept of a page, once its pixels are written.
struct PageTags {
  Format format;
  TiffDirectory tags;
  std::vector<std::byte> profile;
  std::int64_t profile_origin = 0;  ///< Pages share a profile only if they did so in the source.
  std::optional<Resolution> resolution;  ///< Unless the tags have it already.
  std::string description;               ///< The source's, of the stack.
  PageChange change;
  bool tiled = false;
  std::size_t blocks = 0;

  bool operator==(const PageTags&) const = default;
};

/// Pages in a row that differ only in their pixels.
struct Run : PageTags {
  std::size_t first_block = 0;
  std::int64_t place = 0;  ///< Of its first directory. OME's pages need not be in their order.
  std::int64_t pages = 0;
  std::int64_t profile_at = 0;
};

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
    // A maker note, and some tags, are in the byte order of the file that they come from.
    if (runs_.empty())
      style_ = {native.number("big") != 0,
                native.number("big-endian") != 0 || as_text(metadata.exif).starts_with('M')};
    const TiffForm form(page, output_.options, native, output_.remarks);
    const std::size_t first_block = edges_.size() - 1;
    write_tiff_blocks(page, form, style_.big_endian,
                      output_.options.effort.value_or(kDefaultEffort), sink_, edges_);

    PageTags tags = tags_for(form, metadata, native);
    tags.blocks = edges_.size() - 1 - first_block;
    const std::int64_t place =
        native.storage.contains("directory") ? native.number("directory") : pages_;
    if (runs_.empty() || static_cast<const PageTags&>(runs_.back()) != tags ||
        runs_.back().place + runs_.back().pages != place)
      runs_.push_back({std::move(tags), first_block, place});
    ++runs_.back().pages;
    ++pages_;
  }

  void finish(const Stack& stack) override {
    std::ranges::stable_sort(runs_, {}, &Run::place);
    const bool for_imagej = !keep_descriptions() && describe(stack);
    const Run* before = nullptr;
    for (Run& run : runs_) {
      add_resolution(run, for_imagej);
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
  [[nodiscard]] PageTags tags_for(const TiffForm& form, const Metadata& metadata,
                                  Native native) const {
    if (!form.is_as_before) native.drop(about::kSamples);
    PageTags page{form.format,
                  tags_of(metadata, native, output_.remarks),
                  metadata.profile,
                  native.number("profile at"),
                  metadata.resolution,
                  std::string(stack_description_in(native)),
                  change_of(form, metadata, native),
                  form.tiled};
    form.add_tags(page.tags);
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
          runs_[i].description, std::span(changes).subspan(i, i == 0 ? changes.size() : 1));
      if (text.empty()) output_.remarks.lose("the description of the stack");
      if (!text.empty()) runs_[i].tags.set_text(TIFFTAG_IMAGEDESCRIPTION, text);
      has_first |= i == 0 && !text.empty();
    }
    return has_first;
  }

  /// Says what the pages are, unless they are plain ones. Returns whether it does so as ImageJ,
  /// which knows only one order of axes.
  bool describe(const Stack& stack) {
    const Run& first = runs_.front();
    const auto is_alike = [&](const Run& run) { return run.format == first.format; };
    const bool has_axes = stack.channels > 1 || stack.times > 1 || stack.spacing > 0;
    if (stack.kind == Stack::Kind::animation || (stack.kind == Stack::Kind::pages && !has_axes) ||
        !std::ranges::all_of(runs_, is_alike)) {
      return false;
    }
    std::ranges::sort(runs_, {}, &Run::first_block);  // the new description knows no other order
    if (first.tags.has(TIFFTAG_IMAGEDESCRIPTION))
      output_.remarks.lose("the first page's description");
    const bool for_imagej = stack.kind != Stack::Kind::ome && stack.order == "czt";
    description_ = for_imagej
                       ? imagej_description(stack, first.resolution.has_value())
                       : ome_description(stack, first.format, first.change.after.code.bits == 1,
                                         style_.big_endian, first.resolution);
    return for_imagej;
  }

  static void add_resolution(Run& run, bool for_imagej) {
    if (!run.resolution) return;
    const double units_per_inch = for_imagej ? kMicrometresPerInch : 1;
    run.tags.set_fraction(TIFFTAG_XRESOLUTION, run.resolution->x / units_per_inch);
    run.tags.set_fraction(TIFFTAG_YRESOLUTION, run.resolution->y / units_per_inch);
    run.tags.set_shorts(TIFFTAG_RESOLUTIONUNIT, {for_imagej ? RESUNIT_NONE : RESUNIT_INCH});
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
        if (left == pages_ && !description_.empty())
          tags.set_text(TIFFTAG_IMAGEDESCRIPTION, description_);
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
  std::string description_;  ///< A new one, for the first page.
  std::vector<std::int64_t> edges_{TiffDirectory::kHeaderBytes};  ///< Where blocks start and end.
};

}  // namespace

std::unique_ptr<Encoder> tiff_encoder(const Output& output) {
  return std::make_unique<TiffEncoder>(output);
}

}  // namespace pixfuse::io
