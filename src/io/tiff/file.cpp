#include "io/tiff/file.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <utility>

#include "core/fail.hpp"
#include "core/interrupt.hpp"
#include "core/out_of_memory.hpp"

namespace pixfuse::io {
namespace {

constexpr std::size_t kMessageBytes = 256;
constexpr int kDirectoriesInAStretch = 256;
constexpr std::string_view kName = "TIFF";

using Message = std::array<char, kMessageBytes>;

Message message_of(const char* format, va_list values) {
  Message message{};
  std::vsnprintf(message.data(), message.size(), format, values);
  return message;
}

}  // namespace

TiffFile::TiffFile(Source& source) : file_(source.file()), reads_(true), size_(source.size()) {
  open("rm");
  big_tiff_ = TIFFIsBigTIFF(tiff_) != 0;
  big_endian_ = TIFFIsBigEndian(tiff_) != 0;
}

TiffFile::TiffFile(Sink& sink, bool big_endian) : file_(sink.file()), reads_(false) {
  open(big_endian ? "wb8m" : "wl8m");
}

TiffFile::~TiffFile() {
  if (tiff_ == nullptr) return;
  TIFFSetMode(tiff_, O_RDONLY);  // or it would make a directory, which nobody wants
  TIFFCleanup(tiff_);
}

void TiffFile::open(const char* mode) {
  complaint_.reserve(kMessageBytes);  // so that the handlers, which C calls, cannot throw
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  if (!options) fail_out_of_memory();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  forget();
  tiff_ = TIFFClientOpenExt(
      kName.data(), mode, this, on_read, on_write, on_seek, [](thandle_t) { return 0; },
      [](thandle_t self) { return static_cast<TiffFile*>(self)->size_; }, nullptr, nullptr,
      options.get());
  if (tiff_ != nullptr && !ran_out_ && saved_errno_ == 0) return;
  if (tiff_ != nullptr) TIFFCleanup(std::exchange(tiff_, nullptr));
  raise();
}

bool TiffFile::next_directory() {
  if (TIFFLastDirectory(tiff_) != 0) return false;
  forget();
  unnamed_extras_ = false;
  if (TIFFReadDirectory(tiff_) == 0 || ran_out_ || saved_errno_ != 0) raise();

  // A handle finds the loops within its own stretch. Longer ones come back to the start of one.
  const std::uint64_t offset = TIFFCurrentDirOffset(tiff_);
  if (stretch_starts_.contains(offset))
    fail(Category::file, "cannot decode the TIFF: its pages form a loop");
  if (++directories_seen_ % kDirectoriesInAStretch == 0) {
    stretch_starts_.insert(offset);
    go_to_directory(offset);
  }
  return true;
}

/// libtiff keeps over 100 bytes for each directory that a handle has seen, and to find one that it
/// has not seen, it may walk them all. So a new handle is shown a header that leads straight there.
void TiffFile::go_to_directory(std::uint64_t offset) {
  if (tiff_ != nullptr) TIFFCleanup(std::exchange(tiff_, nullptr));
  position_ = 0;
  unnamed_extras_ = false;
  first_directory_ = offset;
  open("rm");
}

/// The header comes first, and ends in the place of the first directory.
void TiffFile::redirect_header(std::span<unsigned char> bytes) {
  const std::size_t width = big_tiff_ ? 8 : 4;
  if (position_ + bytes.size() != 2 * width || bytes.size() < width) return;
  const std::span field = bytes.last(width);
  for (std::size_t i = 0; i < width; ++i)
    field[big_endian_ ? width - 1 - i : i] = static_cast<unsigned char>(first_directory_ >> 8 * i);
  first_directory_ = 0;
}

void TiffFile::write_strip(std::uint32_t index, std::span<std::byte> strip) {
  stop_if_interrupted();
  forget();
  passes_writes_ = true;
  const tmsize_t written = TIFFWriteEncodedStrip(tiff_, index, strip.data(), std::ssize(strip));
  passes_writes_ = false;
  if (written < 0 || saved_errno_ != 0) raise();
}

void TiffFile::forget() {
  complaint_.clear();
  ran_out_ = false;
  errno = saved_errno_ = 0;
  if (reads_) std::clearerr(file_);
}

void TiffFile::notice_lack_of_memory() {
  if (errno == ENOMEM) saved_errno_ = ENOMEM;
}

void TiffFile::raise() const {
  if (saved_errno_ != 0) errno = saved_errno_;
  if (saved_errno_ != 0 || errno == ENOMEM) fail_with_errno();
  if (ran_out_) fail_truncated();
  fail(Category::file, reads_ ? "cannot decode the TIFF: " : "cannot encode a TIFF: ",
       complaint_.empty() ? "it is damaged" : complaint_);
}

tmsize_t TiffFile::on_read(thandle_t self, void* into, tmsize_t count) {
  auto& file = *static_cast<TiffFile*>(self);
  if (!file.reads_) return 0;
  std::size_t got = 0;
  if (file.position_ <= file.size_ &&
      fseeko(file.file_, static_cast<off_t>(file.position_), SEEK_SET) == 0)
    got = std::fread(into, 1, count, file.file_);
  if (std::ferror(file.file_) != 0) file.saved_errno_ = errno;
  if (static_cast<tmsize_t>(got) < count) file.ran_out_ = true;
  if (file.first_directory_ != 0) file.redirect_header({static_cast<unsigned char*>(into), got});
  file.position_ += got;
  return static_cast<tmsize_t>(got);
}

tmsize_t TiffFile::on_write(thandle_t self, void* bytes, tmsize_t count) {
  auto& file = *static_cast<TiffFile*>(self);
  if (file.passes_writes_ && count > 0 && std::fwrite(bytes, count, 1, file.file_) != 1) {
    file.saved_errno_ = errno;
    return 0;
  }
  file.position_ += count;
  file.size_ = std::max(file.size_, file.position_);
  return count;
}

toff_t TiffFile::on_seek(thandle_t self, toff_t offset, int whence) {
  auto& file = *static_cast<TiffFile*>(self);
  file.position_ =
      offset + (whence == SEEK_SET ? 0 : (whence == SEEK_CUR ? file.position_ : file.size_));
  return file.position_;
}

int TiffFile::on_error(TIFF* /*tiff*/, void* self, const char* /*part*/, const char* format,
                       va_list values) {
  auto& file = *static_cast<TiffFile*>(self);
  file.notice_lack_of_memory();
  if (file.complaint_.empty()) file.complaint_ = message_of(format, values).data();
  return 1;
}

int TiffFile::on_warning(TIFF* /*tiff*/, void* self, const char* part, const char* format,
                         va_list values) {
  auto& file = *static_cast<TiffFile*>(self);
  file.notice_lack_of_memory();
  const Message message = message_of(format, values);
  const auto mentions = [text = std::string_view(message.data())](std::string_view words) {
    return text.find(words) != text.npos;
  };
  if (mentions("Defining non-color channels as ExtraSamples")) file.unnamed_extras_ = true;
  // Old-style JPEG, which libtiff pieces together, reports under another name.
  const bool is_jpeg = part != nullptr && std::string_view(part) == "JPEGLib";
  const bool loses_pixels = mentions("remature") || mentions("Not enough data") ||
                            mentions("looping") || mentions("bad Huffman") ||
                            mentions("bad arithmetic") || mentions("instead of RST") ||
                            mentions("Improper JPEG strip") || mentions("Line length mismatch") ||
                            (is_jpeg && mentions("extraneous bytes"));
  if (loses_pixels && file.complaint_.empty()) file.complaint_ = message.data();
  return 1;
}

}  // namespace pixfuse::io
