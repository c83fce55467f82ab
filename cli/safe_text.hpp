// File names can hold anything, and must stay text wherever they are printed.
#pragma once

#include <string>

namespace pixfuse::cli {

/// With `?` for each control character, which would break a row or command the terminal.
std::string printable(std::string text);

/// A cell of CSV that a spreadsheet shows as this text, and does not evaluate.
std::string csv_text(const std::string& text);

}  // namespace pixfuse::cli
