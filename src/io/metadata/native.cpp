#include "io/metadata/native.hpp"

#include <charconv>
#include <cmath>

#include "io/codec.hpp"
#include "io/little_endian.hpp"
#include "io/metadata/sniff.hpp"
#include "io/text.hpp"

namespace pixfuse::io {
namespace {

/// Its number rises when the layout changes, since a program may have saved the bytes.
constexpr std::string_view kNativeSignature = "pixfuse native 1";
constexpr std::size_t kMostBlocks = 1 << 16;
constexpr std::size_t kMostLosses = 16;

[[noreturn]] void fail_not_native() {
  fail(Category::argument,
       "the native part of the metadata is not as this release's reader gave it");
}

/// Numbers of 8 bytes, and texts that start with their length.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  std::uint64_t number() {
    const std::string_view bytes = take(8);
    return std::uint64_t{little_endian_at(bytes, 4, 4)} << 32 | little_endian_at(bytes, 0, 4);
  }
  std::string text() { return std::string(take(number())); }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) fail_not_native();
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

 private:
  std::string_view rest_;
};

}  // namespace

Native Native::unpack(std::span<const std::byte> bytes) {
  Native native;
  if (bytes.empty()) return native;
  Unpacker from(as_text(bytes));
  if (from.take(kNativeSignature.size()) != kNativeSignature) fail_not_native();
  native.format = from.text();
  const auto x = std::bit_cast<double>(from.number());
  native.resolution = resolution_of(x, std::bit_cast<double>(from.number()));
  for (std::uint64_t left = from.number(); left > 0; --left) {
    Block block{from.text(), from.text(), static_cast<about::Subjects>(from.number()), from.text()};
    const std::uint64_t kind = from.number();
    if (kind > static_cast<std::uint64_t>(Block::Kind::photoshop)) fail_not_native();
    block.kind = static_cast<Block::Kind>(kind);
    block.follows_pixels = from.number() != 0;
    native.add(std::move(block));
  }
  for (std::uint64_t left = from.number(); left > 0; --left) {
    std::string key = from.text();
    native.storage[std::move(key)] = from.text();
  }
  for (std::uint64_t left = from.number(); left > 0; --left) native.lose(from.text());
  return native;
}

std::vector<std::byte> Native::pack() const {
  if (format.empty()) return {};
  std::string bytes(kNativeSignature);
  const auto put_number = [&](std::uint64_t value) { bytes += little_endian(value, 8); };
  const auto put_text = [&](std::string_view value) {
    put_number(value.size());
    bytes += value;
  };
  put_text(format);
  put_number(std::bit_cast<std::uint64_t>(resolution.value_or(Resolution()).x));
  put_number(std::bit_cast<std::uint64_t>(resolution.value_or(Resolution()).y));
  put_number(blocks.size());
  for (const Block& block : blocks) {
    put_text(block.name);
    put_text(block.data);
    put_number(block.subjects);
    put_text(block.content);
    put_number(static_cast<std::uint64_t>(block.kind));
    put_number(block.follows_pixels ? 1 : 0);
  }
  put_number(storage.size());
  for (const auto& [key, value] : storage) {
    put_text(key);
    put_text(value);
  }
  put_number(losses.size());
  for (const std::string& loss : losses) put_text(loss);
  return copy_bytes(bytes);
}

void Native::lose(std::string content) {
  if (losses.size() < kMostLosses) add_once(losses, std::move(content));
}

void Native::lose_trailer(Window& file, std::int64_t end) {
  constexpr std::int64_t kSampleBytes = 64 << 10;
  if (file.skip_padding(end) == file.size()) return;
  const std::string_view start = file.at(end, kSampleBytes);
  const bool is_filler = start.size() > 1 && end + std::ssize(start) == file.size() &&
                         start.find_first_not_of(start.front()) == start.npos;
  if (is_filler) return;
  if (contains_any(start, {"ftyp", "MotionPhoto"}))
    return lose("a video after the picture (a motion photo)");
  lose(concat("a trailer of ", file.size() - end, " bytes after the picture"));
}

void Native::count_unpacked(std::int64_t bytes) {
  constexpr int kCopies = 6;  // it is copied to be searched, edited and written
  memory += kCopies * bytes;
  if (memory <= max_memory) return;
  fail(Category::limit, "its compressed metadata takes ", memory,
       " bytes or more, over the limit of ", max_memory, "; --max-memory (max_memory) raises it");
}

void Native::add(Block block) {
  if (blocks.size() == kMostBlocks) return lose("metadata in over 65,536 pieces");
  blocks.push_back(std::move(block));
}

void Native::add_unknown(Block block, std::string_view plain, std::string_view label) {
  if (find_picture(plain) || looks_like_pixels(plain)) return lose(concat("a picture in ", label));
  if (mentions_coordinates(plain)) block.subjects |= about::kLocation;
  add(std::move(block));
}

bool Native::drop(about::Subjects subjects) {
  const auto is_dropped = [&](const Block& block) { return (block.subjects & subjects) != 0; };
  for (const Block& block : blocks) {
    // A location goes only on request.
    if (is_dropped(block) && !block.content.empty() && subjects != about::kLocation)
      lose(block.content);
  }
  return std::erase_if(blocks, is_dropped) > 0;
}

const Block* Native::find(std::string_view name) const {
  const auto found = std::ranges::find(blocks, name, &Block::name);
  return found == blocks.end() ? nullptr : &*found;
}

std::string_view Native::text(std::string_view key) const {
  const auto found = storage.find(key);
  return found == storage.end() ? std::string_view() : found->second;
}

std::int64_t Native::number(std::string_view key) const {
  const std::string_view digits = text(key);
  std::int64_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

bool Native::states(const std::optional<Resolution>& now) const {
  if (format.empty() || now.has_value() != resolution.has_value()) return false;
  const auto is_close = [](double a, double b) { return std::abs(a - b) <= 1e-9 * a; };
  return !now || (is_close(now->x, resolution->x) && is_close(now->y, resolution->y));
}

}  // namespace pixfuse::io
