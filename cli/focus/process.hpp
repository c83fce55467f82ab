// Runs the user's own programs, with no shell.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pixfuse::cli {

using Words = std::vector<std::string>;

/// Splits at white space. Quotes and backslashes keep a word together as they do in a shell, and
/// nothing else is special. `flag` is named if the text is refused.
Words split_words(std::string_view flag, std::string_view text);

bool mentions(const Words& words, std::string_view mark);
Words substituted(Words words, std::string_view mark, std::string_view value);

/// Waits for the program to succeed, or else throws. After `timeout` seconds, or an interrupt, it
/// is stopped, with all that it has started. What it prints goes to the file `output` or, if that
/// is empty, to standard error.
void run_program(const Words& words, double timeout, const std::string& output = "");

/// Ends early, by throwing, on an interrupt.
void sleep_for(double seconds);

}  // namespace pixfuse::cli
