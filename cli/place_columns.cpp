#include "place_columns.hpp"

namespace pixfuse::cli {
namespace {

struct PlaceColumn {
  const char* name;
  std::optional<std::int64_t> FramePlace::*index;
};

constexpr PlaceColumn kPlaceColumns[] = {{"series", &FramePlace::series},
                                         {"c", &FramePlace::channel},
                                         {"z", &FramePlace::plane},
                                         {"t", &FramePlace::time}};

}  // namespace

bool PlaceColumns::make_room_for(const FramePlace& place) {
  const FramePlace before = shown_;
  for (const auto& [name, index] : kPlaceColumns) {
    if (place.*index) shown_.*index = 0;
  }
  return shown_ != before;
}

std::vector<std::string> PlaceColumns::headings() const {
  std::vector<std::string> names;
  for (const auto& [name, index] : kPlaceColumns) {
    if (shown_.*index) names.emplace_back(name);
  }
  return names;
}

std::vector<std::string> PlaceColumns::cells(const FramePlace& place) const {
  std::vector<std::string> texts;
  for (const auto& [name, index] : kPlaceColumns) {
    const std::optional<std::int64_t> at = place.*index;
    if (shown_.*index) texts.push_back(at ? std::to_string(*at) : "");
  }
  return texts;
}

void add_place(const FramePlace& place, Json::Members& members) {
  for (const auto& [name, index] : kPlaceColumns) {
    if (const auto at = place.*index)
      members.emplace_back(name, Json::number(static_cast<double>(*at)));
  }
}

std::string place_text(const FramePlace& place) {
  std::string text;
  for (const auto& [name, index] : kPlaceColumns) {
    if (const auto at = place.*index)
      text += std::string(text.empty() ? "" : ", ") + name + ' ' + std::to_string(*at);
  }
  return text;
}

}  // namespace pixfuse::cli
