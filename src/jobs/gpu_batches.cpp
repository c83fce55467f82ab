#include "jobs/gpu_batches.hpp"

#include <algorithm>
#include <list>
#include <span>

#include "engine/device_choice.hpp"
#include "engine/view_checks.hpp"
#include "io/reader_state.hpp"
#include "jobs/open_task.hpp"

namespace pixfuse::jobs {
namespace {

/// Where memory is short, a few full batches do better than many small ones.
constexpr std::int64_t kLeastShareBytes = 256 << 20;

/// One JPEG, from its bytes to its result in host memory.
struct Item {
  Item(const JobContext& context, std::size_t index) : index(index), task(context, index) {}

  std::size_t index;
  OpenTask task;
  std::unique_ptr<Source> source;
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

bool is_baseline_jpeg(const std::string& path) try {
  return Reader(std::filesystem::path(path)).state().baseline().has_value();
} catch (const Error&) {
  return false;
}

/// What the CPU would take for the JPEGs that `counts`, from a sample of the inputs.
double seconds_to_decode(const JobContext& context, bool (*counts)(const std::string& path)) {
  constexpr std::size_t kSamples = 24;
  constexpr double kBytesPerCoreSecond = 50e6;  // docs/jpeg.md has the measurements
  const Tasks& tasks = context.tasks;
  const std::size_t samples = std::min(tasks.size(), kSamples);
  std::int64_t bytes = 0;
  for (std::size_t i = 0; i < samples; ++i) {
    const std::size_t index = i * tasks.size() / samples;
    const std::string& path = tasks.input(index).path;
    if (!tasks.involves_video(index) && is_small_jpeg(path, context.memory.limit()) && counts(path))
      bytes += FileState(path).status().st_size;
  }
  const auto cores = static_cast<double>(std::min<std::size_t>(context.cores, tasks.size()));
  return static_cast<double>(bytes) / static_cast<double>(samples) *
         static_cast<double>(tasks.size()) / (kBytesPerCoreSecond * cores);
}

}  // namespace

std::optional<Device> decoding_gpu(const JobContext& context) {
  const Job& job = context.job;
  const Device device = job.options.device;
  if (job.decoding == Decoding::gpu) return is_gpu(device) ? device : Device::cuda(0);
  if (job.decoding != Decoding::exact || context.tasks.size() == 0) return std::nullopt;
  if (device != Device()) return is_gpu(device) ? std::optional(device) : std::nullopt;
  // The GPU's own work takes time too, and the estimate is rough. Sizes alone settle most jobs.
  constexpr double kLeastSeconds = 2 * kGpuStartSeconds;
  if (seconds_to_decode(context, [](const std::string&) { return true; }) < kLeastSeconds ||
      seconds_to_decode(context, is_baseline_jpeg) < kLeastSeconds) {
    return std::nullopt;
  }
  const Device fastest = fastest_device();
  return is_gpu(fastest) ? std::optional(fastest) : std::nullopt;
}

/// The files that one worker has in hand.
class GpuBatches::Batch {
 public:
  Batch(GpuBatches& owner, std::int64_t host_limit)
      : owner_(owner), context_(owner.context_), host_limit_(host_limit) {}

