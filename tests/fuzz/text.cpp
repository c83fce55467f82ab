// What people type: pipelines and kernel files.
#include <array>

#include "fuzz/targets.hpp"
#include "kernel_table.hpp"
#include "pixfuse/steps.hpp"
#include "steps/outputs.hpp"
#include "steps/parser.hpp"
#include "text_file.hpp"

namespace pixfuse::fuzz {
namespace {

const auto kFormats = std::to_array<Format>({
    {37, 23, 3},
    {1, 1, 1, Type::u16},
    {5, 300, 4, Type::f32, ChannelOrder::bgr, true},
    {kMaxSide, 2, 2, Type::u8, ChannelOrder::rgb, true, true},
});

std::vector<std::string> pipeline_seeds() {
  std::vector<std::string> seeds{
      "# a scan\ngray\ndivide (close 31 | subtract (box 3)) # evens it\nthreshold $level",
      "subtract $image | pad 1,2,3,$level fill=#10203040 | convert f16 | planar",
      "name a | stats | output b | planar | output c | use a | absdiff $a | output d | output e"};
  for (const StepInfo& step : list_steps()) {
    std::string text = steps::parse(step.example).text();
    seeds.push_back(text);
    // The words that a step knows stand in a comment, from where the fuzzer can move them.
    text += " #";
    for (const auto& each : step.parameters) text += concat(' ', each.name, '=', each.accepts);
    seeds.push_back(text);
  }
  return seeds;
}

/// Of text that the project has printed, which must therefore parse.
steps::Chain parse_printed(const std::string& text) {
  try {
    return steps::parse(text);
  } catch (const Error& error) {
    throw std::logic_error(concat("printed text is refused: ", error.what()));
  }
}

void parse_pipeline(std::string_view input) {
  const steps::Chain chain = steps::parse(input);
  const std::string printed = chain.text();
  require(parse_printed(printed).text() == printed, "printed text reads back the same");
  for (const Format& format : kFormats) {
    steps::Bindings bindings;
    for (const std::string& name : chain.variables()) {
      bindings[name] = static_cast<double>(name.size());
      if (name.starts_with('i')) bindings[name] = format;
    }
    try {
      static_cast<void>(chain.bound(bindings).lower(format));
      for (const std::string& name : chain.output_names())
        static_cast<void>(steps::only_outputs(chain, {name}).bound(bindings).lower(format));
    } catch (const Error& error) {
      if (error.category() == Category::internal) throw;
    }
  }
}

std::vector<std::string> formula_seeds() {
  return {"(g - r) / (g + r)", "r * $gain, g, v2 > 200 ? 255 : b, !a || $image.v0 != 1e-3",
          "v * (1 - 0.3 * ((x - width / 2)^2 + (y - height / 2)^-2) % white) && ${image} <= pi",
          "clamp(abs(min(v, 1, 2)), floor(ceil(.5)), round(sqrt(exp(log(pow(sin(x), cos(atan2(y, "
          "max(x, 1)))))))))"};
}

/// As a builder method gives it, so no quote can end it.
void parse_one_formula(std::string_view input) {
  steps::Chain chain;
  chain.append(steps::make_step("expr", {{"formula", std::string(input)}}));
  require(parse_printed(chain.text()).step_count() == 1, "a formula stays one step");
  parse_pipeline(chain.text());
}

std::vector<std::string> kernel_seeds() {
  using namespace std::string_literals;
  return {"1,2,1\n2,4,2\n1,2,1\n", "# a comment\n-1 0 +1\n-2 0 2e0\n",
          "\xEF\xBB\xBFWeights, by row\r\n;0,25;0,5\r\n;\"1,5\";\u22122\r\n",
          "1,024\t0,5\r3\t\u00A04\r",
          "\xFF\xFE"
          "1\0\t\0"
          "2\0\r\0\n\0"
          "3\0\t\0"
          "4\0"s};
}

void parse_kernel_file(std::string_view input) {
  const std::filesystem::path path = scratch_folder() / "kernel.csv";
  put_file(path, input);
  const std::string kernel = cli::kernel_from_table(cli::read_text_file(path, kMaxPipelineBytes));
  require(!kernel.empty() && kernel.find_first_not_of("0123456789+-.eE,/") == kernel.npos,
          "a table brings only numbers into a pipeline");
  static_cast<void>(steps::parse("convolve " + kernel).lower(kFormats[0]));
}

}  // namespace

Target pipeline_text() { return {"pipeline", pipeline_seeds, parse_pipeline}; }
Target formula_text() { return {"formula", formula_seeds, parse_one_formula}; }
Target kernel_file() { return {"kernel-file", kernel_seeds, parse_kernel_file}; }

}  // namespace pixfuse::fuzz
