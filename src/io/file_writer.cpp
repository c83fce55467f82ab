#include "io/file_writer.hpp"

#include <algorithm>
#include <utility>

#include "io/exif.hpp"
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

void check_bilevel(const ConstView& page, const Container& container) {
  for (std::int64_t y = 0; y < page.format().height; ++y) {
    const auto is_gray = [](std::byte level) {
      return level != std::byte{0} && level != std::byte{255};
    };
    if (std::any_of(page.row(y), page.row(y) + page.format().width, is_gray)) {
      fail(Category::unsupported, container.name,
           " with bits=1 holds only 0 and 255; add a step such as 'threshold otsu'");
    }
  }
}

}  // namespace

FileWriter::FileWriter(std::string_view extension, const WriteOptions& options, Stack stack,
                       Purpose /*purpose*/, const std::function<std::FILE*()>& open)
    : container_(container_for(extension)), options_(options), stack_(std::move(stack)) {
  for (const std::string_view name : settle_options(container_, options_))
    note("the option ", name, " was passed over: it does not apply to ", container_.name);
  check_stack(stack_);
  check_pages(container_, stack_.kind, stack_.pages());
  sink_.emplace(open());
  encoder_ = container_.open({*sink_, options_, stack_, container_.extension});
}

template <class... Parts>
void FileWriter::note(const Parts&... parts) {
  std::string text = concat(parts...);
  if (std::ranges::find(notes_, text) == notes_.end()) notes_.push_back(std::move(text));
}

/// The page in the format `stored`, unless it is in that already.
std::optional<Image> FileWriter::fitted(const ConstView& page, const Format& stored) {
  std::optional<Image> image;
  if (page.device() != Device::cpu() || page.format().order != stored.order) image = host_rgb(page);
  Pipeline steps;
  if (page.format().alpha && !stored.alpha) {
    steps = steps.flatten();
    note("alpha was flattened onto white, since ", container_.name, " holds none");
  }
  if (page.format().type != stored.type) {
    steps = steps.convert(stored.type);
    if (!options_.bits) note("u16 was scaled to u8, since ", container_.name, " holds 8 bits");
  }
  if (steps == Pipeline()) return image;
  return steps.run(image ? image->view() : page,
                   {.device = Device::cpu(), .max_pixels = stored.width * stored.height});
}

Metadata FileWriter::fitted(Metadata metadata, const Format& stored) {
  if (!profile_suits(metadata.profile, stored)) metadata.profile.clear();
  if (!metadata.profile.empty() && !container_.has(trait::kProfile) &&
      !container_.has(trait::kArray)) {
    note("the colour profile was left out, since ", container_.name, " holds none");
  }
  if (!metadata.exif.empty() && !container_.has(trait::kExif)) {
    note("EXIF was left out, since it is not written to ", container_.name);
  }
  if (const auto given = metadata.resolution)
    metadata.resolution = resolution_of(given->x, given->y);
  metadata.duration = metadata.duration > 0 ? metadata.duration : 0;
  metadata.exif = bare_exif(metadata.exif);
  refresh_exif(metadata.exif, {stored.width, stored.height}, metadata.resolution);
  return metadata;
}

void FileWriter::add(const ConstView& image, const Metadata& metadata) {
  check_pages(container_, stack_.kind, pages_ + image.frames());
  const Format stored = stored_format(container_, options_, image.format());
  if (pages_ == 0) first_ = stored;
  if (stored != first_ && !container_.has(trait::kMixedPages)) {
    fail(Category::unsupported, container_.name, " holds pages of one format, but page ", pages_,
         " is ", to_string(stored), " and page 0 is ", to_string(first_), "; use .tif");
  }
  const Metadata kept = fitted(metadata, stored);
  for (std::int64_t frame = 0; frame < image.frames(); ++frame, ++pages_) {
    const std::optional<Image> changed = fitted(image.frame(frame), stored);
    const ConstView page = changed ? changed->view() : image.frame(frame);
    if (options_.bits == 1) check_bilevel(page, container_);
    encoder_->add(page, kept);
  }
}

void FileWriter::finish() {
  if (pages_ == 0) fail(Category::argument, "no page was added");
  Stack written = stack_;
  if (pages_ != stack_.pages()) {
    written = stack_.kind == Stack::Kind::animation
                  ? Stack{.kind = stack_.kind, .times = pages_, .loops = stack_.loops}
                  : Stack{.planes = pages_};
  }
  encoder_->finish(written);
  encoder_.reset();
}

}  // namespace pixfuse::io
