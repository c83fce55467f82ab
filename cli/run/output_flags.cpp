#include "run/output_flags.hpp"

#include <algorithm>
#include <cctype>
#include <set>

namespace pixfuse::cli {
namespace {

/// The output's name before the separator, in lower case. Empty if the text does not start so.
std::string leading_name(const std::string& text, char separator) {
  const auto end =
      std::ranges::find_if(text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; });
  if (end == text.end() || *end != separator) return "";
  std::string name(text.begin(), end);
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return name;
}

/// One flag, with where its value goes for all outputs and for one.
struct OutputFlag {
  const char* spelling;
  char separator;
  std::string Job::*common;
  std::string JobOutput::*own;

  void set(Job& job, const std::vector<std::string>& texts) const {
    // Without outputs, `a=b.png` is a file's name like any other.
    const std::vector<std::string> outputs = job.pipeline.output_names();
    const bool has_outputs = !outputs.empty();
    const auto is_output = [&](const std::string& name) {
      return std::ranges::count(outputs, name) > 0;
    };
    std::set<std::string> seen;
    for (const std::string& text : texts) {
      const std::string name = has_outputs ? leading_name(text, separator) : "";
      if (own == &JobOutput::path && !name.empty() && !is_output(name)) {
        refuse("no output is named '" + name + "'; if -o " + text +
               " is a path as it stands, put ./ before it");
      }
      if (const std::string slip = leading_name(text, '=');
          separator != '=' && is_output(slip) && text.find('=', slip.size() + 1) < text.find(',')) {
        refuse(spelling + (" takes a colon after an output's name, as in " + slip) + ':' +
               text.substr(slip.size() + 1));
      }
      if (!seen.insert(name).second) {
        refuse(spelling + (name.empty() ? "" : " for " + name) + " is given twice; keep one" +
               (has_outputs ? "" : ", or name the pipeline's results with output"));
      }
      if (name.empty()) {
        job.*common = text;
      } else if ((job.named_outputs[name].*own = text.substr(name.size() + 1)).empty()) {
        refuse(spelling + (' ' + text) + " has nothing after the output's name");
      }
    }
  }
};

}  // namespace

void add_output_flags(Flags& flags, OutputFlags& given) {
  flags.repeated("-o,--output", "[NAME=]PATH", given.paths,
                 "A file, a folder/, or - for standard output. NAME is that of an output step");
  flags.repeated("--format", "[NAME=]EXT", given.formats,
                 "For a folder or -; by default, as each input");
  flags.repeated("--save", "[NAME:]KEY=VALUE,...", given.saves,
                 "quality=, subsampling=, lossless, compression=, effort= and bits=; for a clip, "
                 "codec=, pix_fmt=, sound=false, and the encoder's own, as crf=");
}

void set_outputs(Job& job, const OutputFlags& given) {
  OutputFlag{"-o", '=', &Job::output, &JobOutput::path}.set(job, given.paths);
  OutputFlag{"--format", '=', &Job::format, &JobOutput::format}.set(job, given.formats);
  OutputFlag{"--save", ':', &Job::save, &JobOutput::save}.set(job, given.saves);
}

}  // namespace pixfuse::cli
