#include "steps/registry.hpp"
#include "steps/shared_parameters.hpp"

namespace pixfuse::steps {
namespace {

void lower_mix(const Step& step, Graph& graph) {
  const Format format = graph.output();
  const auto& matrix = step.get<Kernel>("matrix");
  const int colours = colour_count(format);
  if (matrix.width != colours && matrix.width != colours + 1) {
    step.refuse_value("matrix", "each row has ", matrix.width, " numbers, but the image here is ",
                      to_string(format), "; give ", colours, ", or one more for an offset");
  }
  const int channels = matrix.height + (format.alpha ? 1 : 0);
  if (channels > kMaxChannels) {
    step.refuse_value("matrix", "each row gives a channel, and an image has at most ", kMaxChannels,
                      format.alpha ? " with its alpha" : "");
  }

  ProgramBuilder code;
  std::vector<int> results;
  for (int row = 0; row < matrix.height; ++row) {
    const auto term = [&](int column) {
      const int weight = code.constant(matrix.taps[row * matrix.width + column]);
      if (column == colours) return weight;
      return code.apply(Opcode::multiply, {weight, code.sample(0, place_of(column, format))});
    };
    int sum = term(0);
    for (int column = 1; column < matrix.width; ++column)
      sum = code.apply(Opcode::add, {sum, term(column)});
    results.push_back(sum);
  }
  if (format.alpha) results.push_back(code.sample(0, colours));
  graph.append(code.finish(results), Format{format.width, format.height, channels, format.type,
                                            ChannelOrder::rgb, format.alpha});
}

}  // namespace

Descriptor mix_step() {
  return {
      .name = "mix",
      .summary = "Makes each channel a weighted sum of the channels",
      .formula =
          "Channel i is row i of MATRIX times the pixel's colours in RGB order, summed from the "
          "left "
          "in single precision. A further column holds offsets, in the image's own units. The "
          "result "
          "counts as RGB, and alpha is kept.",
      .example = "rgb | mix 0.393,0.769,0.189/0.349,0.686,0.168/0.272,0.534,0.131",
      .parameters = {{"matrix", kernel(), "a row for each channel of the result",
                      Given::bare_always}},
      .lower = lower_mix,
  };
}

}  // namespace pixfuse::steps
