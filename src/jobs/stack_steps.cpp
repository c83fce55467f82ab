#include "jobs/stack_steps.hpp"

#include <algorithm>

#include "engine/pipeline_chain.hpp"
#include "jobs/errors.hpp"
#include "pixfuse/internal/axes.hpp"

namespace pixfuse::jobs {
namespace {

/// A reader's next page.
struct PageInStack {
  explicit PageInStack(const Reader& reader)
      : index(reader.position()),
        pages(reader.pages()),
        place(reader.place_of(index)),
        whole(reader.series()[place.series].stack),
        picked(reader.picked_series()[reader.picked_series().size() > 1 ? place.series : 0]) {}

  std::int64_t index;
  std::int64_t pages;
  PagePlace place;
  const Stack& whole;  ///< Its series, as the file has it.
  const Series& picked;
};

std::string axes_text(const Stack& stack) {
  return concat("c=", stack.channels, " z=", stack.planes, " t=", stack.times);
}

bool has_one_axis(const Stack& stack) {
  return stack.pages() == std::max({stack.channels, stack.planes, stack.times});
}

/// The operand's one channel that is named as the page's is.
std::optional<std::int64_t> channel_by_name(const Stack& operand, const PageInStack& page) {
  if (page.whole.channel_list.empty()) return std::nullopt;
  const std::string& name = page.whole.channel_list.at(page.place.in_stack.channel).name;
  const auto has_it_once = [&](const Stack& stack) {
    return std::ranges::count(stack.channel_list, name, &Stack::Channel::name) == 1;
  };
  if (name.empty() || !has_it_once(operand) || !has_it_once(page.whole)) return std::nullopt;
  return std::ranges::find(operand.channel_list, name, &Stack::Channel::name) -
         operand.channel_list.begin();
}

/// Each of the operand's axes must be as long as the input's, or have one place for all.
std::optional<std::int64_t> frame_by_axes(const Stack& operand, const PageInStack& page) {
  const auto along = [](std::int64_t own, std::int64_t length,
                        std::int64_t index) -> std::optional<std::int64_t> {
    if (own == 1) return 0;
    return own == length ? std::optional(index) : std::nullopt;
  };
  const Stack::Place& place = page.place.in_stack;
  const auto plane = along(operand.planes, page.whole.planes, place.plane);
  const auto time = along(operand.times, page.whole.times, place.time);
  auto channel = channel_by_name(operand, page);
  if (!channel) channel = along(operand.channels, page.whole.channels, place.channel);
  if (!plane || !channel || !time) return std::nullopt;
  return operand.page_at({*plane, *channel, *time});
}

/// It has a frame for each page of the series, before or after picking, or for each that is read.
std::optional<std::int64_t> frame_by_order(std::int64_t frames, const PageInStack& page) {
  if (frames == page.whole.pages()) return page.whole.page_at(page.place.in_stack);
  if (frames == page.picked.stack.pages()) return page.index - page.picked.first_page;
  return frames == page.pages ? std::optional(page.index) : std::nullopt;
}

}  // namespace

OperandFrames operand_frames(const Job& job, const Reader& reader, bool is_film) {
  OperandFrames chosen;
  for (const Variable& variable : job.options.variables) {
    const auto* operand = std::get_if<ConstView>(&variable.value);
    if (operand == nullptr || operand->frames() == 1) continue;
    const PageInStack page(reader);
    if (const auto known = job.operand_stacks.find(variable.name);
        known != job.operand_stacks.end() && has_axes(known->second)) {
      const Stack& stack = known->second;
      if (stack.pages() != operand->frames()) {
        refuse('$', variable.name, " has ", operand->frames(), " frames, but its stack has ",
               stack.pages());
      }
      if (const auto frame = frame_by_axes(stack, page)) {
        chosen[variable.name] = *frame;
        continue;
      }
      // Programs disagree on whether a lone axis is one of planes or of time.
      const bool goes_in_order =
          !has_axes(page.whole) || (has_one_axis(stack) && has_one_axis(page.whole) &&
                                    (stack.channels > 1) == (page.whole.channels > 1));
      if (!goes_in_order) {
        refuse('$', variable.name, " has the axes ", axes_text(stack), ", but the input has ",
               axes_text(page.whole), "; each must be 1, or as long as the input's");
      }
    }
    if (is_film) continue;
    const auto frame = frame_by_order(operand->frames(), page);
    if (!frame) {
      refuse('$', variable.name, " has ", operand->frames(), " frames, but the input has ",
             page.picked.stack.pages(), "; give it one frame, or one for each of the input's",
             has_axes(page.whole) ? ", or save it as a stack with axes" : "");
    }
    chosen[variable.name] = *frame;
  }
  return chosen;
}

void check_channels_step(const Job& job, const Reader& reader, const Format& page) {
  if (page.channels > 1) return;
  const Stack& stack = PageInStack(reader).picked.stack;
  if (stack.channels == 1) return;
  // No step makes the pages into the samples of a pixel, wherever this one stands.
  const steps::Chain& chain = chain_of(job.pipeline);
  for (const auto& step : chain.steps()) {
    if (step->descriptor().name != "channels") continue;
    refuse("'", step->text(),
           "' picks from the samples of a pixel, but this stack has pages for its ",
           channels_on_offer(stack));
  }
}

}  // namespace pixfuse::jobs
