#include "interrupt.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <ctime>

namespace pixfuse::cli {
namespace {

constexpr int kKilledBySignal = 128;

std::atomic<int> received = 0;
std::atomic<bool> stopping = false;
std::atomic<std::int64_t> grace_milliseconds = 0;
std::atomic<std::int64_t> received_at = 0;

std::int64_t milliseconds_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

void on_signal(int number) {
  std::int64_t first_at = 0;
  if (received_at.compare_exchange_strong(first_at, milliseconds_now())) {
    received = number;
    stopping = true;
  } else if (number != SIGHUP && milliseconds_now() - first_at >= grace_milliseconds) {
    _exit(kKilledBySignal + number);  // not on SIGHUP, which a terminal and its shell both send
  }
}

}  // namespace

void catch_interrupts(std::chrono::milliseconds grace) {
  grace_milliseconds = grace.count();
  struct sigaction action {};
  action.sa_handler = on_signal;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  struct sigaction hang_up {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);  // as under `nohup`
}

bool interrupted() { return received != 0; }

std::atomic<bool>& stop_flag() { return stopping; }

void throw_if_interrupted() {
  if (interrupted()) throw Interruption();
}

int interrupted_exit_status() { return kKilledBySignal + received; }

}  // namespace pixfuse::cli
