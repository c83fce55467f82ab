#include "emulator/driver/device.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

pixfuse::test::DriverControls stand_in_controls;

namespace pixfuse::test {

using cuda::MemoryType;

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "the stand-in for the driver met %s\n", what);
  std::abort();
}

void Queue::push(Work work) {
  if (capture) return capture->work.push_back(std::move(work));
  pending_.push_back(std::move(work));
  ++stand_in_controls.pending_operations;
}

void Queue::run_until(std::int64_t mark) {
  require(!capture, "a wait during a capture");
  for (; done_ < mark; ++done_, --stand_in_controls.pending_operations) {
    pending_.front()();
    pending_.pop_front();
  }
}

StandIn& StandIn::get() {
  static auto& only = *new StandIn;
  return only;
}

void StandIn::enqueue(Stream stream, Work work) {
  queue(stream).push(std::move(work));
  const auto busy =
      std::ranges::count_if(queues_, [](auto& each) { return each.second.is_busy(); });
  int& most = stand_in_controls.most_busy_streams;
  most = std::max(most, static_cast<int>(busy));
}

void StandIn::run_all() {
  for (auto& [stream, queue] : queues_) {
    if (!queue.capture) queue.run_all();
  }
}

void* StandIn::allocate(std::size_t size, MemoryType type, int gpu) {
  DriverControls& controls = stand_in_controls;
  const auto bytes = static_cast<std::int64_t>(size);
  const bool on_device = type == MemoryType::device;
  const std::int64_t room =
      std::min(controls.device_bytes - controls.used_bytes, controls.largest_block);
  if (on_device && bytes > room) return nullptr;
  void* data = nullptr;
  require(posix_memalign(&data, 256, size) == 0, "the end of the host's memory");
  std::memset(data, 0xA5, size);
  if (on_device) controls.used_bytes += bytes;
  add(data, size, type, gpu);
  return data;
}

void StandIn::free(void* data) {
  require(blocks_.contains(data), "a release of what it does not hold");
  const std::size_t size = blocks_.at(data).size;
  if (blocks_.at(data).type == MemoryType::device)
    stand_in_controls.used_bytes -= static_cast<std::int64_t>(size);
  explicit_bzero(data, size);
  remove(data);
  std::free(data);
}

void StandIn::add(const void* data, std::size_t size, MemoryType type, int gpu) {
  blocks_[data] = {size, type, ++numbers_, gpu};
}

void StandIn::remove(const void* data) {
  require(blocks_.erase(data) == 1, "a release of what it does not hold");
}

const Block* StandIn::find(const void* address) const {
  auto found = blocks_.upper_bound(address);
  if (found-- == blocks_.begin()) return nullptr;
  return address < static_cast<const char*>(found->first) + found->second.size ? &found->second
                                                                               : nullptr;
}

void StandIn::log(const char* verb, const void* about) {
  if (log_)
    *log_ +=
        std::string(verb) + ' ' + std::to_string(reinterpret_cast<std::uintptr_t>(about)) + '\n';
}

std::string StandIn::take_log() { return std::exchange(log_, "").value_or(""); }

bool StandIn::fits(const void* data, std::size_t size) const {
  const Block* block = find(data);
  return block == nullptr || block == find(static_cast<const char*>(data) + size - 1);
}

bool StandIn::copy(void* to, const void* from, std::size_t size, Stream stream) {
  if (!fits(to, size) || !fits(from, size)) return false;
  const auto number_of = [this](const void* address) {
    const Block* block = find(address);
    return block != nullptr ? block->number : 0;
  };
  const std::pair numbers(number_of(to), number_of(from));
  if (numbers.first == 0 || numbers.second == 0)
    stand_in_controls.pageable_bytes += static_cast<std::int64_t>(size);
  // Pageable memory is read at once, and written before the call returns.
  std::vector<char> staged;
  if (numbers.second == 0) {
    queue(stream).run_all();
    staged.assign(static_cast<const char*>(from), static_cast<const char*>(from) + size);
  }
  enqueue(stream, [=, staged = std::move(staged)] {
    require(
        number_of(to) == numbers.first && (!staged.empty() || number_of(from) == numbers.second),
        "a copy of memory that has been released");
    std::memcpy(to, staged.empty() ? from : staged.data(), size);
  });
  if (numbers.first == 0) queue(stream).run_all();
  return true;
}

}  // namespace pixfuse::test
