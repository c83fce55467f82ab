#include "io/tiff/shaped.hpp"

#include <tiff.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/fail.hpp"
#include "io/tiff/axes.hpp"
#include "io/tiff/wording.hpp"

namespace pixfuse::io {
namespace {

using Json = nlohmann::json;

struct SavedArray {
  std::vector<Stack::Axis> axes;
  std::string name;
  bool is_truncated = false;  ///< Whether it has one directory for all pages.
};

/// The members are taken as they come, since Python's NaN may follow them, and that is not JSON.
std::optional<SavedArray> parse_saved_array(std::string_view text) {
  constexpr std::size_t kMostAxes = 64;
  Json members = Json::object();
  std::string name;
  const auto take = [&](int depth, Json::parse_event_t event, Json& parsed) {
    using enum Json::parse_event_t;
    if (depth == 1 && event == key) name = parsed.get<std::string>();
    if (depth == 1 && (event == value || event == array_end)) members[name] = parsed;
    return depth <= 1 || (depth == 2 && name == "shape" && event == value);
  };
  [[maybe_unused]] const Json whole = Json::parse(text, take, false);

  const Json& shape = members["shape"];
  const std::string letters = members["axes"].is_string() ? members["axes"].get<std::string>() : "";
  if (!shape.is_array() || shape.size() > kMostAxes) return std::nullopt;
  SavedArray array{{},
                   members["name"].is_string() ? members["name"].get<std::string>() : "",
                   members["truncated"] == true};
  double samples = 1;
  for (const Json& length : shape) {
    if (!length.is_number_unsigned() || length == 0) return std::nullopt;
    samples *= length.get<double>();
    const char letter = letters.size() == shape.size() ? letters[array.axes.size()] : 'Q';
    array.axes.push_back(
        {letter >= 'A' && letter <= 'Z' ? letter : 'Q', length.get<std::int64_t>()});
  }
  return samples < 0x1p60 ? std::optional(array) : std::nullopt;
}

std::vector<std::int64_t> lengths_of(const PageShape& page, bool shows_samples) {
  std::vector lengths{page.size.height, page.size.width};
  if (shows_samples) lengths.insert(page.in_planes ? lengths.begin() : lengths.end(), page.samples);
  return lengths;
}

/// Nothing unless the array's last axes are those of the page.
std::optional<Stack> stack_of_array(SavedArray array, const PageShape& page) {
  for (const bool shows_samples : {page.samples > 1, true}) {
    const std::vector<std::int64_t> lengths = lengths_of(page, shows_samples);
    if (array.axes.size() < lengths.size()) continue;
    const auto own = std::span(array.axes).last(lengths.size());
    if (!std::ranges::equal(own, lengths, {}, &Stack::Axis::length)) continue;
    const std::string usual = page.in_planes ? "SYX" : (page.samples > 1 ? "YXS" : "YXQ");
    std::string letters;
    for (const Stack::Axis& axis : own)
      letters += axis.letter == 'Q' ? usual[letters.size()] : axis.letter;
    // A writer knows separate planes by the place of their letter.
    if (page.in_planes != (letters.size() == 3 && letters.ends_with("YX"))) letters = usual;
    array.axes.resize(array.axes.size() - own.size());
    Stack stack = stack_of_axes(std::move(array.axes));
    stack.name = std::move(array.name);
    if (letters != (page.samples > 1 ? "YXS" : "YX")) stack.page_axes = letters;
    return stack;
  }
  return std::nullopt;
}

/// The series whose first page is `pages.front()`. `budget` is the text that may still be parsed,
/// since any number of directories can refer to one long description.
std::optional<TiffSeries> next_array(const DirectoryChain& chain,
                                     std::span<const std::int64_t> pages, std::int64_t& budget,
                                     Description& found) {
  const std::string text = chain.stack_description(pages.front());
  budget -= std::ssize(text);
  const std::optional<SavedArray> array = budget >= 0 ? parse_saved_array(text) : std::nullopt;
  const std::optional<Stack> stack =
      array ? stack_of_array(*array, chain.shape(pages.front())) : std::nullopt;
  if (!stack) return std::nullopt;
  const std::int64_t directories = array->is_truncated || pages.size() == 1 ? 1 : stack->pages();
  if (directories <= std::ssize(pages))
    return TiffSeries{*stack, {pages.begin(), pages.begin() + directories}};
  found.notes.push_back(concat("tifffile's description is of ", directories,
                               " pages, but there are ", pages.size(),
                               ", so they are read as plain pages"));
  return std::nullopt;
}

std::string array_description(std::vector<Stack::Axis> axes, const Stack& stack,
                              const PageShape& page) {
  std::string own = stack.page_axes;
  const bool names_planes = own.size() == 3 && own.ends_with("YX");
  if (own.size() < (page.samples > 1 ? 3 : 2) || own.size() > 3 || names_planes != page.in_planes)
    own = page.in_planes ? "SYX" : (page.samples > 1 ? "YXS" : "YX");
  const std::vector<std::int64_t> lengths = lengths_of(page, own.size() == 3);
  for (std::size_t i = 0; i < own.size(); ++i) axes.push_back({own[i], lengths[i]});
  std::string shape;
  std::string letters;
  for (const Stack::Axis& axis : axes) {
    shape += concat(shape.empty() ? "" : ", ", axis.length);
    letters += axis.letter >= 'A' && axis.letter <= 'Z' ? axis.letter : 'Q';
  }
  // tifffile knows it by how it starts, and it must be ASCII.
  const std::string name =
      stack.name.empty() ? "" : R"(, "name": )" + Json(clean_utf8(stack.name)).dump(-1, ' ', true);
  return concat(R"({"shape": [)", shape, R"(], "axes": ")", letters, '"', name, '}');
}

}  // namespace

void read_shaped(const DirectoryChain& chain, Description& found) {
  const std::vector<std::int64_t> all = chain.pages();
  std::int64_t budget = 4 * chain.reader().file().size();
  // A loop that saves each frame by itself makes an array of each, but means a stack.
  std::optional<TiffSeries> next;
  std::size_t frames = 0;
  while (frames < all.size() &&
         (next = next_array(chain, std::span(all).subspan(frames), budget, found)) &&
         next->stack.axes.empty() && next->stack.name.empty())
    ++frames;
  if (all.size() > 1 && (frames == all.size() || !next)) {
    found.series = {plain_series(all)};
    if (next) found.series.front().stack.axes = {{kSeparateArrays, std::ssize(all)}};
  } else {
    for (std::span<const std::int64_t> left = all; !left.empty();) {
      next = next_array(chain, left, budget, found);
      found.series.push_back(next ? std::move(*next) : plain_series({left.begin(), left.end()}));
      left = left.subspan(found.series.back().directories.size());
    }
  }
  for (TiffSeries& series : found.series) {
    const std::string_view unit = chain.resolution_unit(series.directories.front());
    if (unit != "in") series.stack.pixel_unit = unit;
  }
}

void describe_for_tifffile(const WrittenSeries& series) {
  const Stack& stack = series.stack;
  std::vector<Stack::Axis> axes = axes_of(stack);
  if (stack.axes.empty() && axes.size() == 1 && stack.planes > 1) axes.front().letter = 'Q';
  const bool are_separate = axes.size() == 1 && axes.front().letter == kSeparateArrays;
  if (are_separate) axes.clear();
  for (Run& run : are_separate ? series.runs : series.runs.first(1))
    run.tags.set_text(TIFFTAG_IMAGEDESCRIPTION, array_description(axes, stack, run.shape));
}

}  // namespace pixfuse::io
