#include "run/page_work.hpp"

#include <algorithm>
#include <bit>

namespace pixfuse::cli {
namespace {

/// An operand has one frame, or one for each page.
Options options_for_page(Options options, std::int64_t page, std::int64_t pages) {
  for (Variable& variable : options.variables) {
    auto* image = std::get_if<ConstView>(&variable.value);
    if (image == nullptr || image->frames() == 1) continue;
    if (image->frames() != pages) {
      refuse('$' + variable.name + " has " + std::to_string(image->frames()) +
             " frames, but the input has " + std::to_string(pages) +
             "; give it one frame, or one for each of the input's");
    }
    *image = image->frame(page);
  }
  return options;
}

/// A power of two, since the pipeline keeps a plan for each number.
int share_of_cores(const RunContext& context) {
  const int pages = std::max(context.memory.leases(), 1);
  if (pages == 1) return context.cores;
  return static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::max(context.cores / pages, 1))));
}

std::optional<Measurements> apply(const Pipeline& pipeline, const View& input,
                                  const std::optional<MemoryBudget::Buffer>& output,
                                  const Options& options) {
  if (!output) return pipeline.measure(input, options);
  if (pipeline.measures()) return pipeline.measure(input, output->view, options);
  pipeline.run(input, output->view, options);
  return std::nullopt;
}

}  // namespace

PagePlan plan_page(const RunContext& context, const Task& task, Reader& reader,
                   const Destination& destination) {
  Pipeline pipeline = context.loaded.pipeline();
  const Options options = for_input(task, [&] {
    return options_for_page(context.loaded.options(), reader.position(), reader.pages());
  });
  const PageInfo whole = for_reading(task, [&] { return reader.peek(); });
  PageInfo info = whole;
  if (context.request.decoding == Decoding::draft) {
    const auto draft = for_input(task, [&] { return context.drafts.of(whole.format, options); });
    if (draft) {
      reader.set_draft_size(draft->least);
      info = reader.peek();
      if (info.format != whole.format) pipeline = draft->pipeline;
    }
  }
  return for_input(task, [&] {
    Options on_cpu = options;
    on_cpu.device = Device::cpu();
    on_cpu.store_measured = pipeline.measures() && !task.output.empty();
    const Explanation passes = pipeline.explain(info.format, on_cpu);
    const std::int64_t bytes =
        info.memory + passes.scratch_bytes + destination.check(passes.output, reader.stack());
    context.memory.check(bytes);
    const Metadata metadata =
        metadata_after(context.loaded.pipeline(), whole.format, whole.metadata, options);
    return PagePlan{pipeline, options, info.format, passes.output, metadata, bytes};
  });
}

PageResult compute_page(const RunContext& context, std::size_t index, const PagePlan& plan,
                        MemoryBudget::Buffer input, bool stores) {
  Options options = plan.options;
  const bool on_gpu = options.device.kind() == Device::Kind::cuda;
  if (!on_gpu && plan.input == plan.output && plan.pipeline == Pipeline()) return {input, {}};
  if (!on_gpu) options.threads = share_of_cores(context);

  PageResult result;
  if (stores) result.image = context.memory.buffer(plan.output);
  options.on_note = [&](std::string_view note) { context.reporter.note(index, std::string(note)); };
  result.measurements = apply(plan.pipeline, input.view, result.image, options);
  return result;
}

}  // namespace pixfuse::cli
