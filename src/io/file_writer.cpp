#include "io/file_writer.hpp"

#include <algorithm>
#include <utility>

#include "io/colour/profiles.hpp"
#include "io/metadata/edits.hpp"
#include "io/metadata/exif.hpp"
#include "io/rows.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse::io {
namespace {

/// A copy in host memory, as RGB. No pipeline does this, since none takes `f16`.
Image host_rgb(const ConstView& page) {
  Format format = page.format();
  const bool is_bgr = format.order == ChannelOrder::bgr && colours_of(format) >= 3;
  format.order = ChannelOrder::rgb;
  Image image(format);
  const View view = image.view();
  copy(page, View(view.data(), page.format()));
  if (!is_bgr) return image;
  const std::int64_t run =
      format.planar ? format.height * format.row_bytes() : sample_bytes(format.type);
  for (std::int64_t at = 0; at < format.frame_bytes(); at += format.channels * run)
    std::swap_ranges(view.data() + at, view.data() + at + run, view.data() + at + 2 * run);
  return image;
}

Image in_srgb(const ConstView& page, const ToSrgb& to_srgb) {
  Image image(page.format());
  std::byte* to = image.view().data();
  const std::int64_t pixel = page.format().row_bytes() / page.format().width;
  for_each_span(page, [&](std::span<const std::byte> rows) {
    to_srgb.convert(rows.data(), std::ssize(rows) / pixel, to);
    to += rows.size();
  });
  return image;
}

void check_bilevel(const ConstView& page, const Container& container) {
  for_each_span(page, [&](std::span<const std::byte> levels) {
    const auto is_gray = [](std::byte level) {
      return level != std::byte{0} && level != std::byte{255};
    };
    if (std::ranges::any_of(levels, is_gray)) {
      fail(Category::unsupported, container.name,
           " with bits=1 holds only 0 and 255; add a step such as 'threshold otsu'");
    }
  });
}

/// A PBM or PGM that is replaced takes whichever of Netpbm's kinds holds the result.
const Container& container_of(std::string_view extension, bool replaces) {
  return container_for(replaces && format_named(extension) == "PNM" ? "pnm" : extension);
}

}  // namespace

FileWriter::FileWriter(std::string_view extension, const WriteOptions& options, Stack stack,
                       Purpose purpose, const std::function<std::FILE*()>& open)
    : replaces_(purpose == Purpose::replacement),
      extension_(container_for(extension).extension),
      container_(container_of(extension, replaces_)),
      options_(options),
      stack_(std::move(stack)) {
  for (const std::string_view name : settle_options(container_, options_))
    remarks_.note("the option ", name, " was passed over: it does not apply to ", container_.name);
  check_stack(stack_);
  check_room(stack_.pages());
  sink_.emplace(open());
  open_encoder();
}

void FileWriter::check(std::string_view extension, const WriteOptions& options,
                       const Format& format, const Stack& stack, Purpose purpose) {
  const bool replaces = purpose == Purpose::replacement;
  check_writable(container_of(extension, replaces).extension, options, format,
                 replaces ? Stack() : stack);
}

void FileWriter::open_encoder() {
  encoder_ = container_.open({*sink_, options_, stack_, extension_, remarks_});
}

/// Where the source was a sequence of files, as Motion JPEG is, so is its replacement.
void FileWriter::check_room(std::int64_t pages) const {
  if (!replaces_) check_pages(container_, stack_.kind, pages);
}

/// The page in the format `stored`, unless it is in that already.
std::optional<Image> FileWriter::fitted(ConstView page, const Format& stored) {
  if (stored.meaning.no_data != page.format().meaning.no_data ||
      page.format().alpha != stored.alpha) {
    Meaning unmarked = page.format().meaning;
    unmarked.no_data.reset();
    page.set_meaning(unmarked);
  }
  std::optional<Image> image;
  if (page.device() != Device::cpu() || page.format().order != stored.order) image = host_rgb(page);
  Pipeline steps;
  if (page.format().alpha && !stored.alpha) {
    steps = steps.flatten();
    remarks_.note("alpha was flattened onto white, since ", container_.name, " holds none");
  }
  if (page.format().type != stored.type) {
    steps = steps.convert(stored.type);
    if (!options_.bits)
      remarks_.note("u16 was scaled to u8, since ", container_.name, " holds 8 bits");
  }
  if (const auto white = page.format().white();
      white && stored.type == page.format().type && white != stored.white())
    steps = steps.convert(stored.type, {{"scale", double{stored.white().value()} / *white}});
  if (steps == Pipeline()) return image;
  return steps.run(image ? image->view() : page,
                   {.device = Device::cpu(), .max_pixels = stored.width * stored.height});
}

Native FileWriter::native_of(const Metadata& metadata) {
  Native native = Native::unpack(metadata.native);
  if (!replaces_) {
    native.storage.clear();
    native.drop(about::kStorage);
  }
  if (native.format == format_named(extension_)) return native;
  native.drop(about::kResolution);
  if (!native.blocks.empty())
    remarks_.note("metadata that only ", native.format, " holds was left out");
  native.blocks.clear();
  native.storage.clear();
  return native;
}

/// A format for viewing that holds no profile gets sRGB. Gray keeps its values, since it may be a
/// mask, labels or a measurement.
std::optional<ToSrgb> FileWriter::take_profile_to_apply(Metadata& metadata, const Format& stored) {
  if (container_.has(trait::kProfile | trait::kArray) || colours_of(stored) != 3 ||
      !profile_suits(metadata.profile, stored) || is_like_srgb(metadata.profile))
    return std::nullopt;
  std::optional<ToSrgb> to_srgb = ToSrgb::through(metadata.profile, {.type = stored.type});
  if (!to_srgb) return std::nullopt;
  metadata.profile.clear();
  remarks_.note("the colours were converted to sRGB, since ", container_.name, " holds no profile");
  return to_srgb;
}

