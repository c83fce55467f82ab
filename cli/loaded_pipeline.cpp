#include "loaded_pipeline.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "flags.hpp"
#include "status.hpp"

namespace pixfuse::cli {
namespace {

/// An operand of a batch is often a single frame, which lacks the axes that the layout names.
Image read_operand(const std::filesystem::path& path, const ReadOptions& options) {
  try {
    return read(path, options);
  } catch (const Error& error) {
    if (options.layout == ArrayLayout::automatic || error.category() != Category::unsupported)
      throw;
    return read(path, {.max_pixels = options.max_pixels, .max_memory = options.max_memory});
  }
}

double number_in(const std::string& setting, std::string_view text) {
  if (const std::optional<double> number = real_number(text)) return *number;
  refuse("--set " + setting + " is not a number; for an image, put @ before the file's name");
}

}  // namespace

LoadedPipeline::LoadedPipeline(const std::string& argument,
                               const std::vector<std::string>& settings, Options options,
                               ArrayLayout layout)
    : pipeline_(load_pipeline(argument, image_files_)), options_(std::move(options)) {
  for (const std::string& setting : settings) take(setting);
  for (const std::string& name : pipeline_.variable_names()) {
    if (!is_set(name)) {
      refuse('$' + name + " has no value; give it one with --set " + name + "=NUMBER, or --set " +
             name + "=@FILE for an image");
    }
  }
  for (const auto& [name, path] : image_files_) {
    images_.push_back(read_operand(
        path,
        {.max_pixels = options_.max_pixels, .layout = layout, .max_memory = options_.max_memory}));
    options_.variables.emplace_back(name, images_.back().view());
  }
}

void LoadedPipeline::take(const std::string& setting) {
  const std::size_t equals = setting.find('=');
  if (equals == setting.npos)
    refuse("--set takes NAME=NUMBER or NAME=@FILE, not '" + setting + "'");
  std::string name = setting.substr(0, equals);
  if (name.starts_with('$')) name.erase(0, 1);
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (std::ranges::count(pipeline_.variable_names(), name) == 0) {
    refuse("--set " + setting + " is not used: the pipeline has no $" + name +
           "; put the pipeline in single quotes, or the shell takes each $name");
  }
  if (is_set(name)) refuse("--set gives $" + name + " twice; keep one value");

  const std::string value = setting.substr(equals + 1);
  if (value.starts_with('@')) {
    image_files_[name] = value.substr(1);
  } else {
    options_.variables.emplace_back(name, number_in(setting, value));
  }
}

bool LoadedPipeline::is_set(const std::string& name) const {
  return image_files_.contains(name) ||
         std::ranges::count(options_.variables, name, &Variable::name) > 0;
}

}  // namespace pixfuse::cli
