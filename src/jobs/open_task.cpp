#include "jobs/open_task.hpp"

#include "jobs/errors.hpp"

namespace pixfuse::jobs {

OpenTask::OpenTask(const JobContext& context, std::size_t index)
    : context_(context),
      index_(index),
      task_(context.tasks[index]),
      sink_(Sink::open(context, index, task_)),
      // A film opens each of its images itself.
      file_(context.tasks.is_film(index) ? Input() : context.tasks.input(index),
            context.memory.limit()) {}

std::unique_ptr<Source> OpenTask::open_source() {
  const Tasks& tasks = context_.tasks;
  const SourceOptions options = source_options();
  std::unique_ptr<Source> source = !tasks.is_film(index_) ? Source::open(file_, options)
                                   : tasks.joined().empty()
                                       ? Source::film({tasks.input(index_)}, options)
                                       : Source::film(tasks.joined(), options);
  if (!std::exchange(has_source_, true) && sink_) sink_->follow(*source);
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
    if (!work_ || whole->format != whole_ || info.format != work_->input_format()) {
      const auto work = work_for(pipeline, info.format, limit);
      if (pages != nullptr) work->check_operands(pages->pages());
      // The images of a film may differ, as long as the pipeline makes them alike.
      if (pages == nullptr && work_ && work->output_format() != work_->output_format()) {
        fail(Category::unsupported, "it gives ", to_string(work->output_format()),
             ", but the clip so far is ", to_string(work_->output_format()),
             "; make the frames alike, as with 'rgb | resize WxH fit=pad'");
      }
      work_ = work;
      whole_ = whole->format;
    }
    const std::int64_t writing = sink_ ? sink_->check(work_->output_format()) : 0;
    if (const std::int64_t room = limit - info.memory - writing;
        room > 0 && room < work_->scratch_bytes()) {
      try {
        work_ = work_for(pipeline, info.format, room);  // with fewer threads
      } catch (const Error&) {                          // the check below names the real limit
      }
    }
    FramePlan plan{work_, {}, info.memory + work_->scratch_bytes(), writing};
    context_.memory.check(plan.bytes());
    if (sink_)
      plan.metadata = metadata_after(job.pipeline, whole->format, whole->metadata, job.options);
    return plan;
  });
}

void OpenTask::deliver(FrameResult result) {
  Reporter& reporter = context_.reporter;
  reporter.throw_if_stopped();
  if (!result.frame.note.empty()) reporter.note(index_, result.frame.note);
  if (sink_) sink_->add(result.image.value().view, result.frame, result.metadata);
  reporter.advance(index_, result.frame.progress - progress_.value_or(0));
  progress_ = result.frame.progress;
  if (result.measurements)
    reporter.measured(index_, {std::move(result.frame), std::move(*result.measurements)});
}

void OpenTask::commit() {
  if (!progress_) {
    fail(Category::file, label_of(task_.input), ": it ends before the frames of --frames");
  }
  if (sink_) sink_->commit();
}

}  // namespace pixfuse::jobs
