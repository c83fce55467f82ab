#include "engine/lanes.hpp"

#include <algorithm>
#include <deque>
#include <vector>

#include "core/numbers.hpp"
#include "engine/staging.hpp"

namespace pixfuse {
namespace {

/// Far longer on the bus than a part takes to enqueue. A part has at least one frame.
constexpr std::int64_t kPartBytes = 8 << 20;
constexpr std::int64_t kMostLanes = 3;
/// Giant frames get fewer lanes.
constexpr std::int64_t kMostBytesUnderWay = std::int64_t{1} << 30;

}  // namespace

void run_in_lanes(const Executor& executor, Call call, Device gpu, int threads, Stream stream) {
  call.allocator = nullptr;  // its memory is ordered on one stream only
  const std::int64_t frames = call.input.frames();
  const std::int64_t part = std::max<std::int64_t>(kPartBytes / call.bytes_per_frame(), 1);
  const std::int64_t lanes =
      std::min({kMostLanes, ceil_div(frames, part), kMostBytesUnderWay / call.bytes_per_frame()});

  cuda::DriverGpu& driver = cuda::DriverGpu::get(gpu.index());
  std::vector<cuda::Lender<Stream>::Loan> borrowed;
  std::vector<Stream> streams{stream};
  while (std::ssize(streams) < lanes) {
    auto loan = driver.bus().borrow_stream();
    if (!loan) break;
    streams.push_back(*borrowed.emplace_back(std::move(*loan)));
  }

  // An operand that serves all frames goes up once.
  Staging common(gpu, threads, stream);
  if (part < frames) {
    for (ConstView& operand : call.operands) {
      if (operand.frames() == 1) operand = common.shared(operand);
    }
    common.finish();
    driver.synchronize(stream);
  }

  std::deque<Staging> under_way;
  const auto finish_oldest = [&] {
    under_way.front().finish();
    under_way.pop_front();
  };
  for (std::int64_t first = 0; first < frames; first += part) {
    if (under_way.size() == streams.size()) finish_oldest();
    Staging& staging = under_way.emplace_back(gpu, threads, streams[first / part % streams.size()]);
    const Call some = call.part(first, std::min(part, frames - first));
    executor.run(staging.bring(some));
    staging.send_back();
  }
  while (!under_way.empty()) finish_oldest();
}

}  // namespace pixfuse
