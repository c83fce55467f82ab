#include "interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace pixfuse::cli {
namespace {

constexpr int kKilledBySignal = 128;

std::atomic<int> received = 0;

void on_signal(int number) {
  if (received.exchange(number) != 0) _exit(kKilledBySignal + number);
}

}  // namespace

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = on_signal;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

bool interrupted() { return received != 0; }

void throw_if_interrupted() {
  if (interrupted()) throw Interruption();
}

int interrupted_exit_status() { return kKilledBySignal + received; }

}  // namespace pixfuse::cli
