// A pixel program takes a row in chunks. Each value is a run of floats in the first cache, and each
// instruction is one loop over such runs, so choosing the loop costs nothing for each pixel.
#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "cpu/stages/points/chunks.hpp"
#include "cpu/stages/points/schedule.hpp"
#include "cpu/stages/points/shortcuts.hpp"
#include "cpu/stages/points/table.hpp"
#include "cpu/stages/primitives.hpp"
#include "cpu/stages/rows/input_row.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {
namespace {

using Source = Instruction::Kind;

/// Whole pixels of any number of channels, in whole vectors.
constexpr Index kRunLength = 768;

class ProgramStage final : public Stage {
 public:
  ProgramStage(std::vector<StagePtr> inputs, const Schedule& schedule, const Operation& operation)
      : kernels_(operation.kernels),
        schedule_(schedule),
        code_(schedule.code),
        output_(as_run(operation.output())),
        summary_(operation.graph[operation.id].inputs.back()),
        values_(code_.size()) {
    for (int i = 0; i < std::ssize(inputs); ++i) {
      images_.push_back({InputRow(std::move(inputs[i]), operation.input(i).pixel_bytes()),
                         as_run(operation.input(i))});
    }
    const Index floats = schedule_.run_count * kRunLength;
    std::fill_n(runs_.reserve(floats), floats, 0.0F);
    for (int i = 0; i < std::ssize(code_); ++i) {
      if (schedule_.run_of[i] == Schedule::kNoRun) continue;
      values_[i] = run(i);
      if (code_[i].kind == Source::constant) repeat(code_[i].constants, run(i));
      if (code_[i].kind == Source::sample) images_[code_[i].image].loads[code_[i].channel] = i;
    }
  }

  void start(const Frame& frame, const Region& region) override {
    for (Image& image : images_) image.rows.start(frame, region);
    columns_ = region.columns;
    for (int i = 0; i < std::ssize(code_); ++i) {
      if (code_[i].kind != Source::given) continue;
      PerChannel given{};
      for (int c = 0; c < schedule_.samples_in_pixel; ++c)
        given[c] = static_cast<f32>(row_of<f64>(frame.place(summary_).data)[code_[i].channels[c]]);
      repeat(given, run(i));
    }
  }

  const Byte* produce(Index y, Byte* out) override {
    for (Image& image : images_) image.row = image.rows.row(y);
    const int samples = schedule_.samples_in_pixel;
    const auto take_chunk = [&](Index first_pixel, Index pixels) {
      const Index first = first_pixel * samples;
      const Index count = pixels * samples;
      for (const Image& image : images_) load(image, first, count);
      Byte* results = chunk_at(out, first, count, output_.pixel_bytes());
      execute(columns_.begin + first, y, count, results);
      store(results, count);
    };
    for_each_chunk(columns_.size(), take_chunk, kRunLength / samples);
    return out;
  }

 private:
  struct Image {
    InputRow rows;
    Format format;
    const Byte* row = nullptr;
    std::array<std::optional<int>, kMaxChannels> loads = {};  ///< Each channel's instruction.
  };

  [[nodiscard]] Format as_run(Format format) const {
    format.channels /= schedule_.samples_in_pixel;
    return format;
  }

  [[nodiscard]] f32* run(int value) const {
    return runs_.data() + schedule_.run_of[value] * kRunLength;
  }
  [[nodiscard]] Byte* plane(Index channel) const {
    return bytes_at(runs_.data() + channel * kRunLength);
  }

  void repeat(const PerChannel& pixel, f32* out) const {
    const int samples = schedule_.samples_in_pixel;
    std::copy_n(pixel.begin(), samples, out);
    for (Index done = samples; done < kRunLength; done *= 2)
      std::copy_n(out, std::min(done, kRunLength - done), out + done);
  }

  /// Calls `move(kernels, planes)`, in the type that stands for the format's samples.
  template <class Move>
  void with_planes(const Format& format, Move move) const {
    with_one_of<u8, u16, f32>(number_of(format.type), [&]<class T>(T) {
      std::array<T*, kMaxChannels> planes{};
      for (int c = 0; c < format.channels; ++c) planes[c] = row_of<T>(plane(c));
      move(kernels_.get<PlaneKernels<T>>(), planes.data());
    });
  }

  void load(const Image& image, Index first, Index count) {
    const Format& format = image.format;
    if (std::ranges::count(image.loads, std::optional<int>()) == kMaxChannels) return;
    const Byte* in = chunk_at(image.row, first, count, format.pixel_bytes());
    if (format.channels > 1) {
      with_planes(format, [&]<class T>(const PlaneKernels<T>& kernels, T* const* planes) {
        kernels.split(row_of<T>(in), format.channels, planes, count);
      });
    }
    const MapKernel cast = kernels_.cast(number_of(format.type), Number::f32);
    for (int c = 0; c < format.channels; ++c) {
      const std::optional<int> value = image.loads[c];
      if (!value) continue;
      if (cast != nullptr) {
        cast(format.channels > 1 ? plane(c) : in, bytes_at(run(*value)), count);
      } else if (format.channels > 1) {
        std::memcpy(run(*value), plane(c), count * sizeof(f32));
      } else {
        values_[*value] = row_of<f32>(in);
      }
    }
  }

