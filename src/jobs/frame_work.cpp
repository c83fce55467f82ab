#include "pixfuse/internal/frame_work.hpp"

#include "jobs/errors.hpp"

namespace pixfuse::jobs {
namespace {

Pipeline only_measurements(const Pipeline& pipeline) {
  std::vector<std::string> names = pipeline.output_names();
  std::erase_if(names, [&](const std::string& name) { return !pipeline.only({name}).measures(); });
  return names.empty() ? pipeline : pipeline.only(names);
}

std::vector<Format> formats_of_images(const std::vector<ResultFormat>& results) {
  std::vector<Format> formats;
  for (const ResultFormat& result : results) {
    if (result.is_image()) formats.push_back(result.format);
  }
  return formats;
}

}  // namespace

FrameWork::FrameWork(const Pipeline& pipeline, Options options, const Format& input, bool stores)
    : pipeline_(stores ? pipeline : only_measurements(pipeline)),
      options_(std::move(options)),
      input_(input) {
  options_.store_measured = stores && pipeline.measures();
  Options on_cpu = options_;
  on_cpu.device = Device::cpu();
  Explanation passes = pipeline_.explain(input, on_cpu);
  results_ = std::move(passes.results);
  image_formats_ = formats_of_images(results_);
  scratch_bytes_ = passes.scratch_bytes;
  // Whoever names a GPU is told if there is none.
  only_copies_ = options_.device.kind() != Device::Kind::cuda && input == passes.output &&
                 pipeline == Pipeline();
}

std::vector<Format> FrameWork::image_formats(const Format& frame) const {
  return identical(frame, input_) ? image_formats_
                                  : formats_of_images(pipeline_.result_formats(frame, options_));
}

Targets FrameWork::targets(std::span<const View> images,
                           std::vector<Measurements>& measurements) const {
  expect(images.size() == image_formats_.size(), "a view for each image");
  Targets targets;
  auto image = images.begin();
  for (const ResultFormat& result : results_) {
    if (result.is_image()) {
      targets.emplace_back(result.name, *image++);
      continue;
    }
    measurements.push_back({result.values.names(), std::vector<double>(result.values.size()),
                            result.values, result.name});
    targets.emplace_back(result.name, measurements.back().values, Device::cpu());
  }
  return targets;
}

std::vector<Measurements> FrameWork::run(const ConstView& frame, std::int64_t index,
                                         std::span<const View> images, int threads,
                                         const OperandFrames& chosen) const {
  Options options = options_;
  if (threads > 0 && options.device.kind() != Device::Kind::cuda) options.threads = threads;
  for (Variable& variable : options.variables) {
    auto* operand = std::get_if<ConstView>(&variable.value);
    if (operand == nullptr || operand->frames() == 1) continue;
    const auto own = chosen.find(variable.name);
    const std::int64_t place = own != chosen.end() ? own->second : index;
    if (place >= operand->frames()) {
      refuse('$', variable.name, " has only ", operand->frames(),
             " frames; give it one frame, or one for each of the input's");
    }
    *operand = operand->frame(place);
  }
  std::vector<Measurements> measurements;
  pipeline_.run_all(frame, targets(images, measurements), options);
  return measurements;
}

Pipeline fitting(const Format& from, const Format& to) {
  if (from.planar || from.type == Type::f16 || from.type == Type::bf16) {
    refuse("a planar, f16 or bf16 result cannot be shown or recorded; leave that step out");
  }
  Pipeline steps;
  if (from.alpha) steps = steps.flatten();
  if (to.channels == 1) steps = steps.gray();
  if (from.width != to.width || from.height != to.height) {
    // Pixels that are enlarged stay square, since someone is looking at them closely.
    const bool grows = to.width >= from.width && to.height >= from.height;
    steps =
        steps.resize(to.width, to.height, {{"fit", "pad"}, {"filter", grows ? "nearest" : "area"}});
  }
  if (from.type != to.type) steps = steps.convert(to.type);
  return to.channels == 1 ? steps : steps.rgb();
}

}  // namespace pixfuse::jobs
