// A libtiff handle over our streams, whose messages become exceptions.
#pragma once

#include <tiffio.h>

#include <cstdarg>
#include <cstdint>
#include <set>
#include <span>
#include <string>

#include "io/stream.hpp"

namespace pixfuse::io {

class TiffFile {
 public:
  /// Opens the first directory.
  explicit TiffFile(Source& source);
  /// A handle that only serves to compress strips: `write_strip` appends one to `sink`, and all
  /// else that libtiff writes is dropped.
  TiffFile(Sink& sink, bool big_endian);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile();

  [[nodiscard]] TIFF* get() const { return tiff_; }

  /// Of the current directory, or `otherwise` if it has no such tag. The type must be libtiff's.
  template <class Value>
  [[nodiscard]] Value tag(std::uint32_t tag, Value otherwise = {}) const {
    Value value{};
    return TIFFGetField(tiff_, tag, &value) != 0 ? value : otherwise;
  }

  /// For a tag of any number of bytes. Empty if it is absent.
  [[nodiscard]] std::span<const std::byte> bytes_of_tag(std::uint32_t tag) const {
    std::uint32_t size = 0;
    const std::byte* bytes = nullptr;
    TIFFGetField(tiff_, tag, &size, &bytes);
    return {bytes, size};
  }

  template <class Value>
  void set_tag(std::uint32_t tag, Value value) {
    forget();
    if (TIFFSetField(tiff_, tag, value) == 0 || saved_errno_ != 0) raise();
  }

  /// Moves to the next directory, if there is one. After a failure, the file is of no use.
  bool next_directory();
  /// Replaces the handle that `get` gives.
  void go_to_directory(std::uint64_t offset);

  /// Whether the directory has more samples than its colours need, and does not say what they are.
  [[nodiscard]] bool has_unnamed_extras() const { return unnamed_extras_; }

  /// Runs a call that decodes pixels. Where data is missing or corrupt, some codecs only complain,
  /// and make pixels up. So any complaint of that kind throws too.
  template <class Call>
  void decode(Call succeeds) {
    forget();
    if (!succeeds() || !complaint_.empty() || saved_errno_ != 0) raise();
  }

  /// The strip may be changed.
  void write_strip(std::uint32_t index, std::span<std::byte> strip);

 private:
  void open(const char* mode);
  void redirect_header(std::span<unsigned char> bytes);
  void forget();
  /// libtiff has no codes for errors, and only warns when it drops a tag for want of memory.
  void notice_lack_of_memory();
  [[noreturn]] void raise() const;

  static tmsize_t on_read(thandle_t self, void* into, tmsize_t count);
  static tmsize_t on_write(thandle_t self, void* bytes, tmsize_t count);
  static toff_t on_seek(thandle_t self, toff_t offset, int whence);
  static int on_error(TIFF* tiff, void* self, const char* part, const char* format, va_list values);
  static int on_warning(TIFF* tiff, void* self, const char* part, const char* format,
                        va_list values);

  std::FILE* file_;
  bool reads_;
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;
  bool big_tiff_ = false;
  bool big_endian_ = false;
  std::uint64_t first_directory_ = 0;  ///< If not 0, what the header is to say when it is read.
  std::int64_t directories_seen_ = 0;
  std::set<std::uint64_t> stretch_starts_;
  bool passes_writes_ = false;
  bool ran_out_ = false;
  bool unnamed_extras_ = false;
  int saved_errno_ = 0;
  std::string complaint_;  ///< The first since `forget`.
  TIFF* tiff_ = nullptr;
};

}  // namespace pixfuse::io
