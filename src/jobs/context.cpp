#include "jobs/context.hpp"

#include "pixfuse/internal/axes.hpp"

namespace pixfuse::jobs {

Output JobContext::output_of(std::size_t index, const Route& route) const {
  const JournalKey key = route.key();
  return {.path = route.output,
          .kind = route.replaces_input ? Output::Kind::in_place
                  : route.numbered     ? Output::Kind::frame
                  : route.is_derived() ? Output::Kind::derived
                                       : Output::Kind::named,
          .makes_folders =
              route.numbered || !job.outputs.empty() || route.name.find('/') != std::string::npos,
          .overwrites = job.overwrite,
          .provenance = key.folder.empty() ? nullptr : &provenance,
          .key = key,
          .recipe = route.destination->recipe(),
          .checked = tasks.checked(index, route)};
}

SourceOptions JobContext::source_options(bool is_replaced) const {
  ReadOptions read = picks_of(job);
  read.max_memory = memory.limit();
  read.orient = job.orient;
  read.keep_exif = job.keep_exif;
  read.keep_all = job.keep_all || is_replaced;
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
