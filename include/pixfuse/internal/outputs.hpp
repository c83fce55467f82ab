#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "pixfuse/internal/inputs.hpp"
#include "pixfuse/internal/source.hpp"

namespace pixfuse::jobs {

/// The files of a command that runs no job, such as the best frame of a sweep. They are checked and
/// committed as a job's outputs are. Missing folders are made.
class Outputs {
 public:
  /// `overwrite` lets derived names replace any file.
  explicit Outputs(bool overwrite = false);
  ~Outputs();

  /// Announces a file. It will be no more open than the inputs that it is made from. A derived name
  /// is one that the user did not give whole.
  void add(const std::string& path, std::span<const std::string> made_from,
           bool is_derived = false);

  /// Refuses files that would be written twice, or replace one that they must not.
  void check(const std::vector<Input>& inputs,
             const std::map<std::string, std::filesystem::path>& operands);

  // Each writes a file that was announced. Those for images give the notes that are due.

  void write_bytes(const std::string& path, std::span<const std::byte> bytes);
  std::vector<std::string> write_image(const std::string& path, const ConstView& image,
                                       const Metadata& metadata = {});
  /// A frame of an input, with no loss where the format allows. A JPEG is not compressed again.
  std::vector<std::string> write_frame(const std::string& path, const InputFile& file,
                                       std::int64_t frame, const SourceOptions& options);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// One frame of an input, by itself.
Page read_frame(const InputFile& file, std::int64_t frame, SourceOptions options);

}  // namespace pixfuse::jobs
