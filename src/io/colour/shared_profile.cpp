// The profile that an image carries.
#include <algorithm>
#include <functional>

#include "core/out_of_memory.hpp"
#include "io/codec.hpp"
#include "io/png/colour_chunks.hpp"
#include "pixfuse/meaning.hpp"

namespace pixfuse {

Profile::Profile(std::span<const std::byte> bytes) {
  if (!bytes.empty())
    shared_ = within_memory([&] { return new Shared{{bytes.begin(), bytes.end()}}; });
}

Profile Profile::for_frames(std::vector<Profile> frames) {
  if (std::ranges::adjacent_find(frames, std::not_equal_to()) == frames.end())
    return frames.empty() ? Profile() : frames.front();
  Profile batch;
  batch.shared_ = within_memory([&] { return new Shared{{}, std::move(frames)}; });
  return batch;
}

std::span<const std::byte> Profile::bytes() const noexcept {
  return empty() ? std::span<const std::byte>() : shared_->bytes;
}

Profile Profile::suited_to(const Format& format) const {
  if (!frames().empty()) {
    return within_memory([&] {
      std::vector<Profile> suited;
      for (const Profile& own : frames()) suited.push_back(own.suited_to(format));
      return for_frames(std::move(suited));
    });
  }
  if (empty() || io::profile_suits(bytes(), format)) return *this;
  return within_memory(
      [&] { return Profile(io::profile_from_chunks(io::chunks_behind(bytes()), format)); });
}

bool Profile::operator==(const Profile& other) const noexcept {
  return shared_ == other.shared_ || (std::ranges::equal(bytes(), other.bytes()) &&
                                      std::ranges::equal(frames(), other.frames()));
}

}  // namespace pixfuse
