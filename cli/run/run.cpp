// `pixfuse run`: turns its flags into a job, and prints what that tells.
#include "commands.hpp"
#include "interrupt.hpp"
#include "loaded_pipeline.hpp"
#include "pixfuse/internal/axes.hpp"
#include "run/job_printer.hpp"
#include "run/request.hpp"

namespace pixfuse::cli {
namespace {

Status run(const RunRequest& request) {
  Job job = request.job;
  const LoadedPipeline loaded(request.pipeline, request.settings, job.options, request.read);
  jobs::set_picks(job, request.read);
  job.pipeline = loaded.pipeline();
  job.options = loaded.options();
  job.operand_files = loaded.image_files();
  job.operand_stacks = loaded.image_stacks();
  set_outputs(job, request.outputs);
  check_printable(job.pipeline);
  if (!job.pipeline.measures() && !job.dry_run && (request.style.json || request.style.csv)) {
    refuse("--json and --csv print measurements; end the pipeline in one, as 'focus gradient'");
  }
  job.inputs = input_paths(request.inputs, job.options.max_memory);
  job.from_list = !request.inputs.lists.empty();
  job.cancel = &stop_flag();

  JobPrinter printer(request, job.pipeline.measures());
  run_job(std::move(job), printer.events());
  return printer.status();
}

}  // namespace

Action run_command(Flags& flags) {
  const auto request = std::make_shared<RunRequest>();
  add_run_flags(flags, *request);
  return [request] { return run(*request); };
}

}  // namespace pixfuse::cli
