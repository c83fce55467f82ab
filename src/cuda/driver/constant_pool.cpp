#include "cuda/driver/constant_pool.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace pixfuse::cuda {
namespace {

// Released blocks pile up only if their streams never come again, or are far behind.
constexpr std::int64_t kMostReleasedBytes = 256 << 20;
constexpr std::size_t kMostReleasedBlocks = 2048;

constexpr std::uint64_t kDefaultStreamId = std::numeric_limits<std::uint64_t>::max();
/// No stream has this ID. It stands for all the readers of a buffer after the first so many.
constexpr std::uint64_t kOtherStreamsId = kDefaultStreamId - 1;
constexpr std::size_t kMostStreams = 128;

/// Sizes are rounded up, so that one block suits many plans.
std::int64_t block_bytes(std::int64_t bytes) {
  constexpr std::int64_t kSmallest = 4 << 10;
  constexpr std::int64_t kLargestRounded = 32 << 20;
  if (bytes > kLargestRounded) return bytes;
  return static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(std::max(bytes, kSmallest)));
}

bool has_passed(const std::shared_ptr<void>& event) {
  const Status status = driver().event_query(event.get());
  if (status != kNotReady) check(status, "finish its work");
  return status == kSuccess;
}

}  // namespace

class ConstantPool::Buffer final : public ConstantBuffer,
                                   public std::enable_shared_from_this<Buffer> {
 public:
  Buffer(ConstantPool& pool, std::int64_t bytes) : pool_(pool), block_(pool.reuse(bytes)) {
    if (!block_.empty()) return;
    block_.push_back({nullptr, bytes});
    block_.front().data = pool.allocate_(bytes);
  }

  ~Buffer() override {
    if (!driver_is_callable()) return;
    const std::lock_guard lock(pool_.arrived_mutex_);
    pool_.arrived_.splice(pool_.arrived_.end(), block_);
  }

  [[nodiscard]] std::byte* data() const override {
    return static_cast<std::byte*>(block_.front().data);
  }

  void write(std::span<const std::byte> bytes) override {
    const Context::Scope scope(pool_.context_, CaptureMode::relaxed);
    const auto idle = pool_.bus_.borrow_stream();
    const Stream stream = idle ? **idle : nullptr;
    check(driver().copy_async(data(), bytes.data(), bytes.size(), stream), "copy to the GPU");
    check(driver().stream_synchronize(stream), "copy to the GPU");
  }

  void will_be_read_on(Stream stream) override {
    std::uint64_t id = kDefaultStreamId;
    if (stream != nullptr) {
      const Context::Scope scope(pool_.context_);
      if (Handle graph = capturing_graph(stream)) return give_to_graph(graph, shared_from_this());
      check(driver().stream_id(stream, &id), "look up a stream");
    }
    if (add_reader(id)) pool_.mark(stream, id);
  }

 private:
  /// Whether it is new.
  bool add_reader(std::uint64_t id) {
    driver();  // refuses a forked child before it can meet a lock that its parent held
    const std::lock_guard lock(mutex_);
    std::vector<std::uint64_t>& streams = block_.front().streams;
    if (streams.size() > kMostStreams || std::ranges::find(streams, id) != streams.end())
      return false;
    streams.push_back(streams.size() < kMostStreams ? id : kOtherStreamsId);
    return true;
  }

  ConstantPool& pool_;
  std::mutex mutex_;
  Blocks block_;  ///< One node of the pool's lists, so that giving it back cannot fail.
};

std::shared_ptr<ConstantBuffer> ConstantPool::make(std::int64_t bytes) {
  const Context::Scope scope(context_, CaptureMode::relaxed);
  return std::make_shared<Buffer>(*this, block_bytes(bytes));
}

void ConstantPool::free_released() {
  Blocks blocks;
  {
    const auto lock = lock_released();
    blocks.swap(released_);
  }
  for (const Block& block : blocks) driver().free(block.data);
}

ConstantPool::Blocks ConstantPool::reuse(std::int64_t bytes) {
  Blocks found;
  auto lock = lock_released();
  const auto idle = std::ranges::find_if(released_, [&](const Block& block) {
    return block.bytes == bytes && block.streams.empty() &&
           std::ranges::all_of(block.events, has_passed);
  });
  if (idle != released_.end()) {
    idle->events.clear();
    found.splice(found.end(), released_, idle);
    return found;
  }
  std::int64_t held = 0;
  for (const Block& block : released_) held += block.bytes;
  const bool are_too_many = held > kMostReleasedBytes || released_.size() > kMostReleasedBlocks;
  lock.unlock();
  if (are_too_many) free_released();
  return found;
}

void ConstantPool::mark(Stream stream, std::uint64_t id) {
  const Context::Scope scope(context_);
  const auto lock = lock_released();
  std::shared_ptr<void> event;
  for (Block& block : released_) {
    const auto reader = std::ranges::find(block.streams, id);
    if (reader == block.streams.end()) continue;
    if (!event) {
      Handle made = nullptr;
      check(driver().event_create(&made, kEventWithoutTiming), "mark its work");
      event = {made, driver().event_destroy};
      check(driver().event_record(made, stream), "mark its work");
    }
    block.events.push_back(event);
    block.streams.erase(reader);
  }
}

std::unique_lock<std::mutex> ConstantPool::lock_released() {
  std::unique_lock lock(released_mutex_);
  const std::lock_guard arrivals(arrived_mutex_);
  released_.splice(released_.end(), arrived_);
  return lock;
}

}  // namespace pixfuse::cuda
