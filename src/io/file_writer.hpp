#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/colour/profiles.hpp"
#include "io/containers.hpp"

namespace pixfuse::io {

/// Makes pages fit a format, and encodes them into a stream. Whoever owns the stream gives the file
/// its name. After a failure, the writer is of no use.
class FileWriter {
 public:
  enum class Purpose {
    new_file,
    replacement,  ///< It takes its source's place, so pages are stored the way that they were.
  };

  /// `open` is called once the options have passed. It gives an empty stream that can seek.
  FileWriter(std::string_view extension, const WriteOptions& options, Stack stack, Purpose purpose,
             const std::function<std::FILE*()>& open);
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;

  /// Throws what a writer would for such pages, as `check_writable` does for a new file.
  static void check(std::string_view extension, const WriteOptions& options, const Format& format,
                    const Stack& stack, Purpose purpose);

  void add(const ConstView& image, const Metadata& metadata);
  void start_series(const Stack& stack);
  void finish();

  [[nodiscard]] const std::vector<std::string>& notes() const { return remarks_.notes; }
  /// What a replacement turned out not to hold, which only its pixels could show.
  [[nodiscard]] const std::vector<std::string>& losses() const { return remarks_.losses; }
  /// Whether the metadata that was written says where the picture was taken.
  [[nodiscard]] bool has_location() const { return has_location_; }

 private:
  void open_encoder();
  void check_room(std::int64_t pages) const;
  std::optional<Image> fitted(ConstView page, const Format& stored);
  Native native_of(const Metadata& metadata);
  std::optional<ToSrgb> take_profile_to_apply(Metadata& metadata, const Format& stored);
  void check_one_profile(const std::vector<std::byte>& profile);
  void fit(Metadata& metadata, Native& native, const Format& stored);
  void note_lost_meaning(const Format& given, const Format& stored);
  void note_losses();
  [[nodiscard]] Stack written_stack() const;

  bool replaces_;
  std::string_view extension_;
  const Container& container_;
  WriteOptions options_;
  Stack stack_;
  std::optional<Sink> sink_;
  std::unique_ptr<Encoder> encoder_;
  Remarks remarks_;
  bool has_location_ = false;
  std::int64_t pages_ = 0;  ///< Of the current series.
  Format first_;
  std::vector<std::byte> first_profile_;
};

}  // namespace pixfuse::io
