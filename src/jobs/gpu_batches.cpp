#include "jobs/gpu_batches.hpp"

#include <algorithm>
#include <list>
#include <span>

#include "core/numbers.hpp"
#include "engine/idle_image.hpp"
#include "jobs/open_task.hpp"

namespace pixfuse::jobs {
namespace {

constexpr std::size_t kFewestFiles = 8;
/// Where memory is short, a few full batches do better than many small ones.
constexpr std::int64_t kLeastShareBytes = 256 << 20;

/// One JPEG, from its bytes to its result in host memory.
struct Item {
  Item(const JobContext& context, std::size_t index) : index(index), task(context, index) {}

  std::size_t index;
  OpenTask task;
  ReadOptions reading;
  std::shared_ptr<const FrameWork> work;
  FrameResult result;
  std::exception_ptr failure;
  bool is_computed = false;
};

using Items = std::span<Item* const>;

bool is_small_jpeg(const std::string& path, std::int64_t most_bytes) {
  const FileState file(path);
  return path != kStandardStream && file.is_file() && file.status().st_size <= most_bytes &&
         type_of(path).name == "JPEG";
}

bool is_out_of_memory(const Error& error) { return error.category() == Category::limit; }

}  // namespace

/// The files that one worker has in hand.
class GpuBatches::Batch {
 public:
  Batch(GpuBatches& owner, std::int64_t host_limit)
      : owner_(owner), context_(owner.context_), host_limit_(host_limit) {}

  /// Whatever is wrong with a file, a `TaskRunner` will find it too, and say so.
  void add(std::size_t index) {
    if (context_.tasks.involves_video(index) ||
        !is_small_jpeg(context_.tasks.input(index).path, host_limit_ / 2)) {
      return declined_.push_back(index);
    }
    std::list<Item> fresh;
    try {
      const auto [host_bytes, device_bytes] = inspect(fresh.emplace_back(context_, index));
      if (host_bytes > host_limit_ / 2) return declined_.push_back(index);
      // The other half is for the next file, and for one that falls to the CPU's decoder.
      if (host_bytes_ + host_bytes > host_limit_ / 2 ||
          device_bytes_ + device_bytes > owner_.tuning_.device_bytes) {
        flush();
      }
      host_bytes_ += host_bytes;
      device_bytes_ += device_bytes;
      items_.splice(items_.end(), fresh);
    } catch (...) {
      declined_.push_back(index);
    }
  }

  /// Finishes or declines every file in hand.
  void flush() {
    std::exception_ptr failure;
    try {
      compute();
    } catch (...) {
      failure = std::current_exception();
    }
    for (; !items_.empty(); items_.pop_front()) {
      if (failure) items_.front().failure = failure;
      deliver(items_.front());
    }
    host_bytes_ = device_bytes_ = 0;
  }

  [[nodiscard]] const std::vector<std::size_t>& declined() const { return declined_; }

 private:
  /// Reads the file, and gives the bytes that it needs on the host and on the device.
  std::pair<std::int64_t, std::int64_t> inspect(Item& item) const {
    const std::int64_t file_bytes = std::ssize(item.task.file().hold());
    const std::unique_ptr<Source> source = item.task.open_source();
    if (source->pages()->pages() > 1) refuse("a batch takes one frame of each file");
    FramePlan plan = item.task.plan(*source).value();
    const Format& input = plan.work->input_format();
    if (plan.reading_bytes - plan.work->scratch_bytes() > host_limit_ / 2) {
      refuse("the CPU's decoder would have no room, should the GPU's pass it on");
    }
    item.reading = item.task.source_options().read;
    item.reading.decoding = owner_.tuning_.decoding;
    item.reading.device = owner_.tuning_.device;
    item.work = plan.work;
    item.result = {{.file = source->file(), .progress = 1}, std::move(plan.metadata)};
    std::int64_t device_bytes = input.frame_bytes();
    for (const Format& image : item.work->image_formats()) device_bytes += image.frame_bytes();
    return {file_bytes + plan.writing_bytes, device_bytes};
  }

  /// Files that are only measured, since their outputs are up to date, go apart.
  void compute() {
    std::map<bool, std::vector<Item*>> groups;
    for (Item& item : items_) groups[item.task.stores()].push_back(&item);
    const MemoryBudget::Lease lane = owner_.lanes_.reserve(1);
    for (const auto& group : groups) compute_or_split(group.second);
  }

  void compute_or_split(Items items) {
    context_.reporter.throw_if_stopped();
    try {
      return decode_and_run(items);
    } catch (const Error& error) {
      if (error.category() == Category::device) throw;
      if (items.size() == 1 && is_out_of_memory(error)) {
        context_.reporter.note(items[0]->index, "the GPU ran out of memory, so the CPU decoded it");
      }
    }
    if (items.size() == 1) return;
    compute_or_split(items.first(items.size() / 2));
    compute_or_split(items.subspan(items.size() / 2));
  }

