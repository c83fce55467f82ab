// See kernels/move.hpp.
#include <algorithm>
#include <cstdlib>
#include <limits>
#include <optional>

#include "core/numbers.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

using device::kWordBytes;
using device::u32;

/// The tables take 8 bytes or more for each byte of a row.
constexpr std::int64_t kLongestRowBytes = 1 << 20;

/// One axis of a remap, as one block sees it.
struct Axis {
  const AxisMap& map;
  BorderRule rule;
  std::int64_t source_size;
  std::int64_t origin;
  int begin;  ///< What the block needs, from its origin.
  int end;

  /// Nothing for the fill, and for what is not needed.
  [[nodiscard]] std::optional<std::int64_t> source(int position) const {
    const std::int64_t index = origin + position;
    if (position < begin || position >= end || index < 0 || index >= map.size) return std::nullopt;
    return resolve(rule, map.source(index), source_size);
  }

  /// Nothing if the block shows only the fill.
  [[nodiscard]] std::optional<int> first_source() const {
    std::optional<int> first;
    for (int position = begin; position < end; ++position) {
      if (const auto index = source(position))
        first = std::min(static_cast<int>(*index), first.value_or(std::numeric_limits<int>::max()));
    }
    return first;
  }
};

class MoveStage final : public StripStage {
 public:
  MoveStage(const Remap& remap, const Format& format)
      : StripStage({.pixel_bytes = format.pixel_bytes(), .most_rows = 32}),
        remap_(remap),
        fill_(bytes_of(remap.border.fill, format)) {}

  [[nodiscard]] bool takes_points() const override { return true; }

  void write(const Site& site) const override {
    const Region& covered = site.work.covered;
    const Region& needed = site.needed;
    const Domain& input = site.input_domain;

    std::vector<device::MovedWord> words;
    for (std::size_t i = 0; i < input.lefts.size(); ++i) {
      const Axis axis{remap_.x,    remap_.border.rule, input.width, site.domain.lefts[i],
                      needed.left, needed.right};
      for (int x = covered.left; x < covered.right; x += kWordBytes) {
        words.push_back(word_at(axis, input.lefts[i], x));
      }
    }
    std::vector<int> rows;
    for (std::size_t i = 0; i < input.tops.size(); ++i) {
      const Axis axis{remap_.y,   remap_.border.rule, input.height, site.domain.tops[i],
                      needed.top, needed.bottom};
      for (int y = covered.top; y < covered.bottom; ++y) {
        rows.push_back(static_cast<int>(axis.source(y).value_or(-1) - input.tops[i]));
      }
    }
    KernelWriter& kernel = site.kernel;
    kernel.run(kernel.argument(instance("Move", site.strips(), needed.height(),
                                        remap_.y.step < 0 ? -1 : 1, sources()),
                               device::MoveData{kernel.table(words), kernel.table(rows)}),
               site.block, site.inputs[0], site.points, site.output);
  }

 private:
  /// Neighbouring pixels come from neighbours, in either order.
  [[nodiscard]] int sources() const {
    if (pixel_bytes() % kWordBytes == 0) return 1;
    return pixel_bytes() == 3 ? 3 : 2;
  }

  [[nodiscard]] double cost(int rows) const override { return 40 + (2 + 2 * sources()) * rows; }

  /// Only the words of pixels that it needs, which have been written.
  void complete(Work& /*work*/) const override {}

  [[nodiscard]] device::MovedWord word_at(const Axis& axis, int input_left, int x) const {
    device::MovedWord moved{};
    int used = 0;
    for (int i = 0; i < kWordBytes; ++i) {
      const int byte = floor_mod(x + i, pixel_bytes());
      moved.fill |= u32{fill_[byte]} << 8 * i;
      const auto source = axis.source(floor_div(x + i, pixel_bytes()));
      if (!source) continue;
      const int from = static_cast<int>(*source - input_left) * pixel_bytes() + byte;
      const auto which =
          std::find(moved.from, moved.from + used, round_down(from, kWordBytes)) - moved.from;
      expect(which < sources(), "a word made of few others");
      if (which == used) moved.from[used++] = round_down(from, kWordBytes);
      const int place = static_cast<int>(which) % 2 * 4 + from % kWordBytes;
      moved.order |= (which < 2 ? place | i << 16 : (4 + place) << 16) << 4 * i;
      moved.keep |= 0xffU << 8 * i;
    }
    return moved;
  }

  Remap remap_;
  std::vector<device::u8> fill_;
};

}  // namespace

/// Null if a block's part of the result may come from a larger part of the input, or if its rows
/// are very long.
std::unique_ptr<Stage> make_stage(const Remap& remap, const Subject& subject) {
  const Format& format = subject.input;
  const auto shrinks = [](const AxisMap& map) { return std::abs(map.step) > map.divisor; };
  if (remap.border.rule == BorderRule::wrap || shrinks(remap.x) || shrinks(remap.y) ||
      remap.x.size * format.pixel_bytes() > kLongestRowBytes)
    return nullptr;
  return std::make_unique<MoveStage>(remap, format);
}

Domain write_upstream(KernelWriter& kernel, const Remap& remap, const Format& input,
                      const Domain& domain, const Region& needed, const std::string& block,
                      const std::string& upstream_block) {
  Domain upstream{input.width, input.height, {}, {}};
  const BorderRule rule = remap.border.rule;
  for (const int left : domain.lefts) {
    upstream.lefts.push_back(
        Axis{remap.x, rule, input.width, left, needed.left, needed.right}.first_source().value_or(
            input.width - 1));
  }
  for (const int top : domain.tops) {
    const auto first =
        Axis{remap.y, rule, input.height, top, needed.top, needed.bottom}.first_source();
    if (!first) upstream.idle_rows.insert(static_cast<int>(upstream.tops.size()));
    upstream.tops.push_back(first.value_or(input.height - 1));
  }
  kernel.include("move.hpp");
  const device::OriginsData data{kernel.table(upstream.lefts), kernel.table(upstream.tops),
                                 static_cast<int>(input.width), static_cast<int>(input.height)};
  kernel.statement(concat("const Block ", upstream_block, " = ", kernel.argument("Origins", data),
                          ".upstream_of(", block, ')'));
  return upstream;
}

}  // namespace pixfuse::cuda
