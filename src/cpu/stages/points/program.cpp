// A pixel program takes a row in chunks. Each value is a run of floats in the first cache, and each
// instruction is one loop over such runs, so choosing the loop costs nothing for each pixel.
#include <algorithm>
#include <cstring>
#include <utility>

#include "cpu/stages/points/chunks.hpp"
#include "cpu/stages/points/table.hpp"
#include "cpu/stages/primitives.hpp"
#include "cpu/stages/rows/input_row.hpp"
#include "primitives/types.hpp"

namespace pixfuse::cpu {
namespace {

using Source = Instruction::Kind;

constexpr Index kRunLength = 512;
/// For the planes of a chunk, on their way from the inputs or to the result.
constexpr Index kPlaneRuns = kMaxChannels;

/// A program, as the stage runs it.
struct Schedule {
  Schedule(const Graph& graph, const Node& node) : program(*node.as<PixelProgram>()) {
    const auto has_channels_of_result = [&](NodeId id) {
      return graph[id].format.channels == node.format.channels;
    };
    std::optional<PixelProgram> single = for_any_sample(program);
    if (single && std::ranges::all_of(node.inputs, has_channels_of_result)) {
      program = std::move(*single);
      lanes_in_pixel = node.format.channels;
    }
    assign_runs();
  }

  /// Samples and constants keep a run each. Any other run is free again after its last use.
  void assign_runs() {
    const std::vector<Instruction>& code = program.code;
    std::vector<std::size_t> last_use(code.size());
    for (std::size_t i = 0; i < code.size(); ++i) {
      if (code[i].kind != Source::operation) continue;
      for (const int operand : code[i].operands) last_use[operand] = i;
    }
    for (const int result : program.results) last_use[result] = code.size();
    std::vector<Index> free;
    for (std::size_t i = 0; i < code.size(); ++i) {
      const bool reuses = code[i].kind == Source::operation && !free.empty();
      run_of.push_back(reuses ? free.back() : run_count++);
      if (reuses) free.pop_back();
      if (code[i].kind != Source::operation) continue;
      for (const int operand : code[i].operands) {
        if (code[operand].kind != Source::operation || last_use[operand] != i) continue;
        free.push_back(run_of[operand]);
        last_use[operand] = 0;  // it may be this instruction's operand twice
      }
    }
  }

  PixelProgram program;
  /// More than 1 if the channels are all treated alike, and so need not be parted.
  int lanes_in_pixel = 1;
  std::vector<Index> run_of;  ///< For each instruction.
  Index run_count = kPlaneRuns;
};

class ProgramStage final : public Stage {
 public:
  ProgramStage(std::vector<StagePtr> inputs, const Operation& operation)
      : kernels_(operation.kernels),
        schedule_(operation.tables(
            [&] { return Schedule(operation.graph, operation.graph[operation.id]); })),
        code_(schedule_.program.code),
        output_(as_lanes(operation.output())) {
    for (int i = 0; i < std::ssize(inputs); ++i) {
      images_.push_back({InputRow(std::move(inputs[i]), operation.input(i).pixel_bytes()),
                         as_lanes(operation.input(i))});
    }
    const Index floats = schedule_.run_count * kRunLength;
    std::fill_n(runs_.reserve(floats), floats, 0.0F);
    for (int i = 0; i < std::ssize(code_); ++i) {
      if (code_[i].kind == Source::constant) std::fill_n(run(i), kRunLength, code_[i].constant);
      if (code_[i].kind == Source::sample) images_[code_[i].image].runs[code_[i].channel] = run(i);
    }
  }

  void start(const Frame& frame, const Region& region) override {
    for (Image& image : images_) image.rows.start(frame, region);
    columns_ = region.columns;
  }

  const Byte* produce(Index y, Byte* out) override {
    for (Image& image : images_) image.row = image.rows.row(y);
    const auto take_chunk = [&](Index first, Index count) {
      for (const Image& image : images_) load(image, first, count);
      execute(columns_.begin + first, y, count);
      store(chunk_at(out, first, count, output_.pixel_bytes()), count);
    };
    for_each_chunk(columns_.size() * schedule_.lanes_in_pixel, take_chunk, kRunLength);
    return out;
  }

 private:
  struct Image {
    InputRow rows;
    Format format;
    const Byte* row = nullptr;
    std::array<f32*, kMaxChannels> runs = {};  ///< Null for a channel that is not used.
  };

  [[nodiscard]] Format as_lanes(Format format) const {
    format.channels /= schedule_.lanes_in_pixel;
    return format;
  }

