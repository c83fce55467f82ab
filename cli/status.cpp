#include "status.hpp"

#include <iostream>
#include <sstream>

#include "safe_text.hpp"

namespace pixfuse::cli {

void refuse(const std::string& message) { throw Error(Category::argument, message); }

Error about(std::string_view file, const Error& error) {
  return error.reworded(std::string(file) + ": " + error.what());
}

void complain(std::string_view message) {
  std::string text = "pixfuse: ";
  std::istringstream lines{std::string(message)};
  for (std::string line; std::getline(lines, line);) text += printable(line) + '\n';
  std::cerr << text;  // in one piece, since threads and shards may share a log
}

Status report(const Error& error) {
  complain(error.what());
  const bool misused =
      error.category() == Category::pipeline || error.category() == Category::argument;
  return misused ? Status::misused : Status::failed;
}

}  // namespace pixfuse::cli
