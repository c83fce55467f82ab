// A loader's batch on a GPU. A large one goes in parts, so that neither the files on the host nor
// their pixels on the GPU are all held at once.
#include <algorithm>

#include "jobs/lane.hpp"
#include "jobs/loader/loading.hpp"

namespace pixfuse::jobs {
namespace {

/// Of the files that a lane holds in memory. It opens a larger file by itself.
constexpr std::int64_t kHeldBytes = 64 << 20;

/// Calls `work` with runs of items whose costs add up to at most `limit`, or with one alone.
template <class Item, class Cost, class Work>
void in_runs(std::span<Item> items, std::int64_t limit, Cost cost_of, Work work) {
  while (!items.empty()) {
    std::size_t count = 1;
    for (std::int64_t cost = cost_of(items[0]); count < items.size(); ++count) {
      if ((cost += cost_of(items[count])) > limit) break;
    }
    work(items.first(count));
    items = items.subspan(count);
  }
}

class GpuBatch {
 public:
  GpuBatch(Loading& loading, const ParallelFor& parallel, Lane& lane,
           const std::function<void()>& before_results)
      : loading_(loading),
        pipeline_(loading.options.pipeline),
        parallel_(parallel),
        lane_(lane),
        before_results_(before_results),
        run_(loading.options.run),
        share_(loading.memory.limit() / loading.options.ahead) {
    run_.stream = lane.stream();
  }

  void load() {
    std::vector<Item> items;
    for (LoadingFile& file : loading_.files) items.push_back({&file});
    const auto has_path = [](const LoadingFile& file) { return file.origin.index() == 0; };
    if (std::ranges::any_of(loading_.files, has_path)) for_each(items, find_size);
    lane_.results().clear();
    in_runs(
        std::span(items), held_limit(), [](const Item& item) { return item.file_bytes; },
        [&](std::span<Item> held) { load_held(held); });
    lane_.finish();
  }

 private:
  struct Item {
    LoadingFile* file;
    std::int64_t file_bytes = 0;
    std::optional<Reader> reader = {};
    std::int64_t pixel_bytes = 0;
    std::int64_t host_bytes = 0;  ///< Should the host decode it.
    std::optional<ConstView> pixels = {};
  };

  [[nodiscard]] std::int64_t held_limit() const { return std::min(kHeldBytes, share_ / 4); }

  template <class Work>
  void for_each(std::span<Item> items, Work work) {
    parallel_(std::ssize(items),
              [&](std::int64_t i) { items[i].file->attempt([&] { work(items[i]); }); });
  }

  /// What has no size fails when it is opened, with the cause.
  static void find_size(Item& item) {
    const auto* path = std::get_if<std::filesystem::path>(&item.file->origin);
    std::error_code none;
    if (path != nullptr)
      item.file_bytes = std::max(static_cast<std::int64_t>(file_size(*path, none)), 0L);
  }

  void load_held(std::span<Item> items) {
    for_each(items, [&](Item& item) {
      item.reader = item.file->open(loading_.options.read, item.file_bytes <= held_limit());
      const PageInfo page = item.reader->peek();
      item.pixel_bytes = page.format.frame_bytes();
      item.host_bytes = page.memory;
    });
    in_runs(
        items, kLaneBytes, [](const Item& item) { return item.pixel_bytes; },
        [&](std::span<Item> part) {
          in_runs(
              part, share_ / 2, [](const Item& item) { return item.host_bytes; },
              [&](std::span<Item> fitting) { load_part(fitting); });
        });
  }

  void load_part(std::span<Item> items) {
    std::vector<Item*> good;
    std::vector<Reader*> readers;
    for (Item& item : items) {
      if (item.file->error) continue;
      good.push_back(&item);
      readers.push_back(&item.reader.value());
    }
    const std::vector<io::PageRead> reads =
        lane_.read(readers, parallel_, share_ / 4, io::Others::host);
    for (std::size_t i = 0; i < reads.size(); ++i) {
      if (reads[i].error) good[i]->file->fail_with(*reads[i].error);
      good[i]->pixels = reads[i].into;
    }
    std::erase_if(good, [](const Item* item) { return item->file->error.has_value(); });
    before_results_();
    if (!good.empty()) compute_or_split(good);
    parallel_(std::ssize(items), [&](std::int64_t i) { items[i].reader.reset(); });
  }

  /// Halving finds the files that a step refuses.
  void compute_or_split(std::span<Item* const> items) {
    if (items.size() == 1) return items[0]->file->attempt([&] { compute(items); });
    try {
      return compute(items);
    } catch (const Error& error) {
      if (spoils_all(error)) throw;
    }
    compute_or_split(items.first(items.size() / 2));
    compute_or_split(items.subspan(items.size() / 2));
  }

  void compute(std::span<Item* const> items) {
    std::vector<ConstView> inputs;
    for (Item* item : items) {
      inputs.push_back(item->pixels.value());
      item->file->results.clear();  // of a larger part that failed
    }
    const Batch batch(inputs);
    const std::vector<ResultFormat> formats = pipeline_.stacked_formats(batch, run_);
    formats.empty() ? compute_each(items, inputs) : compute_stacks(items, batch, formats);
    for (const Item* item : items) {
      for (FileResult& result : item->file->results) {
        if (!result.image) continue;
        result.image->set_profile(item->pixels->format().profile.suited_to(result.format.format));
      }
    }
  }

  FileResult with_room(const ResultFormat& format, std::int64_t frames) {
    if (!format.is_image()) return {format, {}, std::vector<double>(frames * format.values.size())};
    return {format, lane_.results().place(format.format, frames)};
  }

  void compute_stacks(std::span<Item* const> items, const Batch& batch,
                      std::span<const ResultFormat> formats) {
    std::vector<FileResult> stacks;
    for (const ResultFormat& format : formats) stacks.push_back(with_room(format, batch.size()));
    pipeline_.run_all_batch(batch, targets_for(stacks), run_);
    for (const FileResult& stack : stacks) {
      const std::int64_t size = stack.image ? 0 : stack.format.values.size();
      for (std::int64_t i = 0; i < batch.size(); ++i) {
        const auto first = stack.values.begin() + i * size;
        items[i]->file->results.push_back(
            {stack.format,
             stack.image ? std::optional(stack.image->frame(i)) : std::nullopt,
             {first, first + size}});
      }
    }
  }

  void compute_each(std::span<Item* const> items, std::span<const ConstView> inputs) {
    std::vector<std::vector<ResultFormat>> formats(items.size());
    parallel_(std::ssize(items), [&](std::int64_t i) {
      formats[i] = pipeline_.result_formats(inputs[i].format(), run_);
    });
    std::vector<Targets> targets;
    for (std::size_t i = 0; i < items.size(); ++i) {
      std::vector<FileResult>& results = items[i]->file->results;
      for (const ResultFormat& format : formats[i]) results.push_back(with_room(format, 1));
      targets.push_back(targets_for(results));
    }
    pipeline_.run_all_batch(inputs, targets, run_);
  }

  Loading& loading_;
  const Pipeline& pipeline_;
  const ParallelFor& parallel_;
  Lane& lane_;
  const std::function<void()>& before_results_;
  Options run_;
  std::int64_t share_;  ///< Of the host's memory, for each batch that is under way.
};

}  // namespace

LoadedBatch load_on_gpu(Loading& loading, const ParallelFor& parallel, Lane& lane,
                        const std::function<void()>& before_results) {
  GpuBatch(loading, parallel, lane, before_results).load();
  return gather(loading);
}

}  // namespace pixfuse::jobs