  void decode_and_run(Items items) {
    std::vector<Reader> readers;
    for (Item* item : items) readers.push_back(item->task.file().open(item->reading));
    std::vector<std::variant<Page, Error>> pages = read_batch(readers, 1);

    std::vector<Item*> decoded;
    std::vector<ConstView> inputs;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (const auto* page = std::get_if<Page>(&pages[i])) {
        decoded.push_back(items[i]);
        inputs.push_back(page->image.view());
      } else if (const Error& error = std::get<Error>(pages[i]); is_out_of_memory(error)) {
        throw error;
      }
    }
    if (decoded.empty()) return;
    run(decoded, inputs);
    for (Item* item : decoded) item->is_computed = true;
    // The results are on the host.
    for (auto& outcome : pages) {
      if (auto* page = std::get_if<Page>(&outcome)) release_idle(std::move(page->image));
    }
  }

  void run(Items items, std::span<const ConstView> inputs) const {
    Options options = owner_.device_options();
    options.store_measured = items[0]->work->stores_measured();
    // One block holds all the images, since freeing device memory waits for the other lanes.
    constexpr std::int64_t kAlignment = 256;
    const auto rows_for = [](const Format& image) {
      return ceil_div(image.frame_bytes(), kAlignment);
    };
    std::int64_t rows = 0;
    for (const Item* item : items) {
      for (const Format& image : item->work->image_formats()) rows += rows_for(image);
    }
    std::optional<Image> block;
    if (rows > 0) block.emplace(Format{.width = kAlignment, .height = 1}, rows, options.device);

    std::vector<std::vector<View>> images(items.size());
    std::vector<Targets> targets;
    for (std::size_t i = 0; i < items.size(); ++i) {
      for (const Format& image : items[i]->work->image_formats()) {
        rows -= rows_for(image);
        images[i].emplace_back(block->view().row(0, rows), image,
                               Placement{.device = block->device()});
      }
      items[i]->result.measurements.clear();  // of a larger batch that failed
      targets.push_back(items[i]->work->targets(images[i], items[i]->result.measurements));
    }
    items[0]->work->pipeline().run_all_batch(inputs, targets, options);
    for (std::size_t i = 0; i < items.size(); ++i) {
      std::vector<MemoryBudget::Buffer>& on_host = items[i]->result.images;
      on_host.clear();
      for (const View& image : images[i])
        copy(image, on_host.emplace_back(context_.memory.buffer(image.format())).view);
    }
    if (block) release_idle(std::move(*block));
  }

  void deliver(Item& item) {
    if (!item.is_computed && !item.failure) return declined_.push_back(item.index);
    try {
      if (item.failure) std::rethrow_exception(item.failure);
      item.task.deliver(std::move(item.result));
      item.task.commit();
    } catch (...) {
      item.failure = std::current_exception();
    }
    context_.reporter.finish(item.index, item.failure);
  }

  GpuBatches& owner_;
  const JobContext& context_;
  const std::int64_t host_limit_;
  std::list<Item> items_;
  std::int64_t host_bytes_ = 0;
  std::int64_t device_bytes_ = 0;
  std::vector<std::size_t> declined_;
};

GpuBatches::GpuBatches(const JobContext& context, int workers, const BatchTuning& tuning)
    : context_(context), workers_(workers), tuning_(tuning), lanes_(tuning.lanes) {}

std::size_t GpuBatches::batch_size() const {
  // A short run is spread over more workers, since each writes its own results.
  return std::min(std::max(context_.tasks.size() / workers_, kFewestFiles), tuning_.files);
}

std::vector<std::size_t> GpuBatches::run(std::size_t first, std::size_t end) {
  // One lease for all, since waiting for a second while holding the first could deadlock.
  const std::int64_t limit = context_.memory.limit();
  const std::int64_t share = std::max(limit / workers_, std::min(limit, kLeastShareBytes));
  const MemoryBudget::Lease lease = context_.memory.reserve(share);
  Batch batch(*this, share);
  for (std::size_t index = first; index < end && !context_.reporter.is_stopped(); ++index) {
    batch.add(index);
  }
  batch.flush();
  return batch.declined();
}

const Options& GpuBatches::device_options() {
  const std::scoped_lock lock(mutex_);
  if (options_) return *options_;
  Options options = context_.job.options;
  options.device = tuning_.device;
  operands_.clear();
  for (Variable& variable : options.variables) {
    auto* image = std::get_if<ConstView>(&variable.value);
    if (image == nullptr) continue;
    Image& resident = operands_.emplace_back(image->format(), image->frames(), tuning_.device);
    copy(*image, resident);
    *image = resident.view();
  }
  return options_.emplace(std::move(options));
}

}  // namespace pixfuse::jobs
