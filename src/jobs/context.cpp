#include "jobs/context.hpp"

namespace pixfuse::jobs {

Output JobContext::output_of(std::size_t index, const Task& task) const {
  const JournalKey key = tasks.key_of(task);
  return {.path = task.output,
          .kind = task.replaces_input ? Output::Kind::in_place
                  : task.numbered     ? Output::Kind::frame
                  : task.is_derived() ? Output::Kind::derived
                                      : Output::Kind::named,
          .makes_folders =
              task.numbered || !job.outputs.empty() || task.name.find('/') != std::string::npos,
          .overwrites = job.overwrite,
          .provenance = key.folder.empty() ? nullptr : &provenance,
          .key = key,
          .recipe = recipe,
          .checked = tasks.checked(index)};
}

SourceOptions JobContext::source_options(const Task& task) const {
  ReadOptions read;
  read.max_pixels = job.options.max_pixels;
  read.max_memory = memory.limit();
  read.layout = job.layout;
  read.orient = job.orient;
  read.keep_exif = job.keep_exif;
  read.keep_all = job.keep_all || task.replaces_input;
  read.strip_gps = job.strip_gps;
  if (job.decoding == Decoding::draft) read.decoding = Decoding::draft;
  return {read, job.frames.value_or(FrameRange()), job.fps, job.options.threads,
          [this] { reporter.throw_if_stopped(); }};
}

Output output_of_frame(Output pattern, std::int64_t frame) {
  pattern.path = NumberedName::parse(pattern.path)->of(frame);
  pattern.key.name = NumberedName::parse(pattern.key.name)->of(frame);
  return pattern;
}

}  // namespace pixfuse::jobs
