#include "focus/scoring.hpp"

#include <algorithm>
#include <array>

#include "pick_flags.hpp"
#include "shared_flags.hpp"

namespace pixfuse::cli {
namespace {

Region parse_region(const std::string& text) {
  const auto wrong = [&] {
    refuse("--region takes X,Y,W,H in pixels, as in 100,50,640,480, not '" + text + "'");
  };
  if (std::ranges::count(text, ',') != 3) wrong();
  std::array<std::int64_t, 4> numbers{};
  std::size_t start = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const std::size_t end = text.find(',', start);
    const auto number = whole_number<std::int64_t>(text.substr(start, end - start), i < 2 ? 0 : 1);
    if (!number) wrong();
    numbers[i] = *number;
    start = end + 1;
  }
  return {numbers[0], numbers[1], numbers[2], numbers[3]};
}

}  // namespace

void add_scoring_flags(Flags& flags, ScoringArguments& arguments) {
  add_pick_flags(flags, arguments.picks);
  flags.heading("Scoring");
  flags.text("--measure", "NAME", arguments.options.measure,
             "auto (the default), or as 'pixfuse steps focus' lists: ratio, 'smoothed sigma=2'...");
  flags.value("--region", "X,Y,W,H", "Score only this part of each frame",
              [&](const std::string& text) { arguments.options.region = parse_region(text); });
  flags.text("--pre", "PIPELINE", arguments.pre, "Steps to apply first, as in 'median 3'");
  add_set_flag(flags, arguments.settings);
  add_engine_flags(flags, arguments.options.run);
}

std::string shown_measure(const ScoringArguments& arguments) {
  return arguments.options.measure == "auto" ? "smoothed" : arguments.options.measure;
}

std::optional<int> colour_of(const ChannelKey& key) {
  constexpr int kMostSamples = 4;
  if (const auto* number = std::get_if<std::int64_t>(&key))
    return *number < kMostSamples ? std::optional(static_cast<int>(*number)) : std::nullopt;
  const auto* name = std::ranges::find(kColourNames, std::get<std::string>(key));
  if (name == kColourNames.end()) return std::nullopt;
  return static_cast<int>(name - kColourNames.begin());
}

Scoring::Scoring(const ScoringArguments& arguments)
    : pre_(arguments.pre, arguments.settings, arguments.options.run, arguments.picks),
      options_(arguments.options),
      channel_(arguments.picks.channel) {
  options_.pre = pre_.pipeline();
  options_.run = pre_.options();
  static_cast<void>(FocusSweep(options_));
}

FocusSweep Scoring::new_sweep(bool is_channel_picked) const {
  FocusOptions options = options_;
  if (channel_ && !is_channel_picked) {
    const std::optional<int> colour = colour_of(*channel_);
    if (!colour) refuse("for video, --channel takes red, green, blue, or a number from 0 to 3");
    options.pre = Pipeline().channels({*colour}).then(options.pre);
  }
  return FocusSweep(options);
}

}  // namespace pixfuse::cli
