#include "jobs/image_jobs.hpp"

#include <algorithm>
#include <map>
#include <string>

#include "engine/pipeline_chain.hpp"
#include "jobs/errors.hpp"
#include "steps/outputs.hpp"

namespace pixfuse::jobs {
namespace {

/// By their names in lower case.
std::map<std::string, JobOutput> checked_outputs(const Job& job) {
  const std::vector<std::string> names = job.pipeline.output_names();
  std::map<std::string, JobOutput> outputs;
  for (const auto& [typed, output] : job.named_outputs) {
    const std::string name = steps::lower_case(typed);
    if (std::ranges::count(names, name) == 0) steps::refuse_output_name(typed, names);
    if (job.pipeline.only({name}).measures())
      refuse("the output ", name, " is a measurement, which is printed; it takes no file");
    if (!outputs.emplace(name, output).second) refuse("the output ", name, " is given twice");
  }
  return outputs;
}

bool asks_for_images(const Job& job) {
  return !job.output.empty() || !job.outputs.empty() || !job.format.empty() || !job.save.empty() ||
         job.in_place;
}

void check_several_images(const Job& job, const std::vector<std::string>& names,
                          const std::map<std::string, JobOutput>& outputs) {
  std::string example;
  for (const std::string& name : names) example += concat(" -o ", name, "=PATH");
  const std::string cause = concat("this pipeline gives ", names.size(), " images");
  if (job.in_place) refuse(cause, ", and only one can replace an input; use", example);
  if (!job.outputs.empty()) refuse(cause, ", but the list of outputs has one file for each input");
  if (!job.output.empty()) refuse(cause, "; say which goes where, with", example);
  for (const std::string& name : names) {
    const auto output = outputs.find(name);
    if (output == outputs.end() || output->second.path.empty())
      refuse("the image ", name, " has nowhere to go; add -o ", name, "=PATH");
  }
}

}  // namespace

std::vector<Job> image_jobs(const Job& job) {
  chain_of(job.pipeline).check_ending();
  std::map<std::string, JobOutput> outputs = checked_outputs(job);
  std::vector<std::string> names = job.pipeline.output_names();
  const bool has_several = names.size() > 1;
  std::erase_if(names,
                [&](const std::string& name) { return job.pipeline.only({name}).measures(); });
  if (names.empty()) {
    if (job.pipeline.measures() && !asks_for_images(job)) return {};
    if (has_several)
      refuse("all outputs are measurements; to write an image, add an output for it");
    return {job};
  }
  if (names.size() > 1) check_several_images(job, names, outputs);

  std::vector<Job> jobs;
  for (const std::string& name : names) {
    const JobOutput& own = outputs[name];
    if (!own.path.empty() && (!job.output.empty() || !job.outputs.empty()))
      refuse("the image ", name, " is given two places to go; keep one");
    Job& one = jobs.emplace_back(job);
    one.pipeline = job.pipeline.only({name});
    one.named_outputs.clear();
    if (!own.path.empty()) one.output = own.path;
    if (!own.format.empty()) one.format = own.format;
    if (!own.save.empty()) one.save = own.save;
  }
  return jobs;
}

}  // namespace pixfuse::jobs
