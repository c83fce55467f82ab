#include "steps/channel_layout.hpp"

#include <algorithm>
#include <cmath>

#include "primitives/types.hpp"
#include "steps/meaning.hpp"
#include "steps/points/convert.hpp"

namespace pixfuse::steps {
namespace {

constexpr Pick kInOrder{{0, 1, 2, 3}};

/// `#rrggbb` in the image's units. A gray suits any number of colours.
Numbers in_own_units(const Step& step, Numbers numbers, const Format& format) {
  constexpr std::size_t kAlphaAt = 3;
  need_rgb(step, format);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] == 0) continue;  // black needs no white level
    const double most = i == kAlphaAt ? white(format.type)
                                      : needed_white(step, format, "give the colour as numbers");
    numbers[i] = numbers[i] * most / 255;
    if (format.type != Type::f32) numbers[i] = std::round(numbers[i]);
  }
  if (numbers[0] == numbers[1] && numbers[1] == numbers[2]) {
    const double gray = numbers[0];
    numbers.erase(numbers.begin(), numbers.begin() + 3);
    numbers.insert(numbers.begin(), colour_count(format), gray);
  }
  return numbers;
}

}  // namespace

Pixel per_channel(const Step& step, std::string_view name, const Colour& colour,
                  const Format& format) {
  Numbers numbers = colour.channels;
  if (colour.in_255ths) numbers = in_own_units(step, numbers, format);
  if (!colour.in_255ths && numbers.size() == 1) numbers.resize(format.channels, numbers[0]);
  if (format.alpha && std::ssize(numbers) == colour_count(format))
    numbers.push_back(white(format.type));
  if (std::ssize(numbers) != format.channels) {
    const bool wants_colour = colour.channels.size() == 3 && colour_count(format) == 1;
    step.refuse_value(name, "the ", name, " has ", colour.channels.size(),
                      " numbers, but the image here is ", to_string(format),
                      "; give one number, or one per channel",
                      wants_colour ? ", or put the step rgb before this one" : "");
  }
  Pixel pixel{};
  for (int c = 0; c < format.channels; ++c) {
    const double number = numbers[place_of(c, format)];
    pixel[c] = format.type == Type::f32 ? static_cast<float>(number) : number;
  }
  return pixel;
}

NodeId add_pick(Graph& graph, NodeId image, const Pick& pick, const Format& result) {
  const bool in_order =
      std::equal(pick.from.begin(), pick.from.begin() + result.channels, kInOrder.from.begin());
  return in_order && result == graph[image].format ? image : graph.add(pick, {image}, result);
}

NodeId add_colours(Graph& graph, NodeId image) {
  return add_pick(graph, image, kInOrder, without_alpha(graph[image].format));
}

void restore_alpha(Graph& graph, NodeId source) {
  if (!graph[source].format.alpha) return;
  Format format = without_alpha(graph.output());
  Pick pick = kInOrder;
  pick.from[format.channels] = Pick::kSecond + colour_count(graph[source].format);
  ++format.channels;
  format.alpha = true;
  const NodeId alpha = add_conversion(graph, source, format.type);
  graph.set_result(graph.add(pick, {graph.result(), alpha}, format));
}

}  // namespace pixfuse::steps
