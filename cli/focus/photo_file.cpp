#include "focus/photo_file.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <utility>

#include "text_file.hpp"

namespace pixfuse::cli {

Status report_listing(const InputList& inputs) {
  Status status = Status::done;
  for (const Error& error : inputs.failures) status = report(error);
  if (!inputs.passed_over.empty()) complain(inputs.passed_over_text());
  if (inputs.files.empty()) throw Error(Category::file, "there are no images among the inputs");
  return status;
}

PhotoFile::PhotoFile(std::string path) : path_(std::move(path)) {
  std::error_code ignored;
  if (path_ == kStandardStream || std::filesystem::is_fifo(path_, ignored))
    piped_ = std::make_shared<const std::string>(bytes());
}

bool PhotoFile::is_video() const { return !piped_ && probe(path_).kind == FileType::Kind::video; }

Reader PhotoFile::open(const ReadOptions& options) const {
  if (!piped_) return Reader(path_, options);
  try {
    return Reader(std::as_bytes(std::span(*piped_)), options);
  } catch (const Error& error) {
    throw about(path_, error);
  }
}

std::string PhotoFile::bytes() const {
  if (piped_) return *piped_;
  if (path_ == kStandardStream) return read_all(stdin);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path_.c_str(), "rbe"),
                                                             std::fclose);
  if (!file) throw Error(Category::file, path_ + ": " + std::strerror(errno));
  return read_all(file.get());
}

}  // namespace pixfuse::cli
