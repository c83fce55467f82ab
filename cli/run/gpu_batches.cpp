#include "run/gpu_batches.hpp"

#include <algorithm>
#include <fstream>
#include <list>
#include <span>

#include "run/destination.hpp"

namespace pixfuse::cli {
namespace {

constexpr std::size_t kFewestFiles = 8;
/// Where memory is short, a few full batches do better than many small ones.
constexpr std::int64_t kLeastShareBytes = 256 << 20;

/// One JPEG, from its bytes to its result in host memory.
struct Item {
  Item(const RunContext& context, std::size_t index, const Task& task)
      : index(index), task(task), destination(context, index, task) {}

  std::size_t index;
  Task task;
  Destination destination;
  std::vector<std::byte> bytes;
  Format input;
  Format output;
  Metadata metadata;
  std::optional<MemoryBudget::Buffer> image;
  std::optional<Measurements> measurements;
  std::exception_ptr failure;
  bool is_computed = false;
};

using Items = std::span<Item* const>;

/// Empty if it is no JPEG, has more than `most` bytes, or cannot be read.
std::vector<std::byte> read_jpeg(const std::string& path, std::int64_t most) {
  std::error_code error;
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path, error));
  if (path == kStandardStream || error || size > most || type_of(path).name != "JPEG") return {};
  std::vector<std::byte> bytes(size);
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(bytes.data()), size)) bytes.clear();
  return bytes;
}

bool is_out_of_memory(const Error& error) { return error.category() == Category::limit; }

}  // namespace

/// The files that one worker has in hand.
class GpuBatches::Batch {
 public:
  Batch(GpuBatches& owner, std::int64_t host_limit)
      : owner_(owner), context_(owner.context_), host_limit_(host_limit) {}

  /// Whatever is wrong with a file, a `FileJob` will find it too, and say so.
  void add(std::size_t index) {
    if (context_.tasks.involves_video(index)) return declined_.push_back(index);
    std::list<Item> fresh;
    try {
      const Task task = context_.tasks[index];
      Item& item = fresh.emplace_back(context_, index, task);
      const auto [host_bytes, device_bytes] = inspect(item);
      if (host_bytes > host_limit_ / 2) return declined_.push_back(index);
      // The other half is for the next file, and for one that falls to the CPU's decoder.
      if (host_bytes_ + host_bytes > host_limit_ / 2 ||
          device_bytes_ + device_bytes > owner_.tuning_.device_bytes) {
        flush();
      }
      host_bytes_ += host_bytes;
      device_bytes_ += device_bytes;
      items_.splice(items_.end(), fresh);
    } catch (const std::exception&) {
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
  [[nodiscard]] Reader reader_of(const Item& item) const {
    ReadOptions options = context_.read_options(owner_.tuning_.decoding);
    options.device = owner_.tuning_.device;
    options.max_memory = host_limit_ / 2;
    return Reader(std::span(item.bytes), options);
  }

  /// Reads the file, and gives the bytes that it needs on the host and on the device.
  std::pair<std::int64_t, std::int64_t> inspect(Item& item) const {
    item.bytes = read_jpeg(item.task.input, host_limit_ / 2);
    const PageInfo info = reader_of(item).peek();
    const Pipeline& pipeline = context_.loaded.pipeline();
    const Options& options = context_.loaded.options();
    // A batch would deal such an operand's frames out to its files.
    for (const Variable& variable : options.variables) {
      const auto* image = std::get_if<ConstView>(&variable.value);
      if (image != nullptr && image->frames() > 1) refuse("an operand has several frames");
    }
    item.input = info.format;
    item.output = pipeline.output_format(info.format, options);
    item.metadata = metadata_after(pipeline, info.format, info.metadata, options);
    const std::int64_t stored = item.task.output.empty() ? 0 : item.output.frame_bytes();
    return {std::ssize(item.bytes) + item.destination.check(item.output, {}),
            item.input.frame_bytes() + stored};
  }

  /// `measure_batch` needs inputs that give the same values, so gray and colour go apart.
  void compute() {
    std::map<std::pair<int, bool>, std::vector<Item*>> groups;
    for (Item& item : items_)
      groups[{item.input.channels, item.task.output.empty()}].push_back(&item);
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
    for (const Item* item : items) readers.push_back(reader_of(*item));
    const std::vector<std::variant<Page, Error>> pages = read_batch(readers, 1);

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
    decoded[0]->task.output.empty() ? measure(decoded, inputs) : run(decoded, inputs);
    for (Item* item : decoded) item->is_computed = true;
  }

  void measure(Items items, std::span<const ConstView> inputs) const {
    const Measurements all =
        context_.loaded.pipeline().measure_batch(inputs, owner_.device_options());
    auto values = all.values.begin();
    for (Item* item : items) {
      item->measurements = {all.names, {values, values + std::ssize(all.names)}};
      values += std::ssize(all.names);
    }
  }

  void run(Items items, std::span<const ConstView> inputs) const {
    const Pipeline& pipeline = context_.loaded.pipeline();
    const Options& options = owner_.device_options();
    // One block holds all the results, since freeing device memory waits for the other lanes.
    constexpr std::int64_t kAlignment = 256;
    std::vector<std::int64_t> starts{0};
    for (const Item* item : items) {
      starts.push_back(starts.back() + (item->output.frame_bytes() + kAlignment - 1) / kAlignment);
    }
    Image block({.width = kAlignment, .height = 1}, starts.back(), options.device);
    std::vector<View> outputs;
    for (std::size_t i = 0; i < items.size(); ++i) {
      outputs.emplace_back(block.view().row(0, starts[i]), items[i]->output,
                           Placement{.device = block.device()});
    }
    if (!pipeline.measures()) pipeline.run_batch(inputs, outputs, options);
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (pipeline.measures())
        items[i]->measurements = pipeline.measure(inputs[i], outputs[i], options);
      items[i]->image = context_.memory.buffer(items[i]->output);
      copy(outputs[i], items[i]->image->view);
    }
  }

  void deliver(Item& item) {
    if (!item.is_computed && !item.failure) return declined_.push_back(item.index);
    try {
      if (item.failure) std::rethrow_exception(item.failure);
      context_.reporter.throw_if_stopped();
      if (item.image) item.destination.add(item.image->view, item.metadata, {});
      if (item.measurements)
        context_.reporter.measured(item.index, {0, std::move(*item.measurements)});
      item.destination.commit();
    } catch (...) {
      item.failure = std::current_exception();
    }
    context_.reporter.finish(item.index, item.failure);
  }

  GpuBatches& owner_;
  const RunContext& context_;
  const std::int64_t host_limit_;
  std::list<Item> items_;
  std::int64_t host_bytes_ = 0;
  std::int64_t device_bytes_ = 0;
  std::vector<std::size_t> declined_;
};

GpuBatches::GpuBatches(const RunContext& context, int workers, const BatchTuning& tuning)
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
  Options options = context_.loaded.options();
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

}  // namespace pixfuse::cli
