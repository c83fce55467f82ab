// The grammar and help of the command line. This is the only file that sees CLI11.
#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <charconv>
#include <iostream>
#include <limits>
#include <map>
#include <optional>
#include <string>

#include "commands.hpp"

namespace pixfuse::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  pixfuse run 'gray | gaussian 1 | threshold 128 | open 3' page.jpg -o mask.png
  pixfuse run 'convolve @kernel.csv' a.jpg b.jpg -o results/ --format png
  pixfuse run 'subtract $dark' frame.png -o clean.png --set dark=@dark.png
  pixfuse run 'focus gradient' a.png b.png --json
  pixfuse explain 'gray | box 11' --size 3840x2160 --channels 3 --device cuda
  pixfuse steps gaussian

Exit status: 0 done, 1 some input or device failed, 2 the command or pipeline is wrong.)";

/// In decimal: CLI11 alone would read 010 as octal.
template <class Int>
std::optional<Int> whole_number(std::string_view text, Int least, Int greatest) {
  Int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool valid = error == std::errc() && end == text.data() + text.size();
  return valid && value >= least && value <= greatest ? std::optional(value) : std::nullopt;
}

void add_value(CLI::App& command, const std::string& flag, const std::string& placeholder,
               const std::string& help, const std::function<void(const std::string&)>& take) {
  command.add_option_function<std::string>(flag, take, help)->type_name(placeholder);
}

template <class Int>
void add_number(CLI::App& command, const std::string& flag, Int& value, const std::string& help,
                Int least = 1, Int greatest = std::numeric_limits<Int>::max()) {
  add_value(command, flag, "N", help, [=, &value](const std::string& text) {
    const auto number = whole_number(text, least, greatest);
    const bool bounded = greatest < std::numeric_limits<Int>::max();
    if (!number) {
      refuse(flag + " takes a whole number from " + std::to_string(least) +
             (bounded ? " to " + std::to_string(greatest) : " up") + ", not '" + text + "'");
    }
    value = *number;
  });
}

template <class Choice>
void add_choice(CLI::App& command, const std::string& flag, Choice& value,
                const std::map<std::string, Choice>& choices, const std::string& help) {
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
  add_value(command, flag, names, help, [=, &value](const std::string& text) {
    const auto found = choices.find(text);
    if (found == choices.end()) refuse(flag + " takes " + names + ", not '" + text + "'");
    value = found->second;
  });
}

void set_size(const std::string& text, Format& format) {
  const auto side = [&](const std::string& digits) {
    const auto length =
        whole_number<std::int64_t>(digits, 1, std::numeric_limits<std::int64_t>::max());
    if (!length) refuse("--size takes WxH, as in 3840x2160, not '" + text + "'");
    return *length;
  };
  const std::size_t cross = text.find_first_of("xX");
  format.width = side(text.substr(0, cross));
  format.height = side(cross == text.npos ? "" : text.substr(cross + 1));
}

