#include "loaded_pipeline.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "flags.hpp"
#include "status.hpp"

namespace pixfuse::cli {
namespace {

/// An operand of a batch is often a single frame, which lacks the axes that the layout names.
Reader open_in_layout(const std::filesystem::path& path, ReadOptions options) {
  try {
    return Reader(path, options);
  } catch (const Error& error) {
    if (options.layout == ArrayLayout::automatic || error.category() != Category::unsupported)
      throw;
    options.layout = ArrayLayout::automatic;
    return Reader(path, options);
  }
}

/// An operand keeps all its channels, planes and time points, to meet the inputs axis by axis. The
/// series and the level are those of the inputs, if it has several.
Reader open_operand(const std::filesystem::path& path, const ReadOptions& inputs,
                    const Options& limits) {
  ReadOptions options{.max_pixels = limits.max_pixels,
                      .layout = inputs.layout,
                      .max_memory = limits.max_memory,
                      .palette = inputs.palette};
  options.type = inputs.type;
  options.nodata = inputs.nodata;
  Reader reader = open_in_layout(path, options);
  if (reader.series().size() > 1) options.series = inputs.series;
  if (!reader.series().front().smaller_levels.empty()) options.level = inputs.level;
  return options.series || options.level != 0 ? Reader(path, options) : std::move(reader);
}

double number_in(const std::string& setting, std::string_view text) {
  if (const std::optional<double> number = real_number(text)) return *number;
  refuse("--set " + setting + " is not a number; for an image, put @ before the file's name");
}

/// As in `1,2,1/2,4,2`, which has two rows.
NumberArray list_in(const std::string& setting, const std::string& text) {
  NumberArray list = NumberArray::list({}, std::ranges::count(text, '/') + 1);
  std::size_t width = 0;
  for (std::size_t begin = 0, row_start = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(",/", begin), text.size());
    list.values.push_back(number_in(setting, text.substr(begin, end - begin)));
    begin = end + 1;
    if (end < text.size() && text[end] == ',') continue;
    const std::size_t length = list.values.size() - std::exchange(row_start, list.values.size());
    if (width > 0 && length != width) refuse("the rows of --set " + setting + " differ in length");
    width = length;
  }
  return list;
}

}  // namespace

LoadedPipeline::LoadedPipeline(const std::string& argument,
                               const std::vector<std::string>& settings, Options options,
                               const ReadOptions& inputs)
    : pipeline_(load_pipeline(argument, image_files_)), options_(std::move(options)) {
  for (const std::string& setting : settings) take(setting);
  check_all_set();
  for (const auto& [name, path] : image_files_) {
    Reader reader = open_operand(path, inputs, options_);
    images_.push_back(reader.read_all());
    image_stacks_[name] = reader.stack();
    options_.variables.emplace_back(name, images_.back().view());
  }
}

/// Before any image is read. The library shows the place of a `$name` that has no value.
void LoadedPipeline::check_all_set() const {
  const auto has_value = [&](const std::string& name) { return is_set(name); };
  if (std::ranges::all_of(pipeline_.variable_names(), has_value)) return;
  const Format any{1, 1};
  Options options = options_;
  for (const auto& [name, path] : image_files_) options.variables.emplace_back(name, any);
  static_cast<void>(pipeline_.result_formats(any, options));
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
  } else if (value.find_first_of(",/") != value.npos) {
    options_.variables.emplace_back(name, list_in(setting, value));
  } else {
    options_.variables.emplace_back(name, number_in(setting, value));
  }
}

bool LoadedPipeline::is_set(const std::string& name) const {
  return image_files_.contains(name) ||
         std::ranges::count(options_.variables, name, &Variable::name) > 0;
}

}  // namespace pixfuse::cli
