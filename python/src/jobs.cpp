// Jobs from files to files.
#include "bindings.hpp"
#include "pixfuse/internal/axes.hpp"
#include "stacks.hpp"

namespace pixfuse::python {
namespace {

/// Paths cross as bytes, since they may have any encoding.
std::vector<std::string> paths_of(const std::vector<nb::bytes>& given) {
  std::vector<std::string> paths;
  for (const nb::bytes& path : given) paths.emplace_back(path.c_str(), path.size());
  return paths;
}

/// Gives (output, category, message) for each file that failed, and the notes.
nb::tuple run_files(const Pipeline& pipeline, const Options& options,
                    const std::vector<nb::bytes>& inputs, const std::vector<nb::bytes>& outputs,
                    const ReadOptions& picks,
                    const std::vector<std::pair<std::string, nb::tuple>>& operand_stacks,
                    const std::string& save, std::string_view decoding, bool dry_run) {
  Job job{.pipeline = pipeline,
          .inputs = paths_of(inputs),
          .outputs = paths_of(outputs),
          .options = options,
          .decoding = decoding_named(decoding),
          .save = save,
          .dry_run = dry_run};
  jobs::set_picks(job, picks);
  for (const auto& [name, fields] : operand_stacks) job.operand_stacks[name] = stack_of(fields);
  nb::list errors;
  nb::list notes;
  const JobEvents events{
      .on_note =
          [&](const JobFile& /*file*/, const std::string& note) {
            const nb::gil_scoped_acquire with_gil;
            notes.append(nb::bytes(note.c_str()));
          },
      .on_error =
          [&](const JobFile& file, const Error& error) {
            const nb::gil_scoped_acquire with_gil;
            errors.append(nb::make_tuple(nb::bytes(file.output.c_str()), error_arguments(error)));
          },
      .on_progress = [](const JobStatus& /*status*/) { check_signals(); }};
  released([&] { run_job(std::move(job), events); });
  return nb::make_tuple(errors, notes);
}

}  // namespace

void bind_jobs(nb::module_& module) { module.def("run_files", run_files); }

}  // namespace pixfuse::python
