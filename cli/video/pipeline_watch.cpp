#include "video/pipeline_watch.hpp"

#include <filesystem>
#include <system_error>
#include <utility>

#include "pipeline_argument.hpp"
#include "pixfuse/error.hpp"

namespace pixfuse::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds kInterval{100};

/// A pipe can be read only once.
bool names_a_file(const std::string& argument) {
  std::error_code ignored;
  return argument.starts_with('@') && fs::is_regular_file(argument.substr(1), ignored);
}

}  // namespace

PipelineWatch::PipelineWatch(std::string argument)
    : argument_(std::move(argument)), watching_(names_a_file(argument_)) {
  if (watching_) taken_ = seen_ = look();
}

std::string PipelineWatch::look() const {
  try {
    ImageFiles images;
    std::string state = load_pipeline(argument_, images).text();
    for (const auto& [name, path] : images) {
      std::error_code ignored;
      const auto written = fs::last_write_time(path, ignored).time_since_epoch().count();
      state += '\n' + path.native() + std::to_string(written);
    }
    return state;
  } catch (const Error& error) {
    return error.what();
  }
}

bool PipelineWatch::has_changed() {
  if (!watching_ || Clock::now() - looked_at_ < kInterval) return false;
  const std::string before = std::exchange(seen_, look());
  looked_at_ = Clock::now();
  if (seen_ != before || seen_ == taken_) return false;
  taken_ = seen_;
  return true;
}

}  // namespace pixfuse::cli