  /// The only result, if it is of floats, goes straight to `out`.
  void execute(Index x, Index y, Index count, Byte* out) {
    const bool stores = output_.channels == 1 && output_.type == Type::f32;
    for (int i = 0; i < std::ssize(code_); ++i) {
      const Instruction& each = code_[i];
      if (schedule_.run_of[i] == Schedule::kNoRun) continue;
      if (each.kind == Source::x)
        kernels_.count_from(static_cast<int>(x), run(i), static_cast<int>(count));
      if (each.kind == Source::y) std::fill_n(run(i), count, static_cast<f32>(y));
      if (each.kind != Source::operation) continue;
      const auto [a, b, c] = each.operands;
      f32* const target = stores && i == schedule_.results[0] ? row_of<f32>(out) : run(i);
      kernels_.execute[static_cast<int>(each.opcode)](values_[a], values_[b], values_[c], target,
                                                      count);
      values_[i] = target;
    }
  }

  void store(Byte* out, Index count) const {
    const int channels = output_.channels;
    for (int c = 0; c < channels; ++c) {
      const Byte* values = bytes_at(values_[schedule_.results[c]]);
      Byte* samples = channels > 1 ? plane(c) : out;
      if (output_.type != Type::f32) {
        kernels_.round[static_cast<int>(output_.type)](values, samples, count);
      } else if (values != samples) {
        std::memcpy(samples, values, count * sizeof(f32));
      }
    }
    if (channels == 1) return;
    with_planes(output_, [&]<class T>(const PlaneKernels<T>& kernels, T* const* planes) {
      kernels.merge(planes, channels, row_of<T>(out), count);
    });
  }

  const Kernels& kernels_;
  const Schedule& schedule_;
  const std::vector<SampleInstruction>& code_;
  Format output_;
  NodeId summary_;  ///< If the program has given values.
  std::vector<Image> images_;
  Buffer<f32> runs_;
  std::vector<const f32*> values_;  ///< Where each one's floats are, for the present chunk.
  Span columns_;
};

/// The program for one sample, if a table of its results would be quicker. Looking up a `u16` takes
/// as long as a short program, so its table must save more than filling it takes.
std::optional<SampleProgram> to_tabulate(const Graph& graph, const Node& node) {
  constexpr Index kLeastSamples = 16 << 16;
  const Format& format = node.format;
  const Format& input = graph[node.inputs.front()].format;
  const auto& program = *node.as<PixelProgram>();
  // The loop of a tone curve does not become vectors, so it is as slow as filling a table.
  const bool has_tone = std::ranges::count(program.code, Opcode::tone, &Instruction::opcode) > 0;
  const bool pays =
      format.type == Type::u8 ||
      (format.type == Type::u16 && node.traits.cost >= cost_of(Opcode::exp) &&
       format.width * format.height * format.channels >= (has_tone ? 1 << 16 : kLeastSamples));
  if (!pays || node.inputs.size() > 1 || input.type != format.type ||
      input.channels != format.channels) {
    return std::nullopt;
  }
  return as_function_of_sample(program);
}

/// What is worked out once for all threads.
struct ProgramPlan {
  ProgramPlan(const Graph& graph, const Node& node)
      : product(without_division(graph, node)),
        schedule(product ? program_of(*product, node.format.channels) : *node.as<PixelProgram>(),
                 graph, node) {}

  std::optional<Rescaling> product;
  Schedule schedule;
};

}  // namespace

StagePtr make_stage(const PixelProgram& /*program*/, StageInputs inputs,
                    const Operation& operation) {
  const Node& node = operation.graph[operation.id];
  if (StagePtr stage = alike_shortcut(inputs, operation)) return stage;
  if (const auto function = to_tabulate(operation.graph, node))
    return table_stage(std::move(inputs.front()), operation, *function);
  const ProgramPlan& plan = operation.tables([&] { return ProgramPlan(operation.graph, node); });
  if (const auto scale = plan.product ? plan.product : as_rescaling(node.as<PixelProgram>())) {
    if (StagePtr stage = scale_to_bytes_stage(inputs.front(), *scale, operation)) return stage;
  }
  return std::make_unique<ProgramStage>(std::move(inputs), plan.schedule, operation);
}

Cost cost_of(const PixelProgram& /*program*/, const Node& node, const Format& input) {
  const double share = 1.0 * node.format.channels / input.channels;
  const bool may_be_table = node.inputs.size() == 1 && input.type == Type::u8 &&
                            node.format.type == Type::u8 &&
                            as_function_of_sample(*node.as<PixelProgram>());
  return {may_be_table ? 16 : 1.5 * share * node.traits.cost, real(sample_bytes(input.type))};
}

PassMemory memory_of(const PixelProgram& program, const Extent& extent) {
  const Graph& graph = extent.graph;
  const Node& node = extent.node;
  if (is_saturating_sum(graph, node)) return {0, extent.rows(1, 2048, extent.sample())};
  const Schedule schedule(program, graph, node);
  const Index entries = to_tabulate(graph, node) ? white(node.format.type) + 1 : 0;
  const Index code = std::ssize(schedule.code) * Index{sizeof(SampleInstruction) + sizeof(Index)};
  return {real(entries * Index{sizeof(f32) + sizeof(u16)}),
          real((schedule.run_count + 1) * kRunLength * Index{sizeof(f32)} + 2 * code)};
}

void transpose(PixelProgram& program) {
  for (Instruction& each : program.code)
    each.kind =
        each.kind == Source::x ? Source::y : (each.kind == Source::y ? Source::x : each.kind);
}

}  // namespace pixfuse::cpu
