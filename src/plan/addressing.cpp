#include "plan/addressing.hpp"

namespace pixfuse::plan {

Addressing::Addressing(const Format& stored) : width_(stored.width), height_(stored.height) {}

void Addressing::fold(const Remap& remap) {
  maps_.push_back({remap, width_, height_});
  width_ = remap.x.size;
  height_ = remap.y.size;
}

void Addressing::carry_fills(const Primitive& point) {
  for (Map& map : maps_) {
    Pixel& fill = map.remap.border.fill;
    if (const auto* mix = std::get_if<Mix>(&point)) {
      fill = evaluate(*mix, fill);
    } else if (const auto* compare = std::get_if<Compare>(&point)) {
      fill = evaluate(*compare, fill);
    } else {
      for (double& sample : fill) sample = 255 - sample;  // the only other packed point inverts
    }
  }
}

Addressing Addressing::padded(const Border& border) const {
  Addressing result = *this;
  result.fold({{.size = width_}, {.size = height_}, border});
  return result;
}

std::int32_t Addressing::column(std::int64_t x) const {
  return trace(x, &Remap::x, &Map::source_width);
}

std::int32_t Addressing::row(std::int64_t y) const {
  return trace(y, &Remap::y, &Map::source_height);
}

std::int32_t Addressing::trace(std::int64_t index, AxisMap Remap::*axis,
                               std::int64_t Map::*source_size) const {
  for (int i = map_count() - 1; i >= 0; --i) {
    const Map& map = maps_[i];
    const auto inside =
        resolve(map.remap.border.rule, (map.remap.*axis).source(index), map.*source_size);
    if (!inside) return -1 - i;
    index = *inside;
  }
  return static_cast<std::int32_t>(index);
}

}  // namespace pixfuse::plan
