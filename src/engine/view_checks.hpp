// Checks on the views that a caller hands over.
#pragma once

#include <span>
#include <string_view>

#include "pixfuse/view.hpp"

namespace pixfuse {

constexpr bool is_gpu(Device device) { return device.kind() == Device::Kind::cuda; }

/// Where the memory lies that this device works on.
constexpr Device memory_of(Device device) { return is_gpu(device) ? device : Device::cpu(); }

/// Throws unless `output` has this format and so many frames, and can be written without
/// overwriting itself.
void check_output(const ConstView& output, const Format& format, std::int64_t frames);
void check_no_overlap(const ConstView& input, const ConstView& output);

/// Throws unless one of the inputs lies where the first does.
void check_same_device(std::span<const ConstView> inputs, const ConstView& one);

/// Throws if any of `written` shares memory with another of them, or with any of `read`.
void check_apart(std::span<const ConstView> read, std::span<const View> written);

/// Throws if the view lies on a GPU other than `device`. Host memory may go to any device.
void check_device(const ConstView& view, Device device, std::string_view what = "the input");

/// Throws if a view that claims to be on a GPU is not. Says nothing of host views.
void check_reachable(const ConstView& view, std::string_view what, Stream stream);

}  // namespace pixfuse
