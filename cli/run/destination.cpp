#include "run/destination.hpp"

#include <cerrno>
#include <iostream>
#include <utility>

namespace pixfuse::cli {
namespace {

// What libwebp's encoders need for each pixel. The others go by rows or strips.
constexpr std::int64_t kLossyWebpBytes = 8;
constexpr std::int64_t kLosslessWebpBytes = 32;

}  // namespace

Destination::Destination(const RunContext& context, std::size_t index, Task task)
    : context_(context),
      index_(index),
      task_(std::move(task)),
      source_(context.ledger.source_of(task_)) {}

/// NPY keeps the inputs' layout, unless the steps have given the image an axis which that lacks.
WriteOptions Destination::options_for(const Format& page) const {
  WriteOptions options = WriteOptions::parse(context_.request.save);
  options.layout = context_.request.layout;
  if (options.layout == ArrayLayout::nhw && (page.channels > 1 || page.planar)) {
    options.layout = page.planar ? ArrayLayout::nchw : ArrayLayout::automatic;
  }
  return options;
}

std::int64_t Destination::check(const Format& page, const Stack& stack) const {
  if (task_.output.empty()) return 0;
  const WriteOptions options = options_for(page);
  check_writable(task_.extension, options, page, stack);
  const std::int64_t per_pixel = options.lossless ? kLosslessWebpBytes : kLossyWebpBytes;
  return page.frame_bytes() +
         (task_.extension == "webp" ? per_pixel * page.width * page.height : 0);
}

void Destination::open(const Format& page, const Stack& stack) {
  if (task_.output == kStandardStream) {
    writer_.emplace(std::cout, task_.extension, options_for(page), stack);
    return;
  }
  if (task_.name.find('/') != std::string::npos) {
    create_folder(std::filesystem::path(task_.output).parent_path());
  }
  writer_.emplace(task_.output, options_for(page), stack);
}

void Destination::add(const ConstView& page, Metadata metadata, const Stack& stack) {
  if (!context_.request.keep_exif && !std::exchange(metadata.exif, {}).empty()) {
    loses_exif_ = task_.replaces_input;
  }
  stopping_if_full([&] {
    if (!writer_) open(page.format(), stack);
    writer_->add(page, metadata);
  });
}

void Destination::commit() {
  if (!writer_) return;
  context_.reporter.throw_if_stopped();
  try {
    stopping_if_full([&] { context_.ledger.commit(task_, source_, [&] { writer_->finish(); }); });
  } catch (const Error&) {
    if (task_.output == kStandardStream && !std::cout) return;  // `main` reports that
    throw;
  }
  for (const std::string& note : writer_->notes()) context_.reporter.note(index_, note);
  if (loses_exif_) {
    context_.reporter.note(index_, "its EXIF data went with the original; --keep exif keeps that");
  }
}

void create_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error) return;
  const bool full = error.value() == ENOSPC || error.value() == EDQUOT;
  throw Error(full ? Category::limit : Category::file,
              "cannot create " + folder.native() + ": " + error.message());
}

}  // namespace pixfuse::cli
