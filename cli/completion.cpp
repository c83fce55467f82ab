#include "completion.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

#include "pixfuse/io.hpp"
#include "pixfuse/steps.hpp"
#include "pixfuse/video.hpp"

namespace pixfuse::cli {
namespace {

/// Collects the words that start as the typed one does.
class Offers {
 public:
  explicit Offers(std::string typed) : typed_(std::move(typed)) {}

  /// What is offered from now on follows so many characters of the typed word.
  void keep(std::size_t length) { kept_ = length; }
  void keep_through(char last) { keep(std::max(kept_, typed_.rfind(last) + 1)); }
  [[nodiscard]] std::string rest() const { return typed_.substr(kept_); }

  void add(const std::string& word, const std::string& meaning = "") {
    if (word.starts_with(rest())) lines_ += typed_.substr(0, kept_) + word + '\t' + meaning + '\n';
  }
  void add_steps() {
    const std::size_t start = typed_.find_first_not_of(' ', std::max(kept_, typed_.rfind('|') + 1));
    keep(std::min(start, typed_.size()));
    for (const StepInfo& step : list_steps()) add(step.name, step.summary);
  }

  [[nodiscard]] const std::string& lines() const { return lines_; }

 private:
  std::string typed_;
  std::size_t kept_ = 0;
  std::string lines_;
};

bool is_flag(const std::string& word) { return word.size() > 1 && word.front() == '-'; }

/// Null unless the word is a flag that takes a value.
const ArgumentInfo* flag_with_value(const CommandInfo& command, const std::string& word) {
  for (const ArgumentInfo& argument : command.arguments) {
    if (!argument.placeholder.empty() && std::ranges::count(argument.names, word) > 0)
      return &argument;
  }
  return nullptr;
}

void offer_values(const ArgumentInfo& flag, Offers& offers) {
  const std::string& name = flag.names.back();
  if (name == "--device") {
    for (const char* device : {"auto", "cpu", "cuda", "reference"}) offers.add(device);
  } else if (name == "--format") {
    offers.keep_through('=');  // the name of an output
    for (const std::string& extension : writable_extensions()) offers.add(extension);
    for (const std::string& extension : video_extensions()) offers.add(extension);
  } else if (flag.placeholder == "PIPELINE") {
    offers.add_steps();
  } else {
    // In a placeholder, capitals stand for any value, and small letters for themselves.
    std::istringstream choices(flag.placeholder);
    for (std::string choice; std::getline(choices, choice, '|');) {
      if (choice.front() >= 'a' && choice.front() <= 'z') offers.add(choice);
    }
  }
}

/// `before` are the words between the command's name and the typed one.
void offer_arguments(const CommandInfo& command, const std::vector<std::string>& before,
                     Offers& offers) {
  const ArgumentInfo* waiting = nullptr;
  std::size_t bare_words = 0;
  for (const std::string& word : before) {
    if (std::exchange(waiting, nullptr) != nullptr) continue;
    waiting = flag_with_value(command, word);
    if (!is_flag(word)) ++bare_words;
  }
  const std::string typed = offers.rest();
  if (const std::size_t sign = typed.find('='); !waiting && is_flag(typed) && sign != typed.npos) {
    waiting = flag_with_value(command, typed.substr(0, sign));
    if (waiting) offers.keep(sign + 1);
  }
  if (waiting) return offer_values(*waiting, offers);

  for (const ArgumentInfo& argument : command.arguments) {
    const std::string& name = argument.names.back();
    if (is_flag(name) && typed.starts_with('-')) offers.add(name, argument.help);
    if (bare_words == 0 && (name == "PIPELINE" || name == "STEP") && !typed.starts_with('-'))
      offers.add_steps();
  }
}

}  // namespace

std::string completions(const std::vector<CommandInfo>& commands, std::vector<std::string> words) {
  if (words.empty()) words.emplace_back();
  Offers offers(words.back());
  words.pop_back();
  std::erase(words, "=");  // bash splits --flag=value into three words
  for (const CommandInfo& command : commands) {
    if (words.empty()) {
      offers.add(command.name, command.summary);
    } else if (words.front() == command.name) {
      offer_arguments(command, {words.begin() + 1, words.end()}, offers);
    }
  }
  if (words.empty() && offers.rest().starts_with('-')) {
    offers.add("--help");
    offers.add("--version");
  }
  return offers.lines();
}

}  // namespace pixfuse::cli
