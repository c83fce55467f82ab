// Parses the command line, and prints its help. This is the only file that sees CLI11.
#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <cmath>
#include <iostream>
#include <map>
#include <string>

#include "completion.hpp"
#include "flags.hpp"
#include "pixfuse/version.hpp"

namespace pixfuse::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  pixfuse run 'gray | gaussian 1 | threshold 128 | open 3' page.jpg -o mask.png
  pixfuse run 'resize long=512' photos/ -o small/ --format webp --save quality=85
  pixfuse run 'subtract $dark' frame.png -o clean.png --set dark=@dark.png
  pixfuse run 'focus gradient' a.png b.png --json
  pixfuse explain 'gray | box 11' --size 3840x2160 --channels 3 --device cuda
  pixfuse steps gaussian

Exit status: 0 done, 1 some input or device failed, 2 the command or pipeline is wrong,
130 stopped by Ctrl-C.)";

template <class Value>
void add_positional(CLI::App& command, const std::string& name, Value& value,
                    const std::string& help, Flags::Need need) {
  command.add_option(name, value, help)->required(need == Flags::Need::required)->type_name("");
}

Action print(const std::string& text) {
  return [text] {
    std::cout << text;
    return Status::done;
  };
}

std::vector<CommandInfo> describe_commands(const CLI::App& app) {
  std::vector<CommandInfo> commands;
  for (const Command& command : kCommands) {
    CommandInfo& info = commands.emplace_back(CommandInfo{command.name, command.summary, {}});
    for (const CLI::Option* option : app.get_subcommand(command.name)->get_options()) {
      ArgumentInfo argument{{}, "", option->get_description()};
      for (const std::string& letter : option->get_snames()) argument.names.push_back('-' + letter);
      argument.names.push_back(option->get_name());
      if (option->get_items_expected_max() > 0) argument.placeholder = option->get_type_name();
      info.arguments.push_back(argument);
    }
  }
  return commands;
}

[[noreturn]] void refuse_arguments(const CLI::App& app, const CLI::ParseError& error) {
  if (const auto chosen = app.get_subcommands(); !chosen.empty()) {
    refuse(error.what() + ("; see 'pixfuse " + chosen.front()->get_name() + " --help'"));
  }
  std::string names;
  for (const Command& command : kCommands) {
    if (!names.empty()) names += &command == std::end(kCommands) - 1 ? " or " : ", ";
    names += command.name;
  }
  const std::vector<std::string> words = app.remaining();
  refuse((words.empty() ? "a command is needed" : "unknown command '" + words.front() + "'") +
         "; use " + names + ", or see 'pixfuse --help'");
}

}  // namespace

std::optional<double> real_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool valid = error == std::errc() && end == text.data() + text.size();
  return valid && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

void Flags::positional(const std::string& name, std::string& value, const std::string& help,
                       Need need) {
  add_positional(command_, name, value, help, need);
}

void Flags::positional(const std::string& name, std::vector<std::string>& values,
                       const std::string& help, Need need) {
  add_positional(command_, name, values, help, need);
}

void Flags::toggle(const std::string& flag, bool& value, const std::string& help) {
  command_.add_flag(flag, value, help);
}

void Flags::value(const std::string& flag, const std::string& placeholder, const std::string& help,
                  const Take& take) {
  command_.add_option_function<std::string>(flag, take, help)->type_name(placeholder);
}

void Flags::repeated(const std::string& flag, const std::string& placeholder,
                     std::vector<std::string>& values, const std::string& help) {
  command_.add_option(flag, values, help)->type_name(placeholder)->allow_extra_args(false);
}

void Flags::text(const std::string& flag, const std::string& placeholder, std::string& value,
                 const std::string& help) {
  command_.add_option(flag, value, help)->type_name(placeholder);
}

void Flags::require(const std::string& flag) { command_.get_option(flag)->required(); }

void Flags::exclude(const std::string& flag, const std::string& other) {
  command_.get_option(flag)->excludes(command_.get_option(other));
}

void Flags::heading(const std::string& title) { command_.option_defaults()->group(title); }

void Flags::footer(const std::string& text) { command_.footer(text); }

Action parse_arguments(int argc, const char* const* argv) {
  CLI::App app("Fused image pipelines, with the same bytes on GPU and CPU.", "pixfuse");
  app.set_version_flag("--version", "pixfuse " + std::string(version()));
  app.require_subcommand(1);

  std::map<const CLI::App*, Action> actions;
  for (const Command& command : kCommands) {
    CLI::App* parser = app.add_subcommand(command.name, command.summary);
    Flags flags(*parser);
    actions[parser] = command.declare(flags);
  }
  app.footer(kExamples);  // last, or every command would inherit it
  if (argc >= 3 && std::string_view(argv[1]) == "complete" && std::string_view(argv[2]) == "--") {
    return print(completions(describe_commands(app), {argv + 3, argv + argc}));
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& call) {
    return print(std::string(call.what()) + '\n');
  } catch (const CLI::CallForHelp&) {
    return print(app.help());
  } catch (const CLI::ParseError& error) {
    refuse_arguments(app, error);
  }
  return actions.at(app.get_subcommands().front());
}

}  // namespace pixfuse::cli