void add_pipeline(CLI::App& command, std::string& pipeline, std::vector<std::string>& settings) {
  command.add_option("PIPELINE", pipeline, "Steps, as in 'gray | box 11', or @FILE")
      ->required()
      ->type_name("");
  command.add_option("--set", settings, "What $NAME stands for: a number, or @FILE for an image")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void add_engine_options(CLI::App& command, Options& options) {
  add_value(command, "--device", "NAME", "auto (the default), cpu, cuda, cuda:N or reference",
            [&](const std::string& name) { options.device = Device::parse(name); });
  add_number(command, "--threads", options.threads, "The most CPU threads; 0 (the default) is all",
             0);
  add_number(command, "--max-pixels", options.max_pixels, "The most in a frame; 2^33 by default");
}

void add_run_options(CLI::App& command, RunRequest& request) {
  add_pipeline(command, request.pipeline, request.settings);
  command.add_option("INPUT", request.inputs, "JPEG, PNG, PNM or NPY files; - is standard input")
      ->required()
      ->type_name("");
  command.add_option("-o,--output", request.output, "A file, a folder/, or - for standard output")
      ->type_name("PATH");
  command.add_option("--format", request.format, "For a folder or -; by default, as each input")
      ->type_name("EXTENSION");
  command.add_flag("--in-place", request.in_place, "Let each result replace its input");
  auto* json = command.add_flag("--json", request.json, "Print measurements as lines of JSON");
  command.add_flag("--csv", request.csv, "Print measurements as CSV")->excludes(json);
  add_choice(command, "--layout", request.layout,
             {{"nhw", ArrayLayout::nhw}, {"chw", ArrayLayout::chw}, {"nchw", ArrayLayout::nchw}},
             "The axes of NPY inputs and outputs, if not HW, HWC or NHWC");
  add_engine_options(command, request.options);
}

void add_workload_options(CLI::App& command, Workload& workload) {
  add_pipeline(command, workload.pipeline, workload.settings);
  add_value(command, "--size", "WxH", "Of the input; 3840x2160 by default",
            [&](const std::string& text) { set_size(text, workload.input); });
  add_number(command, "--channels", workload.input.channels, "Of the input; 3 by default", 1, 4);
  add_choice(command, "--type", workload.input.type,
             {{"u8", Type::u8}, {"u16", Type::u16}, {"f32", Type::f32}},
             "Of the input; u8 by default");
  command.add_flag("--json", workload.json, "Print one JSON object");
  add_engine_options(command, workload.options);
}

Command print(const std::string& text) {
  return [text] {
    std::cout << text;
    return Status::done;
  };
}

[[noreturn]] void refuse_arguments(const CLI::App& app, const CLI::ParseError& error) {
  if (const auto chosen = app.get_subcommands(); !chosen.empty()) {
    refuse(error.what() + ("; see 'pixfuse " + chosen.front()->get_name() + " --help'"));
  }
  const std::vector<std::string> words = app.remaining();
  refuse((words.empty() ? "a command is needed" : "unknown command '" + words.front() + "'") +
         "; use run, explain, bench, steps or devices, or see 'pixfuse --help'");
}

}  // namespace

Command parse_arguments(int argc, const char* const* argv) {
  CLI::App app("Fused image pipelines, with the same bytes on GPU and CPU.", "pixfuse");
  app.set_version_flag("--version", "pixfuse " + std::string(version()));
  app.require_subcommand(1);

  RunRequest request;
  auto* run = app.add_subcommand("run", "Process or measure image files");
  add_run_options(*run, request);

  Workload workload;
  auto* explain = app.add_subcommand("explain", "Show how a pipeline would run; needs no GPU");
  add_workload_options(*explain, workload);
  auto* bench = app.add_subcommand("bench", "Time a pipeline against the speed of memory");
  add_workload_options(*bench, workload);
  add_number(*bench, "--batch", workload.frames, "Frames per call; 1 by default");

  std::string step;
  auto* steps = app.add_subcommand("steps", "List the steps, or describe one");
  steps->add_option("NAME", step, "The step to describe")->type_name("");
  bool markdown = false;
  steps->add_flag("--markdown", markdown, "Print them as a reference page");

  app.add_subcommand("devices", "List the CPU and GPUs, or say why there is no GPU");
  app.footer(kExamples);  // last, or every command would inherit it

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& call) {
    return print(std::string(call.what()) + '\n');
  } catch (const CLI::CallForHelp&) {
    return print(app.help());
  } catch (const CLI::ParseError& error) {
    refuse_arguments(app, error);
  }

  if (run->parsed()) return [request] { return run_command(request); };
  if (explain->parsed()) return [workload] { return explain_command(workload); };
  if (bench->parsed()) return [workload] { return bench_command(workload); };
  if (steps->parsed()) return [=] { return steps_command(step, markdown); };
  return devices_command;
}

}  // namespace pixfuse::cli
