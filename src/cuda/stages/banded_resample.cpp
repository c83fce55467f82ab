// See kernels/banded_resample.hpp.
#include <algorithm>

#include "core/numbers.hpp"
#include "cuda/stages/ahead.hpp"
#include "cuda/stages/resample_bands.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

using device::u32;

/// The kernel does not saturate the sums of weights that have a factor.
bool has_negative(const StripTaps& taps) {
  return std::ranges::any_of(taps, [](const auto& result) {
    return std::ranges::any_of(result, [](const auto& tap) { return tap.second < 0; });
  });
}

class BandedResampleStage final : public StripStage {
 public:
  BandedResampleStage(const Resample& resample, NodeId input, const Format& format)
      : StripStage({format.channels, kStripSide * planes_of(format),
                    device::kWordBytes * planes_of(format), 1, kStripSide, kStripSide}),
        resample_(resample),
        input_(input),
        format_(format) {}

  [[nodiscard]] bool takes_points() const override { return true; }

  void write(const Site& site) const override {
    const Region& covered = site.work.covered;
    const int planes = planes_of(format_);
    Bands bands(device::weight_digits(1));
    std::vector<device::BandSpan> columns;
    for (const std::int64_t left : site.domain.lefts) {
      for (int x = covered.left; x < covered.right; x += kStripSide * planes) {
        columns.push_back(across((left * format_.channels + x) / planes, bands));
      }
    }
    std::vector<device::BandSpan> rows;
    std::vector<device::Chunk> batches;
    for (const int top : site.domain.tops) {
      for (int y = covered.top; y < covered.bottom; y += kStripSide)
        rows.push_back(down(top + y, bands, batches));
    }

    write_fetch_ahead(site, input_, format_, resample_);
    KernelWriter& kernel = site.kernel;
    kernel.include("banded_resample.hpp");
    const device::BandedResampleData data{kernel.table(columns),
                                          kernel.table(rows),
                                          kernel.table(batches),
                                          kernel.table(bands.chunks()),
                                          static_cast<u32>(format_.row_bytes()),
                                          static_cast<u32>(format_.height)};
    kernel.run(kernel.argument(
                   instance("BandedResample", site.strips(), kernel.slot_of(input_), planes), data),
               site.block, site.points, site.output);
  }

 private:
  /// The ratios must not change the kernel, so this is the cost of a usual reduction.
  [[nodiscard]] double cost(int /*rows*/) const override { return 400 * planes_of(format_); }

  /// A block that makes much of a small image leaves most of the GPU idle.
  void complete(Work& work) const override {
    work.waits = work.covered.width() * work.covered.height() / 4096.0;
  }

  device::BandSpan across(std::int64_t first_byte, Bands& bands) const {
    StripTaps taps =
        taps_of(resample_.x, Type::u8, {first_byte, format_.channels / planes_of(format_)});
    const u32 factor = has_negative(taps) ? 1 : take_factor(taps);
    const std::vector<int> places = places_of(taps);
    if (places.empty()) return {};
    const int start = round_down(places.front(), 8);
    const auto term_of = [&](int place) { return place - start; };
    const device::Span run = bands.add(as_terms(taps, term_of), byte_of_row, sample_of_term);
    return {static_cast<u32>(start), run.count, run.first, factor};
  }

  device::BandSpan down(int first_row, Bands& bands, std::vector<device::Chunk>& batches) const {
    StripTaps taps = taps_of(resample_.y, Type::u8, {first_row});
    const u32 factor = has_negative(taps) ? 1 : take_factor(taps);
    std::vector<int> rows = places_of(taps);
    if (rows.empty()) return {};
    const auto term_of = [&](int row) {
      return std::ranges::lower_bound(rows, row) - rows.begin();
    };
    const device::Span run = bands.add(as_terms(taps, term_of), in_order, row_of_either_term);
    const auto first_batch = static_cast<u32>(batches.size() / 8);

    rows.resize(std::size_t{run.count} * kBandTerms, int{rows.back()});
    batches.resize(batches.size() + std::size_t{8} * run.count);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      batches[(first_batch + i / kBandTerms) * 8 + i % 8].word[i % kBandTerms / 8] = rows[i];
    }
    return {first_batch, run.count, run.first, factor};
  }

  Resample resample_;
  NodeId input_;
  Format format_;
};

}  // namespace

std::unique_ptr<Stage> banded_resample_stage(const Resample& resample, NodeId input,
                                             const Format& format) {
  if (format.type != Type::u8 || resample.weigh_alpha || !has_room_for_bands(resample))
    return nullptr;
  return std::make_unique<BandedResampleStage>(resample, input, format);
}

}  // namespace pixfuse::cuda
