#include "io/picks.hpp"

#include <algorithm>
#include <utility>

#include "io/codec.hpp"
#include "io/text.hpp"

namespace pixfuse::io {
namespace {

using Names = std::vector<std::string>;

/// What a file can have several of.
struct Choice {
  std::string_view one;
  std::string_view many;
  std::string_view flag;
};

constexpr Choice kSeriesChoice{"series", "series", "--series"};
constexpr Choice kLevelChoice{"level", "levels", "--level"};
constexpr Choice kChannelChoice{"channel", "channels", "--channel"};
constexpr Choice kPlaneChoice{"plane", "planes", "--plane"};
constexpr Choice kTimeChoice{"time point", "time points", "--time"};

/// How many there are, with their names if they have any, and how to pick one.
std::string offer(const Choice& choice, std::int64_t count, const Names& names = {}) {
  constexpr std::size_t kMostNamed = 12;
  std::string text = concat(count, ' ', count == 1 ? choice.one : choice.many);
  if (!std::ranges::all_of(names, &std::string::empty)) {
    for (std::size_t i = 0; i < std::min(names.size(), kMostNamed); ++i)
      text += concat(i == 0 ? " (" : ", ", i, names[i].empty() ? "" : " ", names[i]);
    text += names.size() > kMostNamed ? ", ...)" : ")";
  }
  if (count == 1) return concat(text, "; give ", choice.flag, " 0, or leave that out");
  return concat(text, "; pick one with ", choice.flag, ", from 0 to ", count - 1);
}

/// `owner` is `it`, or one of its series.
void check_among(std::int64_t index, const Choice& choice, std::string_view owner,
                 std::int64_t count, const Names& names = {}) {
  if (index >= 0 && index < count) return;
  fail(Category::argument, "there is no ", choice.one, ' ', index, ": ", owner, " has ",
       offer(choice, count, names));
}

Names names_of_channels(const Stack& stack) {
  Names names;
  for (const Stack::Channel& channel : stack.channel_list) names.push_back(channel.name);
  return names;
}

Names names_of_series(std::span<const Series> series) {
  Names names;
  for (const Series& each : series) names.push_back(each.stack.name);
  return names;
}

Names names_of_samples(const Format& pixels) {
  Names names(pixels.channels);
  if (colours_of(pixels) >= 3) std::ranges::copy(kColourNames, names.begin());
  if (pixels.alpha) names.back() = "alpha";
  return names;
}

/// The one that is spelt so, or else the one that is in another letter case.
std::optional<std::int64_t> find_name(const Names& names, const std::string& name) {
  for (const bool exactly : {true, false}) {
    const auto is_it = [&](const std::string& each) {
      return !each.empty() && (exactly ? each == name : lower_case(each) == lower_case(name));
    };
    if (std::ranges::count_if(names, is_it) > 1) {
      fail(Category::argument, "several channels are named ", name, ": it has ",
           offer(kChannelChoice, std::ssize(names), names));
    }
    if (const auto found = std::ranges::find_if(names, is_it); found != names.end())
      return found - names.begin();
  }
  return std::nullopt;
}

/// Channels are often named for a wavelength, so a number that is too high for a place is a name.
std::string as_name(const ChannelKey& key) {
  return std::visit([](const auto& value) { return concat(value); }, key);
}

std::int64_t channel_among(const ChannelKey& key, std::string_view owner, std::int64_t count,
                           const Names& names) {
  const auto* number = std::get_if<std::int64_t>(&key);
  if (number != nullptr && *number >= 0 && *number < count) return *number;
  if (const auto named = find_name(names, as_name(key))) return *named;
  fail(Category::argument, "there is no channel ", as_name(key), ": ", owner, " has ",
       offer(kChannelChoice, count, names));
}

}  // namespace

Picks::Picks(std::span<const Series> all, const ReadOptions& options)
    : all_(all), channel_(options.channel) {
  if (options.series) {
    check_among(*options.series, kSeriesChoice, "it", std::ssize(all), names_of_series(all));
    add(*options.series, options);
    return;
  }
  for (std::int64_t series = 0; series < std::ssize(all); ++series) add(series, options);
}

void Picks::add(std::int64_t series, const ReadOptions& options) {
  const std::string owner = owner_of(series);
  const std::int64_t first_page =
      picked_.empty() ? 0 : picked_.back().first_page + picked_.back().stack.pages();
  Series& picked = picked_.emplace_back(all_[series]);
  Part& part = parts_.emplace_back(Part{series, {}});
  Stack& stack = picked.stack;
  picked.first_page = first_page;
  check_among(options.level, kLevelChoice, owner, 1 + std::ssize(picked.smaller_levels));
  if (options.plane) {
    check_among(*options.plane, kPlaneChoice, owner, std::exchange(stack.planes, 1));
    part.first.plane = *options.plane;
  }
  if (options.time) {
    check_among(*options.time, kTimeChoice, owner, std::exchange(stack.times, 1));
    part.first.time = *options.time;
    if (stack.kind == Stack::Kind::animation) stack = {};  // one frame is a still
  }
  if (!channel_) return;
  const Names names = names_of_channels(stack);
  part.picks_sample = stack.channels == 1 && !(std::holds_alternative<std::string>(*channel_) &&
                                               find_name(names, as_name(*channel_)));
  if (stack.channels == 1) return;
  part.first.channel = channel_among(*channel_, owner, std::exchange(stack.channels, 1), names);
  if (!names.empty()) stack.channel_list = {stack.channel_list.at(part.first.channel)};
}

std::string Picks::owner_of(std::int64_t series) const {
  return all_.size() == 1 ? "it" : concat("series ", series);
}

Stack Picks::stack() const {
  const Series& last = picked_.back();
  return picked_.size() == 1 ? last.stack : Stack{.planes = last.first_page + last.stack.pages()};
}

std::size_t Picks::part_of(std::int64_t page) const {
  const auto next = std::ranges::upper_bound(picked_, page, {}, &Series::first_page);
  return next == picked_.begin() ? 0 : next - picked_.begin() - 1;
}

PagePlace Picks::place_of(std::int64_t page) const {
  const std::size_t index = part_of(page);
  const auto [plane, channel, time] =
      picked_[index].stack.place_of(page - picked_[index].first_page);
  const Stack::Place& first = parts_[index].first;
  return {parts_[index].series, {first.plane + plane, first.channel + channel, first.time + time}};
}

std::int64_t Picks::decoder_page(std::int64_t page) const {
  const auto [series, place] = place_of(page);
  const std::int64_t passed_over = all_[parts_.front().series].first_page;
  return all_[series].first_page - passed_over + all_[series].stack.page_at(place);
}

std::optional<int> Picks::sample_of(std::int64_t page, const Format& pixels) const {
  const std::size_t index = part_of(page);
  if (!channel_ || !parts_[index].picks_sample) return std::nullopt;
  const bool is_gray = pixels.channels == 1;
  const std::int64_t sample =
      channel_among(*channel_, owner_of(parts_[index].series), pixels.channels,
                    is_gray ? names_of_channels(picked_[index].stack) : names_of_samples(pixels));
  return is_gray ? std::nullopt : std::optional(static_cast<int>(sample));
}

std::string offer_channels(const Stack& stack) {
  return offer(kChannelChoice, stack.channels, names_of_channels(stack));
}

std::string offer_series(std::span<const Series> series) {
  return offer(kSeriesChoice, std::ssize(series), names_of_series(series));
}

}  // namespace pixfuse::io
