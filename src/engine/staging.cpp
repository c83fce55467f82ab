#include "engine/staging.hpp"

#include <algorithm>
#include <tuple>

#include "cuda/binding.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "engine/view_checks.hpp"

namespace pixfuse {
namespace {

bool suits(const ConstView& view, Device device) {
  const auto bits =
      reinterpret_cast<std::intptr_t>(view.data()) | view.pitch() | view.frame_pitch();
  return view.device() == memory_of(device) && bits % sample_bytes(view.format().type) == 0;
}

}  // namespace

bool needs_staging(const Call& call, Device device) {
  const auto is_unsuited = [&](const ConstView& view) { return !suits(view, device); };
  // Values that only come back to the host are too few to count.
  const auto is_unsuited_output = [&](const View& view) {
    return view.device() == call.input.device() && is_unsuited(view);
  };
  return is_unsuited(call.input) || std::ranges::any_of(call.outputs, is_unsuited_output) ||
         std::ranges::any_of(call.operands, is_unsuited);
}

CheckedCall Staging::bring(const Call& call) {
  CheckedCall job{readable(call.input), call.outputs, threads_,          stream_,     call.operands,
                  allocator_,           call.sources, call.first_source, call.numbers};
  const auto is_suited = [&](const ConstView& view) { return suits(view, device_); };
  if (!std::ranges::all_of(call.outputs, is_suited)) {
    std::vector<View>& outputs = outputs_.emplace_back();
    for (const View& output : call.outputs) outputs.push_back(writable(output));
    job.outputs = outputs;
  }
  if (!std::ranges::all_of(call.operands, is_suited)) {
    std::vector<ConstView>& operands = operands_.emplace_back();
    for (const ConstView& operand : call.operands) operands.push_back(shared(operand));
    job.operands = operands;
  }
  return job;
}

void Staging::send_back() {
  for (const Transfer& result : std::exchange(results_, {})) start(result);
}

void Staging::finish() {
  send_back();
  if (ferry_) ferry_->finish();
}

View Staging::scratch_like(const ConstView& view) {
  const std::int64_t bytes = view.frames() * view.format().frame_bytes();
  scratch_.push_back(is_gpu(device_) ? cuda::scratch_memory(cuda::DriverGpu::get(device_.index()),
                                                            bytes, stream_, allocator_)
                                     : allocate_host(bytes));
  return {scratch_.back().get(),
          view.format(),
          {.frames = view.frames(), .device = memory_of(device_)}};
}

ConstView Staging::readable(const ConstView& view) {
  if (suits(view, device_)) return view;
  const View staged = scratch_like(view);
  start({view, staged});
  return staged;
}

ConstView Staging::captured(const ConstView& view) const {
  const std::int64_t bytes = view.frames() * view.format().frame_bytes();
  const Memory packed = allocate_host(bytes);
  copy_on_host({view, View(packed.get(), view.format(), {.frames = view.frames()})}, threads_);
  const auto buffer = cuda::DriverGpu::get(device_.index()).allocate_constant(bytes);
  buffer->write({packed.get(), static_cast<std::size_t>(bytes)});
  buffer->will_be_read_on(stream_);
  return {buffer->data(), view.format(), {.frames = view.frames(), .device = device_}};
}

ConstView Staging::shared(const ConstView& view) {
  const auto place = [](const ConstView& each) {
    return std::tuple(each.data(), each.format(), each.pitch(), each.frames(), each.frame_pitch());
  };
  for (auto [each, end] = shared_.equal_range(view.data()); each != end; ++each) {
    if (const auto& [given, staged] = each->second; place(given) == place(view)) return staged;
  }
  const bool is_captured = is_gpu(device_) && !is_gpu(view.device()) &&
                           cuda::DriverGpu::get(device_.index()).is_capturing(stream_);
  const ConstView staged = is_captured ? captured(view) : readable(view);
  shared_.emplace(view.data(), std::pair(view, staged));
  return staged;
}

View Staging::writable(const View& view) {
  if (suits(view, device_)) return view;
  const View staged = scratch_like(view);
  results_.push_back({staged, view});
  return staged;
}

void Staging::start(const Transfer& transfer) {
  if (!is_gpu(device_)) return copy_on_host(transfer, threads_);
  if (!ferry_) ferry_.emplace(cuda::DriverGpu::get(device_.index()), stream_, threads_);
  ferry_->start(transfer);
}

}  // namespace pixfuse