  [[nodiscard]] f32* run(int value) const {
    return runs_.data() + schedule_.run_of[value] * kRunLength;
  }
  [[nodiscard]] Byte* plane(Index channel) const {
    return bytes_at(runs_.data() + channel * kRunLength);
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

  void load(const Image& image, Index first, Index count) const {
    const Format& format = image.format;
    if (std::ranges::count(image.runs, nullptr) == kMaxChannels) return;
    const Byte* in = chunk_at(image.row, first, count, format.pixel_bytes());
    if (format.channels > 1) {
      with_planes(format, [&]<class T>(const PlaneKernels<T>& kernels, T* const* planes) {
        kernels.split(row_of<T>(in), format.channels, planes, count);
      });
    }
    const MapKernel cast = kernels_.cast(number_of(format.type), Number::f32);
    for (int c = 0; c < format.channels; ++c) {
      const Byte* samples = format.channels > 1 ? plane(c) : in;
      if (image.runs[c] == nullptr) continue;
      if (cast != nullptr) cast(samples, bytes_at(image.runs[c]), count);
      if (cast == nullptr) std::memcpy(image.runs[c], samples, count * sizeof(f32));
    }
  }

  void execute(Index x, Index y, Index count) const {
    for (int i = 0; i < std::ssize(code_); ++i) {
      const Instruction& each = code_[i];
      if (each.kind == Source::x)
        kernels_.count_from(static_cast<int>(x), run(i), static_cast<int>(count));
      if (each.kind == Source::y) std::fill_n(run(i), count, static_cast<f32>(y));
      if (each.kind != Source::operation) continue;
      const auto [a, b, c] = each.operands;
      kernels_.execute[static_cast<int>(each.opcode)](run(a), run(b), run(c), run(i), count);
    }
  }

  void store(Byte* out, Index count) const {
    const int channels = output_.channels;
    for (int c = 0; c < channels; ++c) {
      const Byte* values = bytes_at(run(schedule_.program.results[c]));
      Byte* samples = channels > 1 ? plane(c) : out;
      if (output_.type == Type::f32) {
        std::memcpy(samples, values, count * sizeof(f32));
      } else {
        kernels_.round[static_cast<int>(output_.type)](values, samples, count);
      }
    }
    if (channels == 1) return;
    with_planes(output_, [&]<class T>(const PlaneKernels<T>& kernels, T* const* planes) {
      kernels.merge(planes, channels, row_of<T>(out), count);
    });
  }

  const Kernels& kernels_;
  const Schedule& schedule_;
  const std::vector<Instruction>& code_;
  Format output_;
  std::vector<Image> images_;
  Buffer<f32> runs_;
  Span columns_;
};

/// The program for one sample, if a table of its results would be quicker. Looking up a `u16` takes
/// as long as a short program, and filling its table as long as a small image.
std::optional<PixelProgram> to_tabulate(const Graph& graph, const Node& node) {
  constexpr Index kLeastSamples = 16 << 16;
  const Format& format = node.format;
  const Format& input = graph[node.inputs.front()].format;
  const bool pays = format.type == Type::u8 ||
                    (format.type == Type::u16 && node.traits.cost >= cost_of(Opcode::exp) &&
                     format.width * format.height * format.channels >= kLeastSamples);
  if (!pays || node.inputs.size() > 1 || input.type != format.type ||
      input.channels != format.channels) {
    return std::nullopt;
  }
  return for_any_sample(*node.as<PixelProgram>());
}

/// `values` has room for one of each instruction.
f32 result_for(const PixelProgram& program, f32 sample, std::vector<f32>& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Instruction& each = program.code[i];
    const auto [a, b, c] = each.operands;
    values[i] = each.kind == Source::operation
                    ? evaluate(each.opcode, values[a], values[b], values[c])
                    : (each.kind == Source::sample ? sample : each.constant);
  }
  return values[program.results.front()];
}

}  // namespace

StagePtr make_stage(const PixelProgram& /*program*/, StageInputs inputs,
                    const Operation& operation) {
  if (const auto single = to_tabulate(operation.graph, operation.graph[operation.id])) {
    std::vector<f32> values(single->code.size());
    return table_stage(std::move(inputs.front()), operation,
                       [&](f32 sample) { return result_for(*single, sample, values); });
  }
  return std::make_unique<ProgramStage>(std::move(inputs), operation);
}

Cost cost_of(const PixelProgram& /*program*/, const Node& node, const Format& input) {
  const double share = 1.0 * node.format.channels / input.channels;
  return {4 * share * node.traits.cost, real(sample_bytes(input.type))};
}

PassMemory memory_of(const PixelProgram& /*program*/, const Extent& extent) {
  const Graph& graph = extent.graph;
  const Node& node = extent.node;
  const Schedule schedule(graph, node);
  const Index lookup = to_tabulate(graph, node) ? (white(node.format.type) + 1) * Index{2} : 0;
  const Index tables = std::ssize(schedule.run_of) * Index{sizeof(Instruction) + sizeof(Index)};
  return {0,
          real((schedule.run_count + 1) * kRunLength * Index{sizeof(f32)} + 2 * tables + lookup)};
}

void transpose(PixelProgram& program) {
  for (Instruction& each : program.code)
    each.kind =
        each.kind == Source::x ? Source::y : (each.kind == Source::y ? Source::x : each.kind);
}

}  // namespace pixfuse::cpu
