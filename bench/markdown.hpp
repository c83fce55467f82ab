// The benchmarks print tables that the performance page takes as they are.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <string>
#include <vector>

namespace pixfuse::bench {

/// To three digits, and in bold if it misses its target.
inline std::string figure(double value, bool met = true) {
  const int decimals = std::clamp(2 - static_cast<int>(std::floor(std::log10(value))), 0, 3);
  std::array<char, 40> text{};
  std::snprintf(text.data(), text.size(), met ? "%.*f" : "**%.*f**", decimals, value);
  return text.data();
}

inline void print_row(const std::vector<std::string>& cells) {
  for (const std::string& cell : cells) std::cout << "| " << cell << (cell.empty() ? "" : " ");
  std::cout << "|\n" << std::flush;
}

inline void print_heading(const std::vector<std::string>& cells) {
  std::cout << '\n';
  print_row(cells);
  print_row(std::vector<std::string>(cells.size(), "---"));
}

}  // namespace pixfuse::bench
