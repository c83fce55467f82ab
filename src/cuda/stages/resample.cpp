// See kernels/resample.hpp.
#include <algorithm>

#include "core/numbers.hpp"
#include "cuda/stages/ahead.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

using device::kBatchRows;
using device::kThreads;
using device::u32;

/// The part of `[0, size)` that a block needs.
struct Range {
  Range(std::int64_t origin, int begin, int end, std::int64_t size)
      : first(std::max<std::int64_t>(origin + begin, 0)), end(std::min(origin + end, size)) {}

  std::int64_t first;
  std::int64_t end;
};

class ResampleStage final : public Stage {
 public:
  ResampleStage(const Resample& resample, NodeId input, const Format& format)
      : resample_(resample), input_(input), format_(format) {}

  /// The ratios must not change the kernel, so the cost is that of a usual reduction.
  [[nodiscard]] Work plan(const Region& needed, double /*points_cost*/) const override {
    const int bytes = sample_bytes(format_.type);
    const Region covered = needed.in_bytes(format_.pixel_bytes());
    const int sum_bytes = resample_.weigh_alpha ? 16 : (bytes == 1 ? 4 : 8);
    return {.covered = covered,
            .strip_bytes = bytes,
            .strip_rows = covered.height(),
            .scratch_bytes = covered.height() * kThreads * sum_bytes,
            .cost = ceil_div(covered.width() / bytes, kThreads) * 60.0 * (covered.height() + 1)};
  }

  void write(const Site& site) const override {
    KernelWriter& kernel = site.kernel;
    device::ResampleData data{};
    data.keeps_width = resample_.x.size == resample_.x.source ? 1 : 0;
    data.keeps_height = resample_.y.size == resample_.y.source ? 1 : 0;
    write_columns(site, data);
    write_rows(site, data);
    write_fetch_ahead(site, input_, format_, resample_);
    kernel.include("resample.hpp");
    const std::string type = instance("Resample", site.strips(), kernel.slot_of(input_),
                                      pixel_type(format_), literal(resample_.weigh_alpha));
    kernel.run(kernel.argument(type, data), site.block, site.scratch, site.output);
  }

 private:
  void write_columns(const Site& site, device::ResampleData& data) const {
    const auto [least, greatest] = std::ranges::minmax(site.domain.lefts);
    const Range range(least, site.needed.left, greatest - least + site.needed.right,
                      resample_.x.size);
    const std::size_t count = range.end - range.first;
    std::vector<device::Span> columns;
    std::vector<int> weights;
    for (std::size_t i = 0; i < count; ++i) {
      const Footprint taps =
          footprint(resample_.x, range.first + static_cast<std::int64_t>(i), format_.type);
      columns.push_back({static_cast<u32>(taps.first), static_cast<u32>(taps.weights.size())});
      weights.resize(std::max(weights.size(), taps.weights.size() * count));
      for (std::size_t tap = 0; tap < taps.weights.size(); ++tap)
        weights[tap * count + i] = taps.weights[tap];
    }
    data.columns = site.kernel.table(columns);
    data.column_weights = site.kernel.table(weights);
    data.first_column = static_cast<int>(range.first);
    data.column_count = static_cast<int>(count);
  }

  struct RowTables {
    std::vector<device::Span> of_block;
    std::vector<device::RowBatch> batches;
    std::vector<device::Words<kBatchRows>> weights;
  };

  void write_rows(const Site& site, device::ResampleData& data) const {
    RowTables tables;
    for (const int top : site.domain.tops) {
      const Range range(top, site.needed.top, site.needed.bottom, resample_.y.size);
      std::vector<Footprint> results;
      std::vector<int> rows;
      for (std::int64_t y = range.first; y < range.end; ++y) {
        const Footprint& taps = results.emplace_back(footprint(resample_.y, y, format_.type));
        for (std::int64_t i = 0; i < std::ssize(taps.weights); ++i)
          rows.push_back(static_cast<int>(taps.first + i));
      }
      std::ranges::sort(rows);
      rows.erase(std::unique(rows.begin(), rows.end()), rows.end());

      const auto first_batch = static_cast<u32>(tables.batches.size());
      for (std::size_t i = 0; i < rows.size(); i += kBatchRows) {
        add_batch(std::span(rows).subspan(i, std::min<std::size_t>(kBatchRows, rows.size() - i)),
                  results, static_cast<int>(range.first - top - site.needed.top), tables);
      }
      tables.of_block.push_back(
          {first_batch, static_cast<u32>(tables.batches.size()) - first_batch});
    }
    data.batches_of_block = site.kernel.table(tables.of_block);
    data.batches = site.kernel.table(tables.batches);
    data.batch_weights = site.kernel.table(tables.weights);
  }

  /// `first_row` is the row of the tile that the first result goes to.
  void add_batch(std::span<const int> rows, const std::vector<Footprint>& results, int first_row,
                 RowTables& tables) const {
    const auto overlaps = [&](const Footprint& taps) {
      return taps.first <= rows.back() && taps.first + std::ssize(taps.weights) > rows.front();
    };
    const auto begin = std::ranges::find_if(results, overlaps);
    const auto end = std::find_if(results.rbegin(), results.rend(), overlaps).base();

    device::RowBatch& batch = tables.batches.emplace_back();
    std::ranges::fill(batch.rows, rows.back());
    std::ranges::copy(rows, batch.rows);
    batch.first_result = first_row + static_cast<int>(begin - results.begin());
    batch.result_count = static_cast<int>(end - begin);
    batch.weights = static_cast<int>(tables.weights.size());
    for (auto taps = begin; taps != end; ++taps) {
      auto& weights = tables.weights.emplace_back();
      std::ranges::fill(weights.word, format_.type == Type::f32 ? device::kNoTap : 0);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const std::int64_t tap = rows[i] - taps->first;
        if (tap >= 0 && tap < std::ssize(taps->weights)) weights.word[i] = taps->weights[tap];
      }
    }
  }

  Resample resample_;
  NodeId input_;
  Format format_;
};

}  // namespace

std::unique_ptr<Stage> resample_stage(const Resample& resample, NodeId input, const Format& format,
                                      const Tuning& tuning) {
  const bool is_opencv = resample.x.shape == AxisFilter::Shape::opencv_linear;
  if (!tuning.mixed_sizes && !is_opencv) {
    if (auto stage = staged_resample_stage(resample, input, format)) return stage;
    if (auto stage = banded_resample_stage(resample, input, format)) return stage;
  }
  const bool is_used_once = tuning.mixed_sizes && !tuning.sizes_recur;
  // A `Fit` takes whole pixels, and so reads planes and shares the work on alpha, but is slow on
  // long filters.
  constexpr int kFewTaps = 16;
  const bool has_few_taps = std::max(most_taps(resample.x), most_taps(resample.y)) <= kFewTaps;
  if (is_used_once || is_opencv || (has_few_taps && (format.planar || resample.weigh_alpha))) {
    if (auto stage = tableless_resample_stage(resample, input, format)) return stage;
  }
  return format.planar ? nullptr : std::make_unique<ResampleStage>(resample, input, format);
}

std::unique_ptr<Stage> make_stage(const Resample& resample, const Subject& subject) {
  return resample_stage(resample, subject.input_id, subject.input, subject.tuning);
}

}  // namespace pixfuse::cuda
