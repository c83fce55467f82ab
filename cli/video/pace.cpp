#include "video/pace.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace pixfuse::cli {
namespace {

constexpr double kStatusSeconds = 0.5;

std::string tenths(double value) {
  std::array<char, 32> text{};
  char* const end = text.data() + text.size();
  return {text.data(), std::to_chars(text.data(), end, value, std::chars_format::fixed, 1).ptr};
}

}  // namespace

double Pace::Totals::fps() const {
  return seconds > 0 ? static_cast<double>(intervals) / seconds : 0;
}

double Pace::Totals::mean_latency() const {
  return frames > 0 ? latency / static_cast<double>(frames) : 0;
}

void Pace::add(Clock::time_point arrival) {
  const Clock::time_point now = Clock::now();
  const double latency = std::chrono::duration<double, std::milli>(now - arrival).count();
  worst_latency_ = std::max(worst_latency_, latency);
  for (Totals* totals : {&all_, &recent_}) {
    ++totals->frames;
    totals->latency += latency;
    if (!running_) continue;
    ++totals->intervals;
    totals->seconds += std::chrono::duration<double>(now - last_).count();
  }
  running_ = true;
  last_ = now;
  if (recent_.seconds >= kStatusSeconds) shown_ = std::exchange(recent_, {});
}

std::string Pace::status(std::int64_t dropped) const {
  const Totals& totals = shown_.frames > 0 ? shown_ : recent_;
  return tenths(totals.fps()) + " fps  latency " + tenths(totals.mean_latency()) + " ms  dropped " +
         std::to_string(dropped);
}

std::string Pace::summary(std::int64_t dropped) const {
  return std::to_string(all_.frames) + (all_.frames == 1 ? " frame, " : " frames, ") +
         tenths(all_.fps()) + " a second, " + std::to_string(dropped) + " dropped; latency " +
         tenths(all_.mean_latency()) + " ms on average, " + tenths(worst_latency_) + " ms at worst";
}

}  // namespace pixfuse::cli
