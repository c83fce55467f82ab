// How a command declares its arguments. `arguments.cpp` implements this with CLI11, which is too
// slow to compile for every command to include.
#pragma once

#include <charconv>
#include <concepts>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "status.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own name
class App;
}

namespace pixfuse::cli {

/// In decimal: CLI11 alone would read 010 as octal.
template <std::integral Int>
std::optional<Int> whole_number(std::string_view text, Int least,
                                Int greatest = std::numeric_limits<Int>::max()) {
  Int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool valid = error == std::errc() && end == text.data() + text.size();
  return valid && value >= least && value <= greatest ? std::optional(value) : std::nullopt;
}

/// A finite number, in any locale.
std::optional<double> real_number(std::string_view text);

/// The arguments of one command. What they are stored in must live until they have been parsed.
class Flags {
 public:
  using Take = std::function<void(const std::string&)>;
  enum class Need { required, optional };

  explicit Flags(CLI::App& command) : command_(command) {}

  /// Bare words, in the order in which they are declared.
  void positional(const std::string& name, std::string& value, const std::string& help,
                  Need need = Need::required);
  void positional(const std::string& name, std::vector<std::string>& values,
                  const std::string& help, Need need = Need::required);

  /// Takes no value, other than in `--flag=false`.
  void toggle(const std::string& flag, bool& value, const std::string& help);
  /// `take` may `refuse`. A flag is written as in `--size` or `-o,--output`.
  void value(const std::string& flag, const std::string& placeholder, const std::string& help,
             const Take& take);
  /// May be given many times, with one value each.
  void repeated(const std::string& flag, const std::string& placeholder,
                std::vector<std::string>& values, const std::string& help);

  void text(const std::string& flag, const std::string& placeholder, std::string& value,
            const std::string& help);
  /// `Real` is `double` or `std::optional<double>`.
  template <class Real>
  void real(const std::string& flag, const std::string& placeholder, Real& number,
            const std::string& help);
  template <std::integral Int>
  void number(const std::string& flag, Int& number, const std::string& help, Int least = 1,
              Int greatest = std::numeric_limits<Int>::max());
  template <class Choice>
  void choice(const std::string& flag, Choice& chosen, const std::map<std::string, Choice>& choices,
              const std::string& help);

  // These name flags that have been declared.
  void require(const std::string& flag);
  void exclude(const std::string& flag, const std::string& other);

  /// The help lists the flags that are declared from now on under this heading.
  void heading(const std::string& title);
  /// Ends the command's help, as with examples.
  void footer(const std::string& text);

 private:
  CLI::App& command_;
};

template <class Real>
void Flags::real(const std::string& flag, const std::string& placeholder, Real& number,
                 const std::string& help) {
  value(flag, placeholder, help, [flag, &number](const std::string& text) {
    const std::optional<double> given = real_number(text);
    if (!given) refuse(flag + " takes a number, not '" + text + "'");
    number = *given;
  });
}

template <std::integral Int>
void Flags::number(const std::string& flag, Int& number, const std::string& help, Int least,
                   Int greatest) {
  value(flag, "N", help, [=, &number](const std::string& text) {
    const std::optional<Int> given = whole_number(text, least, greatest);
    const bool bounded = greatest < std::numeric_limits<Int>::max();
    if (!given) {
      refuse(flag + " takes a whole number from " + std::to_string(least) +
             (bounded ? " to " + std::to_string(greatest) : " up") + ", not '" + text + "'");
    }
    number = *given;
  });
}

template <class Choice>
void Flags::choice(const std::string& flag, Choice& chosen,
                   const std::map<std::string, Choice>& choices, const std::string& help) {
  std::string names;
  for (const auto& each : choices) names += (names.empty() ? "" : "|") + each.first;
  value(flag, names, help, [=, &chosen](const std::string& text) {
    const auto found = choices.find(text);
    if (found == choices.end()) refuse(flag + " takes " + names + ", not '" + text + "'");
    chosen = found->second;
  });
}

}  // namespace pixfuse::cli
