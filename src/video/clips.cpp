#include "pixfuse/clips.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <exception>
#include <mutex>
#include <optional>
#include <utility>

#include "core/fail.hpp"
#include "core/out_of_memory.hpp"
#include "core/thread_pool.hpp"
#include "video/decoder_memory.hpp"
#include "video/frame_picks.hpp"
#include "video/reader.hpp"

namespace pixfuse {
namespace {

using video::Seeker;

void check_clip_options(const ClipOptions& options) {
  if ((options.count != 0) == (options.fps != 0))
    fail(Category::argument, "give either count, as in count=8, or fps, as in fps=2");
  video::check_range({.sample = options.count});
  if (!(options.fps >= 0 && std::isfinite(options.fps)))
    fail(Category::argument, "frames a second must be above 0, not ", options.fps);
  if (options.pipeline.measures() || options.pipeline.output_names().size() > 1) {
    fail(Category::argument, "the pipeline of read_clips gives one image; run one that measures, ",
         "or has several outputs, on the frames that it returns");
  }
}

/// The bytes that the results and the working decoders of one call take.
class ClipBudget {
 public:
  explicit ClipBudget(std::int64_t limit) : limit_(limit) {}

  /// Gives its bytes back when it ends, unless they are kept.
  class Share {
   public:
    Share(ClipBudget& budget, double bytes) : budget_(budget), bytes_(saturated_bytes(bytes)) {
      const std::scoped_lock lock(budget.mutex_);
      check_max_memory(saturated_bytes(static_cast<double>(budget.used_) + bytes), budget.limit_);
      budget.used_ += bytes_;
    }
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() {
      const std::scoped_lock lock(budget_.mutex_);
      budget_.used_ -= bytes_;
    }

    void keep() { bytes_ = 0; }

   private:
    ClipBudget& budget_;
    std::int64_t bytes_;
  };

 private:
  std::int64_t limit_;
  std::mutex mutex_;
  std::int64_t used_ = 0;
};

/// How many of the times 0, `1 / fps` and so on lie within the clip.
std::int64_t count_at_rate(Seeker& seeker, double fps) {
  const double most = std::ceil(seeker.duration() * fps);
  if (most > video::kMostSamples)
    fail(Category::argument, "at ", fps, " a second it has over ", video::kMostSamples, " frames");
  std::int64_t count = std::max<std::int64_t>(std::llround(most), 1);
  while (count > 1 && !seeker.index_at(static_cast<double>(count - 1) / fps)) --count;
  return count;
}

Image read_clip(const ClipFile& file, std::size_t number, const ClipOptions& options, int threads,
                ClipBudget& budget) {
  const auto* bytes = std::get_if<std::span<const std::byte>>(&file);
  const VideoReadOptions reading{.orient = options.orient,
                                 .max_pixels = options.max_pixels,
                                 .threads = threads,
                                 .max_memory = options.max_memory};
  const ClipBudget::Share copied(budget, bytes != nullptr ? static_cast<double>(bytes->size()) : 0);
  VideoReader reader = bytes != nullptr
                           ? video::ReaderAccess::open(*bytes, concat("clip ", number), reading)
                           : VideoReader(std::get<std::filesystem::path>(file), reading);
  auto& clip = video::ReaderAccess::state(reader);
  return clip.seeking([&](Seeker& seeker) {
    const ClipBudget::Share decoding(budget,
                                     static_cast<double>(video::decoder_memory(clip.format)));
    const Prepared steps = options.pipeline.prepare(
        clip.format,
        {.device = Device::cpu(), .threads = threads, .max_pixels = options.max_pixels});
    const Format format = steps.output_format(clip.format);
    const video::FramePicks picks({.sample = options.count}, seeker.count());
    const std::int64_t count = options.fps > 0 ? count_at_rate(seeker, options.fps) : options.count;
    ClipBudget::Share share(budget,
                            static_cast<double>(count) * static_cast<double>(format.frame_bytes()));
    Image result(format, count);
    Image frame(clip.format);
    for (std::int64_t i = 0; i < count; ++i) {
      const double time = options.fps > 0 ? static_cast<double>(i) / options.fps : 0;
      clip.store_frame(options.fps > 0 ? seeker.index_at(time).value_or(0) : picks[i], frame);
      steps.run(frame, result.view().frame(i));
    }
    share.keep();
    return result;
  });
}

/// Each clip is freed as it is copied, so hardly more memory is in use than before.
std::vector<Image> stacked_if_alike(std::vector<Image> clips) {
  if (clips.size() < 2) return clips;
  Format format = clips.front().format();
  const std::int64_t frames = clips.front().frames();
  for (const Image& clip : clips) {
    if (clip.format() != format || clip.frames() != frames) return clips;
    if (clip.format().profile != format.profile) format.profile = {};
  }
  std::vector<Image> stacked;
  const View all = stacked.emplace_back(format, frames * std::ssize(clips)).view();
  std::int64_t next = 0;
  for (Image& each : clips) {
    const Image clip = std::move(each);
    for (std::int64_t i = 0; i < frames; ++i) copy(clip.view().frame(i), all.frame(next++));
  }
  return stacked;
}

}  // namespace

std::vector<Image> read_clips(const std::vector<ClipFile>& files, const ClipOptions& options) {
  return within_memory([&] {
    check_clip_options(options);
    const int cores = ThreadPool::shared().threads(options.threads);
    const auto threads = static_cast<int>(cores / std::clamp<std::size_t>(files.size(), 1, cores));
    ClipBudget budget(options.max_memory);
    std::vector<std::optional<Image>> results(files.size());
    std::vector<std::exception_ptr> failures(files.size());
    std::atomic<bool> has_failed = false;
    parallel_for(std::ssize(files), cores, [&](std::int64_t i) {
      if (has_failed) return;
      try {
        results[i] = read_clip(files[i], i, options, threads, budget);
      } catch (const Error& error) {
        if (error.category() != Category::limit) failures[i] = std::current_exception();
        has_failed = true;
      }
    });
    // What found no room beside other decoders may fit alone.
    std::vector<Image> clips;
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (failures[i]) std::rethrow_exception(failures[i]);
      clips.push_back(results[i] ? std::move(*results[i])
                                 : read_clip(files[i], i, options, cores, budget));
    }
    return stacked_if_alike(std::move(clips));
  });
}

}  // namespace pixfuse
