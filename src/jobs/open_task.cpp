#include "jobs/open_task.hpp"

#include <algorithm>

#include "jobs/errors.hpp"
#include "jobs/page_picks.hpp"
#include "jobs/stack_steps.hpp"

namespace pixfuse::jobs {
namespace {

std::vector<std::unique_ptr<Sink>> open_sinks(const JobContext& context, std::size_t index,
                                              const std::vector<Route>& routes) {
  std::vector<std::unique_ptr<Sink>> sinks;
  sinks.reserve(routes.size());
  for (const Route& route : routes) sinks.push_back(Sink::open(context, index, route));
  return sinks;
}

/// The images of a film may differ, as long as the pipeline makes them alike.
void check_alike(const std::vector<Format>& so_far, const std::vector<Format>& next) {
  const auto [before, now] = std::ranges::mismatch(so_far, next);
  if (now == next.end()) return;
  fail(Category::unsupported, "it gives ", to_string(*now), ", but the clip so far is ",
       to_string(*before), "; make the frames alike, as with 'rgb | resize WxH fit=pad'");
}

}  // namespace

OpenTask::OpenTask(const JobContext& context, std::size_t index)
    : context_(context),
      index_(index),
      routes_(context.tasks.routes(index)),
      sinks_(open_sinks(context, index, routes_)),
      // A film opens each of its images itself.
      file_(context.tasks.is_film(index) ? Input() : context.tasks.input(index),
            context.memory.limit()) {}

SourceOptions OpenTask::source_options() const {
  return context_.source_options(std::ranges::any_of(routes_, &Route::replaces_input));
}

std::unique_ptr<Source> OpenTask::open_source() {
  const Tasks& tasks = context_.tasks;
  const SourceOptions options = source_options();
  std::unique_ptr<Source> source = !tasks.is_film(index_) ? Source::open(file_, options)
                                   : tasks.joined().empty()
                                       ? Source::film({tasks.input(index_)}, options)
                                       : Source::film(tasks.joined(), options);
  if (std::exchange(has_source_, true)) return source;
  if (const Reader* reader = source->pages()) {
    const std::optional<FrameRange>& range = context_.job.frames;
    pages_ = range ? pick_pages(*reader, *range, source->file())
                   : video::FramePicks({}, reader->pages());
    if (range && pages_->size() == 0) fail_without_frames();
  }
  for (const auto& sink : sinks_) sink->follow(*source);
  return source;
}

std::shared_ptr<const FrameWork> OpenTask::work_for(const Pipeline& pipeline, const Format& input,
                                                    std::int64_t max_memory) const {
  Options options = context_.job.options;
  options.max_memory = max_memory;
  options.on_note = [&reporter = context_.reporter, index = index_](std::string_view note) {
    reporter.note(index, std::string(note));
  };
  return std::make_shared<const FrameWork>(pipeline, std::move(options), input, stores());
}

std::optional<FramePlan> OpenTask::plan(Source& source) {
  const Job& job = context_.job;
  Reader* const pages = source.pages();
  if (job.decoding == Decoding::draft && pages != nullptr) pages->set_draft_size({});
  const std::optional<PageInfo> whole = source.peek();
  if (!whole) return std::nullopt;
  const std::string label = label_of(source.file());

  Pipeline pipeline = job.pipeline;
  std::optional<PageInfo> drafted;
  if (job.decoding == Decoding::draft && pages != nullptr) {
    if (const auto draft = about(label, [&] { return context_.drafts.of(whole->format); })) {
      pages->set_draft_size(draft->least);
      drafted = source.peek();
      if (drafted->format != whole->format) pipeline = draft->pipeline;
    }
  }
  const PageInfo& info = drafted ? *drafted : *whole;

  const std::int64_t limit = context_.memory.limit();
  return about(label, [&] {
    const Reader* const reader = source.reader();
    if (reader != nullptr) {
      check_channels_step(job, *reader, info.format);
      for (const std::string& note : reader->notes()) context_.reporter.note(index_, note);
    }
    if (!work_ || !identical(whole->format, whole_) || info.format != work_->input_format()) {
      const auto work = work_for(pipeline, info.format, limit);
      if (pages == nullptr && work_) check_alike(work_->image_formats(), work->image_formats());
      work_ = work;
      whole_ = whole->format;
    }
    std::int64_t writing = 0;
    for (std::size_t i = 0; i < sinks_.size(); ++i) {
      writing += prefixing_errors(routes_[i].destination->prefix(),
                                  [&] { return sinks_[i]->check(work_->image_formats()[i]); });
    }
    if (const std::int64_t room = limit - info.memory - writing;
        room > 0 && room < work_->scratch_bytes()) {
      try {
        work_ = work_for(pipeline, info.format, room);  // with fewer threads
      } catch (const Error&) {                          // the check below names the real limit
      }
    }
    FramePlan plan{work_, {}, info.memory + work_->scratch_bytes(), writing};
    if (reader != nullptr) plan.operands = operand_frames(job, *reader, pages == nullptr);
    context_.memory.check(plan.bytes());
    for (const Route& route : routes_) {
      plan.metadata.push_back(
          metadata_after(route.job().pipeline, whole->format, whole->metadata, job.options));
      if (pages != nullptr) plan.metadata.back().duration *= pages_->stride();
    }
    return plan;
  });
}

void OpenTask::deliver(FrameResult result) {
  Reporter& reporter = context_.reporter;
  reporter.throw_if_stopped();
  if (!result.frame.note.empty()) reporter.note(index_, result.frame.note);
  for (std::size_t i = 0; i < sinks_.size(); ++i)
    sinks_[i]->add(result.images[i].view, result.frame, result.metadata[i]);
  reporter.advance(index_, result.frame.progress - progress_.value_or(0));
  progress_ = result.frame.progress;
  if (!result.measurements.empty())
    reporter.measured(index_, {std::move(result.frame), std::move(result.measurements)});
}

void OpenTask::fail_without_frames() const {
  const bool has_times = video::has_times(context_.job.frames.value_or(FrameRange()));
  fail(Category::file, label_of(context_.tasks.input(index_).path),
       has_times ? ": none of its frames starts within --frames"
                 : ": it ends before the frames of --frames");
}

void OpenTask::commit() {
  if (!progress_) fail_without_frames();
  for (const auto& sink : sinks_) sink->commit();
}

}  // namespace pixfuse::jobs
