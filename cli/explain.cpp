// `pixfuse explain`: prints the plan, without running it.
#include <iostream>
#include <memory>

#include "commands.hpp"
#include "json.hpp"
#include "loaded_pipeline.hpp"
#include "workload.hpp"

namespace pixfuse::cli {
namespace {

Json to_json(const Pipeline& pipeline, const Format& input, const Explanation& plan) {
  std::vector<Json> passes;
  for (const Explanation::Pass& pass : plan.passes) {
    std::vector<Json> operations;
    operations.reserve(pass.operations.size());
    for (const std::string& each : pass.operations) operations.push_back(Json::string(each));
    passes.push_back(Json::object(
        {{"method", Json::string(pass.method)}, {"operations", Json::array(operations)}}));
  }
  Json::Members members{{"pipeline", Json::string(pipeline.text())},
                        {"device", Json::string(to_string(plan.device))},
                        {"input", Json::of(input)},
                        {"output", Json::of(plan.output)},
                        {"kernels", Json::number(plan.kernels)},
                        {"passes", Json::array(passes)}};
  Json::Members outputs;
  for (const ResultFormat& result : plan.results) {
    if (!result.name.empty()) outputs.emplace_back(result.name, Json::of(result.format));
  }
  if (!outputs.empty()) members.emplace_back("outputs", Json::object(outputs));
  return Json::object(members);
}

void print_text(const Pipeline& pipeline, const Format& input, const Explanation& plan) {
  std::cout << "pipeline  " << pipeline.text() << "\ndevice    " << to_string(plan.device)
            << "\ninput     " << to_string(input) << '\n';
  for (const ResultFormat& result : plan.results) {
    std::cout << (result.is_image() ? "output    " : "measured  ") << to_string(result.format)
              << (result.name.empty() ? "" : " as " + result.name) << '\n';
  }
  std::cout << "kernels   " << plan.kernels << '\n';
  int number = 0;
  for (const Explanation::Pass& pass : plan.passes) {
    std::cout << "\npass " << ++number << ": " << pass.method << '\n';
    for (const std::string& operation : pass.operations) std::cout << "  " << operation << '\n';
  }
}

Status explain(const Workload& workload) {
  const LoadedPipeline loaded(workload.pipeline, workload.settings, workload.options);
  const Pipeline& pipeline = loaded.pipeline();
  const Explanation plan = pipeline.explain(workload.input, loaded.options());
  if (workload.json) {
    std::cout << to_json(pipeline, workload.input, plan).text() << '\n';
  } else {
    print_text(pipeline, workload.input, plan);
  }
  return Status::done;
}

}  // namespace

Action explain_command(Flags& flags) {
  const auto workload = std::make_shared<Workload>();
  add_workload_flags(flags, *workload);
  return [workload] { return explain(*workload); };
}

}  // namespace pixfuse::cli
