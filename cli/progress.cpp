#include "progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string_view>
#include <utility>

namespace pixfuse::cli {
namespace {

constexpr double kFirstDrawSeconds = 0.25;
constexpr double kRedrawSeconds = 0.1;
constexpr std::size_t kBarWidth = 24;
constexpr const char* kEraseLine = "\r\x1b[K";

bool is_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string fixed(double number, int decimals) {
  char text[32];
  std::snprintf(text, sizeof text, "%.*f", decimals, number);
  return text;
}

}  // namespace

std::string duration_text(double seconds) {
  const long long whole = std::llround(seconds);
  if (whole < 60) return fixed(seconds, whole < 10 ? 1 : 0) + " s";
  if (whole < 3600) return std::to_string(whole / 60) + " min " + std::to_string(whole % 60) + " s";
  return std::to_string(whole / 3600) + " h " + std::to_string(whole / 60 % 60) + " min";
}

std::string rate_text(double per_second) {
  return fixed(per_second, per_second < 1 ? 2 : per_second < 100 ? 1 : 0);
}

ProgressBar::ProgressBar(std::size_t total, std::string unit, bool quiet)
    : total_(total), unit_(std::move(unit)), enabled_(!quiet && total > 0 && is_terminal()) {}

void ProgressBar::show(double done) {
  const double now = seconds();
  if (!enabled_ || now < kFirstDrawSeconds || (visible_ && now < drawn_at_ + kRedrawSeconds))
    return;
  const auto total = static_cast<double>(total_);
  const double part = std::clamp(done / total, 0.0, 1.0);
  std::string bar(static_cast<std::size_t>(part * kBarWidth), '#');
  bar.resize(kBarWidth, '-');
  std::string line = '[' + bar + "] " + fixed(std::floor(100 * part), 0) + "%  " +
                     fixed(std::floor(done), 0) + '/' + std::to_string(total_) + ' ' + unit_;
  if (part > 0) {
    line += "  " + rate_text(done / now) + "/s  " + duration_text(now / part - now) + " left";
  }
  // A line that wraps could not be erased.
  const std::size_t room = terminal_columns() - 1;
  if (line.size() > room) line = line.substr(kBarWidth + 3, room);
  std::cerr << kEraseLine + line;
  visible_ = true;
  drawn_at_ = now;
}

void ProgressBar::clear() {
  if (std::exchange(visible_, false)) std::cerr << kEraseLine;
}

double ProgressBar::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

}  // namespace pixfuse::cli
