#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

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

  void add(const ConstView& image, const Metadata& metadata);
  void finish();

  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  /// What a replacement turned out not to hold, which only its pixels could show.
  [[nodiscard]] const std::vector<std::string>& losses() const { return losses_; }
  /// Whether the metadata that was written says where the picture was taken.
  [[nodiscard]] bool has_location() const { return has_location_; }

 private:
  template <class... Parts>
  void note(const Parts&... parts);
  std::optional<Image> fitted(const ConstView& page, const Format& stored);
  Metadata fitted(Metadata metadata, const Format& stored);

  const Container& container_;
  WriteOptions options_;
  Stack stack_;
  std::optional<Sink> sink_;
  std::unique_ptr<Encoder> encoder_;
  std::vector<std::string> notes_;
  std::vector<std::string> losses_;
  bool has_location_ = false;
  std::int64_t pages_ = 0;
  Format first_;
};

}  // namespace pixfuse::io
