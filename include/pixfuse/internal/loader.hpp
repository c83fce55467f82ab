// From files to batches of results, made ahead of their use: the work of Python's `Loader`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "pixfuse/io.hpp"
#include "pixfuse/pipeline.hpp"

namespace pixfuse::jobs {

/// A file's path, or its bytes.
using Origin = std::variant<std::filesystem::path, std::span<const std::byte>>;

struct LoaderOptions {
  Pipeline pipeline;
  /// The device is the CPU or one GPU. `max_memory` bounds the files and decoders that are at work
  /// on the host, and also the results of one batch.
  Options run;
  ReadOptions read;  ///< Its device does not count.
  int ahead = 1;     ///< The most batches that will be submitted and not yet taken.
};

/// One of the pipeline's results, for each file of a batch that did not fail.
struct LoadedResult {
  /// Of the first file, or with `is_stacked` of all.
  ResultFormat format;
  bool is_stacked = false;
  std::vector<double> values = {};  ///< Of a measurement.
  /// On the host: one image of many frames if they are stacked, and else one for each file.
  std::vector<std::shared_ptr<Image>> images = {};
  /// On a GPU: a frame for each file, until `Loader::hand_over`.
  std::vector<View> frames = {};
};

struct LoadedBatch {
  /// By their places in the batch, in order. An error names the file, if that has a name.
  std::vector<std::pair<std::int64_t, Error>> failures;
  std::vector<LoadedResult> results;  ///< None if all files failed.
  std::vector<std::string> notes;     ///< As `Reader::notes`.
};

/// One thread may use it at a time. Destroying it stops it.
class Loader {
 public:
  explicit Loader(LoaderOptions options);
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader();

  /// Starts on a batch. Bytes must last until it has been taken, or the loader is gone.
  void submit(std::vector<Origin> files);

  /// Waits for the oldest batch, and can be interrupted meanwhile. It throws what is no one file's
  /// fault, such as a failure of the GPU.
  LoadedBatch take();

  /// For the batch that was taken last, from a GPU: copies its `frames`, in order, to these frames
  /// for each result, after the work on `stream`. Their memory then serves another batch.
  void hand_over(const LoadedBatch& batch, std::span<const std::vector<View>> targets,
                 Stream stream);

  /// Abandons the work, and waits for the threads. Another thread may be in `take`, which then
  /// throws.
  void stop();

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace pixfuse::jobs
