#include "jobs/saving.hpp"

#include <algorithm>

#include "io/known_transform.hpp"
#include "jobs/errors.hpp"

namespace pixfuse::jobs {

VideoWriteOptions parse_video_settings(std::string_view text) {
  VideoWriteOptions options;
  while (!text.empty()) {
    const std::string item(text.substr(0, text.find(',')));
    text.remove_prefix(std::min(item.size() + 1, text.size()));
    const std::size_t equals = item.find('=');
    if (item == "sound=true" || item == "sound=false") {
      options.sound = item == "sound=true";
    } else if (equals != item.npos && equals > 0 && !item.starts_with("sound=")) {
      options.settings.emplace_back(item.substr(0, equals), item.substr(equals + 1));
    } else if (equals == item.npos && !options.settings.empty()) {
      options.settings.back().second += ',' + item;
    } else {
      refuse("--save takes settings such as crf=18,codec=libx264,sound=false for a clip, not '" +
             item + "'");
    }
  }
  return options;
}

WriteOptions write_options_of(const Job& job) {
  WriteOptions options = WriteOptions::parse(job.save);
  options.layout = job.layout;
  return options;
}

VideoWriteOptions video_options_of(const Job& job, const VideoReader* clip, std::string extension) {
  VideoWriteOptions options = parse_video_settings(job.save);
  options.source = clip;
  options.fps = job.fps;
  options.extension = std::move(extension);
  options.threads = job.options.threads;
  options.keep_all = job.keep_all;
  options.strip_gps = job.strip_gps;
  if (clip != nullptr) options.transform = transform_of(job.pipeline, clip->format(), job.options);
  return options;
}

}  // namespace pixfuse::jobs
