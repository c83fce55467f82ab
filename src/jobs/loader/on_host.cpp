// A loader's batch on the CPU.
#include <algorithm>
#include <map>
#include <mutex>

#include "core/limits.hpp"
#include "jobs/loader/loading.hpp"

namespace pixfuse::jobs {
namespace {

class HostBatch {
 public:
  explicit HostBatch(Loading& loading) : loading_(loading), options_(loading.options) {}

  void load(std::int64_t place) {
    LoadingFile& file = loading_.files[place];
    Reader reader = file.open(options_.read, /*hold=*/false);
    const PageInfo page = reader.peek();
    const MemoryBudget::Lease lease = loading_.memory.reserve(page.memory);
    MemoryBudget::Buffer input = loading_.memory.buffer(page.format);
    reader.read(input.view);
    input.view.set_meaning(reader.last_meaning());

    const ConstView frame = input.view;
    std::vector<ResultFormat> formats =
        options_.pipeline.stacked_formats(Batch({&frame, 1}), options_.run);
    const bool has_one_size = !formats.empty();
    if (!has_one_size) formats = options_.pipeline.result_formats(frame.format(), options_.run);
    for (ResultFormat& format : formats) {
      format.format.profile = frame.format().profile.suited_to(format.format);
      make_room(file.results.emplace_back(FileResult{format}), place, has_one_size);
    }
    options_.pipeline.run_all(frame, targets_for(file.results), options_.run);
  }

  LoadedBatch finish(const ParallelFor& parallel) {
    LoadedBatch batch = gather(loading_);
    std::vector<LoadingFile*> kept;
    for (LoadingFile& file : loading_.files) {
      if (!file.error) kept.push_back(&file);
    }
    for (std::size_t i = 0; i < batch.results.size(); ++i) {
      LoadedResult& result = batch.results[i];
      if (result.is_stacked) {
        const auto has_owner = [i](LoadingFile* file) {
          return file->results[i].owner.has_value();
        };
        stack(result, batch.failures.empty() && std::ranges::none_of(kept, has_owner), parallel);
      } else if (result.format.is_image()) {
        for (LoadingFile* file : kept)
          result.images.push_back(std::make_shared<Image>(by_itself(file->results[i])));
      }
      result.frames.clear();
    }
    return batch;
  }

 private:
  /// Results that will probably be stacked are written straight into their stack.
  void make_room(FileResult& result, std::int64_t place, bool has_one_size) {
    const Format& format = result.format.format;
    if (!result.format.is_image()) return result.values.resize(result.format.values.size());
    if (has_one_size) {
      const std::scoped_lock lock(mutex_);
      if (!stacks_.contains(result.format.name)) {
        loading_.count(batch_bytes(format, std::ssize(loading_.files)));
        stacks_.emplace(result.format.name,
                        loading_.stacks.make(format, std::ssize(loading_.files)));
      }
      if (Image& stack = *stacks_.at(result.format.name); stack.format() == format) {
        result.image = View(stack.view().frame(place).data(), format);
        return;
      }
    }
    loading_.count(format.frame_bytes());
    result.image = result.owner.emplace(format).view();
  }

  void stack(LoadedResult& result, bool is_in_place, const ParallelFor& parallel) {
    const Format& format = result.format.format;
    const std::int64_t count = std::ssize(result.frames);
    Image& image = *result.images.emplace_back(is_in_place ? stacks_.at(result.format.name)
                                                           : loading_.stacks.make(format, count));
    if (!is_in_place)
      parallel(count, [&](std::int64_t i) { copy(result.frames[i], image.view().frame(i)); });
    image.set_meaning(format.meaning);
    image.set_profile(format.profile);
  }

  static Image by_itself(FileResult& result) {
    if (result.owner) return std::move(*result.owner);
    Image image(result.format.format);
    copy(result.image.value(), image);
    return image;
  }

  Loading& loading_;
  const LoaderOptions& options_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Image>> stacks_;  ///< By the results' names.
};

}  // namespace

LoadedBatch load_on_host(Loading& loading, const ParallelFor& parallel) {
  HostBatch batch(loading);
  parallel(std::ssize(loading.files),
           [&](std::int64_t place) { loading.files[place].attempt([&] { batch.load(place); }); });
  return batch.finish(parallel);
}

}  // namespace pixfuse::jobs
