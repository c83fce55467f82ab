#include "focus/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>

#include <thread>
#include <utility>

#include "focus/axis.hpp"
#include "interrupt.hpp"
#include "status.hpp"

namespace pixfuse::cli {
namespace {

/// In seconds. A driver that is asked to stop may have a motor to halt first.
constexpr double kTimeToStop = 1;

/// Gives whether `done` became true in time.
template <class Done>
bool wait_until(double seconds, Done done) {
  const auto start = std::chrono::steady_clock::now();
  while (!done()) {
    if (std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() >= seconds)
      return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

/// In a process group of its own, so that it can be stopped whole.
pid_t spawn(Words words, const std::string& output) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (output.empty()) {
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT,
                                     0600);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t ignored_here;
  sigemptyset(&ignored_here);
  sigaddset(&ignored_here, SIGXFSZ);
  sigaddset(&ignored_here, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &ignored_here);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t child = 0;
  const int cause =
      posix_spawnp(&child, arguments.front(), &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (cause != 0)
    throw Error(Category::device, "cannot run " + words.front() + ": " + std::strerror(cause));
  return child;
}

/// The child is not reaped, so that its number cannot pass to another process meanwhile.
bool has_ended(pid_t child) {
  siginfo_t info{};
  const int result = waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT);
  return result == 0 ? info.si_pid == child : errno != EINTR;
}

}  // namespace

Words split_words(std::string_view flag, std::string_view text) {
  Words words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    const bool escapes = quote == 0 ? next != 0 : quote == '"' && (next == '"' || next == '\\');
    if (c == '\\' && escapes) {
      words.back() += text[++i];
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (c == quote) {
      quote = 0;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) refuse(std::string(flag) + " has a " + quote + " that is never closed");
  if (words.empty()) refuse(std::string(flag) + " takes a command, and this one is empty");
  return words;
}

bool mentions(const Words& words, std::string_view mark) {
  return std::ranges::any_of(words,
                             [&](const std::string& word) { return word.find(mark) != word.npos; });
}

Words substituted(Words words, std::string_view mark, std::string_view value) {
  for (std::string& word : words) {
    for (auto at = word.find(mark); at != word.npos; at = word.find(mark, at + value.size()))
      word.replace(at, mark.size(), value);
  }
  return words;
}

void run_program(const Words& words, double timeout, const std::string& output) {
  throw_if_interrupted();
  std::signal(SIGCHLD, SIG_DFL);  // were it ignored by inheritance, exit statuses would be lost
  const pid_t child = spawn(words, output);
  wait_until(timeout, [&] { return has_ended(child) || interrupted(); });
  const bool ended = has_ended(child);
  if (!ended) {
    kill(-child, SIGTERM);
    wait_until(kTimeToStop, [&] { return has_ended(child); });
    kill(-child, SIGKILL);
  }
  // One that is stuck in a device's driver outlives even SIGKILL, and is not waited for.
  int status = 0;
  wait_until(kTimeToStop, [&] { return waitpid(child, &status, WNOHANG) != 0; });
  throw_if_interrupted();

  const auto failure = [&](const std::string& what) {
    return Error(Category::device, words.front() + ' ' + what);
  };
  if (!ended)
    throw failure("timed out after " + short_text(timeout) + " s (--timeout allows more)");
  if (WIFSIGNALED(status))
    throw failure("was killed by signal " + std::to_string(WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0)
    throw failure("failed with exit status " + std::to_string(WEXITSTATUS(status)));
}

void sleep_for(double seconds) {
  wait_until(seconds, interrupted);
  throw_if_interrupted();
}

}  // namespace pixfuse::cli