  /// Whatever is wrong with a file, a `TaskRunner` will find it too, and say so.
  void add(std::size_t index) {
    if (owner_.has_given_up_ || context_.tasks.involves_video(index) ||
        !is_small_jpeg(context_.tasks.input(index).path, host_limit_ / 2)) {
      return declined_.push_back(index);
    }
    std::list<Item> fresh;
    try {
      const auto [host_bytes, device_bytes] = inspect(fresh.emplace_back(context_, index));
      if (host_bytes > host_limit_ / 2) return declined_.push_back(index);
      // The other half is for the next file, and then for the copies that the GPU decodes.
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
    if (items_.empty()) return;
    std::exception_ptr failure;
    try {
      compute();
    } catch (const Error& error) {
      if (!owner_.gives_up_on(error, items_.front().index)) failure = std::current_exception();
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
    const std::unique_ptr<Source>& source = item.source = item.task.open_source();
    if (source->pages()->pages() > 1) refuse("a batch takes one frame of each file");
    FramePlan plan = item.task.plan(*source).value();
    const Format& input = plan.work->input_format();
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
    owner_.in_lane([&](Lane& lane) {
      for (const auto& group : groups) compute_or_split(group.second, lane);
    });
  }

  void compute_or_split(Items items, Lane& lane) {
    context_.reporter.throw_if_stopped();
    try {
      return decode_and_run(items, lane);
    } catch (const Error& error) {
      if (error.category() == Category::device) throw;
      if (items.size() == 1 && error.code() == Error::Code::out_of_gpu_memory) {
        if (owner_.is_by_choice()) throw;
        context_.reporter.note(items[0]->index, "the GPU ran out of memory, so the CPU decoded it");
      }
    }
    if (items.size() == 1) return;
    compute_or_split(items.first(items.size() / 2), lane);
    compute_or_split(items.subspan(items.size() / 2), lane);
  }

  void decode_and_run(Items items, Lane& lane) {
    std::vector<Reader*> readers;
    for (Item* item : items) {
      readers.push_back(item->source->pages());
      readers.back()->seek(0);  // it may have been read for a larger batch that failed
    }
    // There are more workers than lanes, so the CPU's files go back to them.
    const std::vector<io::PageRead> reads =
        lane.read(readers, on_threads(1), host_limit_ / 2, io::Others::caller);

    std::vector<Item*> decoded;
    std::vector<ConstView> inputs;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (!reads[i].is_read) continue;
      decoded.push_back(items[i]);
      inputs.push_back(reads[i].into);
    }
    if (decoded.empty()) return;
    run(decoded, inputs, lane);
    for (Item* item : decoded) item->is_computed = true;
  }

  void run(Items items, std::span<const ConstView> inputs, Lane& lane) const {
    Options options = owner_.device_options();
    options.store_measured = items[0]->work->stores_measured();
    options.stream = lane.stream();
    lane.results().clear();
    std::vector<std::vector<View>> images(items.size());
    std::vector<Targets> targets;
    for (std::size_t i = 0; i < items.size(); ++i) {
      for (const Format& image : items[i]->work->image_formats())
        images[i].push_back(lane.results().place(image));
      items[i]->result.measurements.clear();  // of a larger batch that failed
      targets.push_back(items[i]->work->targets(images[i], items[i]->result.measurements));
    }
    items[0]->work->pipeline().run_all_batch(inputs, targets, options);
    for (std::size_t i = 0; i < items.size(); ++i) {
      std::vector<MemoryBudget::Buffer>& on_host = items[i]->result.images;
      on_host.clear();
      for (const View& image : images[i]) {
        copy(image, on_host.emplace_back(context_.memory.buffer(image.format())).view,
             lane.stream());
      }
    }
  }

  void deliver(Item& item) {
    if (!item.is_computed && !item.failure) return declined_.push_back(item.index);
    try {
      item.source.reset();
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
    : context_(context), workers_(workers), tuning_(tuning), free_lanes_(tuning.lanes) {}

std::size_t GpuBatches::batch_size(std::size_t first) const {
  // Each worker writes its own results, so batches shrink towards the end, and all finish together.
  return std::clamp<std::size_t>((context_.tasks.size() - first) / workers_ / 2, 1, tuning_.files);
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
  if (!options_) options_.emplace(context_.job.options, tuning_.device);
  return options_->get();
}

void GpuBatches::in_lane(const std::function<void(Lane&)>& work) {
  const MemoryBudget::Lease lease = free_lanes_.reserve(1);
  std::list<Lane> mine;
  std::unique_lock lock(mutex_);
  if (!idle_lanes_.empty()) mine.splice(mine.end(), idle_lanes_, idle_lanes_.begin());
  lock.unlock();
  work(mine.empty() ? mine.emplace_back(tuning_.device) : mine.front());
  lock.lock();
  idle_lanes_.splice(idle_lanes_.begin(), mine);
}

bool GpuBatches::is_by_choice() const {
  return context_.job.decoding != Decoding::gpu && context_.job.options.device == Device();
}

bool GpuBatches::gives_up_on(const Error& error, std::size_t index) {
  if (!is_by_choice()) return false;
  if (!has_given_up_.exchange(true))
    context_.reporter.note(index, concat("the CPU decodes the rest, since ", error.what()));
  return true;
}

}  // namespace pixfuse::jobs
