// What a shell offers for the word that is being typed. The scripts in `completions/` ask for it
// with `pixfuse complete -- WORD...`, so that they never need to know a flag.
#pragma once

#include <string>
#include <vector>

namespace pixfuse::cli {

/// A flag or bare word of a command.
struct ArgumentInfo {
  std::vector<std::string> names;  ///< As in `-o` and `--output`, or `PIPELINE`.
  std::string placeholder;         ///< Of a flag's value; empty if it takes none.
  std::string help;
};

struct CommandInfo {
  std::string name;
  std::string summary;
  std::vector<ArgumentInfo> arguments;
};

/// A line for each word that could replace the last of `words`: that word, a tab, and its meaning.
/// Empty where a file's name belongs.
std::string completions(const std::vector<CommandInfo>& commands, std::vector<std::string> words);

}  // namespace pixfuse::cli
