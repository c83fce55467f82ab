// See kernels/program.hpp. The text holds only indices, and nothing that a user wrote.
#include "core/numbers.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

class ProgramStage final : public StripStage {
 public:
  ProgramStage(const Graph& graph, const Node& node)
      : StripStage({.pixel_bytes = node.format.pixel_bytes(),
                    .bytes = 4 * node.format.pixel_bytes(),
                    .alignment = 4 * node.format.pixel_bytes()}),
        node_(node),
        program_(*node.as<PixelProgram>()) {
    for (const NodeId id : node.inputs) inputs_.push_back(graph[id].format);
    for (const Instruction& each : program_.code) {
      if (each.kind == Instruction::Kind::constant) constants_.push_back(each.constant);
    }
    constants_.resize(round_up(std::ssize(constants_), 2));  // arguments come in 8 bytes
  }

  [[nodiscard]] bool takes_points() const override { return true; }
  [[nodiscard]] int argument_bytes() const override {
    return static_cast<int>(constants_.size() * sizeof(float));
  }

  void write(const Site& site) const override {
    KernelWriter& kernel = site.kernel;
    kernel.include("program.hpp");
    std::string types;
    std::string tiles;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      types += concat(", ", pixel_type(inputs_[i]));
      tiles += concat(", ", site.inputs[i]);
    }
    const std::string stage =
        instance("Programmed", site.strips(), pixel_type(node_.format) + types);
    kernel.run(stage + "()", site.block, write_code(kernel), site.points, site.output + tiles);
  }

 private:
  [[nodiscard]] double cost(int rows) const override {
    return 10 + rows * (10 + 4 * node_.traits.cost * node_.format.channels);
  }

  void complete(Work& work) const override {
    const Region& bytes = work.covered;
    const Region pixels{bytes.left / pixel_bytes(), bytes.top, bytes.right / pixel_bytes(),
                        bytes.bottom};
    for (std::size_t i = 0; i < inputs_.size(); ++i)
      work.reads[i] = pixels.in_bytes(inputs_[i].pixel_bytes());
  }

  [[nodiscard]] std::string write_code(KernelWriter& kernel) const {
    const std::string constants = constants_.empty()
                                      ? ""
                                      : kernel.argument(instance("Constants", constants_.size()),
                                                        constants_.data(), argument_bytes());
    std::string text = "[&](float* out, [[maybe_unused]] float x, [[maybe_unused]] float y";
    for (std::size_t i = 0; i < inputs_.size(); ++i)
      text += concat(", [[maybe_unused]] const auto& in", i);
    text += ") {\n";
    int next_constant = 0;
    for (std::size_t i = 0; i < program_.code.size(); ++i) {
      const Instruction& each = program_.code[i];
      const auto [a, b, c] = each.operands;
      text += concat("    const float t", i, " = ");
      switch (each.kind) {
        case Instruction::Kind::sample:
          text += concat("in", each.image, ".value(", each.channel, ')');
          break;
        case Instruction::Kind::x: text += 'x'; break;
        case Instruction::Kind::y: text += 'y'; break;
        case Instruction::Kind::constant:
          text += concat(constants, ".values[", next_constant++, ']');
          break;
        case Instruction::Kind::operation:
          text += concat("op<", static_cast<int>(each.opcode), ">(t", a, ", t", b, ", t", c, ')');
      }
      text += ";\n";
    }
    for (std::size_t c = 0; c < program_.results.size(); ++c)
      text += concat("    out[", c, "] = t", program_.results[c], ";\n");
    return text + "  }";
  }

  const Node& node_;
  const PixelProgram& program_;
  std::vector<Format> inputs_;
  std::vector<float> constants_;
};

}  // namespace

std::unique_ptr<Stage> make_stage(const PixelProgram& /*program*/, const Subject& subject) {
  return std::make_unique<ProgramStage>(subject.graph, subject.graph[subject.id]);
}

}  // namespace pixfuse::cuda