/// An animation's one profile is that of its first frame.
void FileWriter::check_one_profile(const std::vector<std::byte>& profile) {
  if (pages_ == 0) first_profile_ = profile;
  const auto is_srgb = [](const auto& each) { return each.empty() || is_like_srgb(each); };
  if (profile == first_profile_ || (is_srgb(profile) && is_srgb(first_profile_))) return;
  fail(Category::unsupported, container_.name, " holds one colour profile, but that of page ",
       pages_, " is not that of page 0; use .tif, or a clip");
}

void FileWriter::fit(Metadata& metadata, Native& native, const Format& stored) {
  if (!profile_suits(metadata.profile, stored) || container_.has(trait::kArray) ||
      native.number(kProfileByName) != 0)
    metadata.profile.clear();
  if (const Block* profile = native.find(kUnsuitedProfile))
    metadata.profile = copy_bytes(profile->data);
  const auto leave_out = [&](auto& part, trait::Trait trait, std::string_view name) {
    if (part.empty() || container_.has(trait)) return;
    remarks_.note(name, " was left out, since ", container_.name, " holds none");
    part.clear();
  };
  leave_out(metadata.profile, trait::kProfile, "the colour profile");
  leave_out(metadata.exif, trait::kExif, "EXIF");
  leave_out(metadata.xmp, trait::kXmp, "XMP");
  leave_out(metadata.iptc, trait::kIptc, "IPTC");
  leave_out(metadata.comments, trait::kComments, "a comment");
  if (const auto given = metadata.resolution)
    metadata.resolution = resolution_of(given->x, given->y);
  metadata.duration = metadata.duration > 0 ? metadata.duration : 0;
  metadata.exif = copy_bytes(bare_exif(as_text(metadata.exif)));
  drop_pictures(metadata, native);  // the metadata need not come from a reader
  refresh(metadata, native, {stored.width, stored.height});
  // For a replacement, these were named before any work.
  for (const std::string& loss : native.losses) {
    if (!replaces_) remarks_.note("the output does not keep ", loss);
  }
  has_location_ = has_location_ || states_location(metadata, native);
}

void FileWriter::note_lost_meaning(const Format& given, const Format& stored) {
  const bool is_tiff = container_.name == "TIFF";
  if (given.meaning.no_data && !(is_tiff && stored.meaning.no_data)) {
    remarks_.note("missing samples were written as values, with no mark",
                  is_tiff ? "" : "; .tif keeps it");
  }
  if (container_.name == "PNG" && stored.white() && stored.white() != full_range(stored.type)) {
    remarks_.note("the samples keep their values, but ", container_.name,
                  " cannot say that white is ", double{*stored.white()},
                  "; --save bits=16 scales them, and .tif keeps both");
  }
}

/// A new file destroys nothing, so what it does not hold is only worth a note.
void FileWriter::note_losses() {
  if (replaces_) return;
  for (const std::string& loss : std::exchange(remarks_.losses, {}))
    remarks_.note("the output does not keep ", loss);
}

void FileWriter::add(const ConstView& image, const Metadata& metadata) {
  check_room(pages_ + image.frames());
  if (!image.format().profile.frames().empty()) {
    for (std::int64_t frame = 0; frame < image.frames(); ++frame) add(image.frame(frame), metadata);
    return;
  }
  const Format stored = stored_format(container_, options_, image.format());
  const bool is_sequence = !container_.holds_pages(stack_.kind);
  if (pages_ == 0) first_ = stored;
  if (stored != first_ && !container_.has(trait::kMixedPages) && !is_sequence) {
    fail(Category::unsupported, container_.name, " holds pages of one format, but page ", pages_,
         " is ", to_string(stored), " and page 0 is ", to_string(first_), "; use .tif");
  }
  note_lost_meaning(image.format(), stored);
  Metadata kept = metadata;
  if (kept.profile.empty()) kept.profile = copy_bytes(as_text(image.format().profile.bytes()));
  if (container_.has(trait::kProfile) && !container_.has(trait::kMixedPages) && !is_sequence)
    check_one_profile(kept.profile);
  Native native = native_of(metadata);
  const std::optional<ToSrgb> to_srgb = take_profile_to_apply(kept, stored);
  fit(kept, native, stored);
  for (std::int64_t frame = 0; frame < image.frames(); ++frame, ++pages_) {
    std::optional<Image> changed = fitted(image.frame(frame), stored);
    if (to_srgb) changed = in_srgb(changed ? changed->view() : image.frame(frame), *to_srgb);
    const ConstView page = changed ? changed->view() : image.frame(frame);
    if (options_.bits == 1) check_bilevel(page, container_);
    if (is_sequence && pages_ > 0) {
      encoder_->finish({});
      open_encoder();
    }
    encoder_->add(page, kept, native);
  }
  note_losses();
}

Stack FileWriter::written_stack() const {
  if (pages_ == stack_.pages()) return stack_;
  if (stack_.kind != Stack::Kind::animation) return {.planes = pages_, .name = stack_.name};
  return {.kind = stack_.kind, .times = pages_, .loops = stack_.loops};
}

void FileWriter::start_series(const Stack& stack) {
  check_stack(stack);
  if (pages_ > 0) encoder_->end_series(written_stack());
  stack_ = stack;
  pages_ = 0;
  check_room(stack_.pages());
}

void FileWriter::finish() {
  if (pages_ == 0) fail(Category::argument, "no page was added");
  encoder_->finish(written_stack());
  encoder_.reset();
  note_losses();
}

}  // namespace pixfuse::io
