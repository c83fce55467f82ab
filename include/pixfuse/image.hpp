#pragma once

#include <cstdint>
#include <memory>

#include "pixfuse/device.hpp"
#include "pixfuse/format.hpp"
#include "pixfuse/view.hpp"

namespace pixfuse {

/// Owns one or more frames with packed rows, in host or device memory. Moves, but is never copied
/// implicitly: `to()` makes a copy.
class Image {
 public:
  /// The pixels start with no particular value.
  explicit Image(const Format& format, std::int64_t frames = 1, Device device = Device::cpu());

  Image(Image&& other) noexcept;
  Image& operator=(Image&& other) noexcept;
  ~Image();

  [[nodiscard]] View view();
  [[nodiscard]] ConstView view() const;
  operator View() & { return view(); }            // NOLINT(google-explicit-constructor)
  operator ConstView() const& { return view(); }  // NOLINT(google-explicit-constructor)

  [[nodiscard]] Format format() const { return view().format(); }
  [[nodiscard]] std::int64_t frames() const { return view().frames(); }
  [[nodiscard]] Device device() const { return view().device(); }

  /// Says what the samples mean, from now on. No sample changes.
  void set_meaning(const Meaning& meaning);
  void set_profile(Profile profile);

  /// A copy in the memory of `device`, made as `copy` makes it.
  [[nodiscard]] Image to(Device device, Stream stream = nullptr) const;

 private:
  struct State;

  [[nodiscard]] State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace pixfuse
