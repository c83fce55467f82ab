// See kernels/staged_resample.hpp.
#include <algorithm>
#include <limits>
#include <utility>

#include "core/numbers.hpp"
#include "cuda/stages/ahead.hpp"
#include "cuda/stages/resample_bands.hpp"
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

/// How much of its source a kernel has room for, along each axis. All the ratios up to one of a few
/// bounds share a kernel.
struct StagedRoom {
  static std::optional<StagedRoom> for_resample(const Resample& resample) {
    for (const int sixteenths : {9, 11, 16, 32, 48}) {
      const auto is_within = [&](const AxisFilter& axis) {
        return 16 * axis.source <= sixteenths * axis.size;
      };
      if (!is_within(resample.x) || !is_within(resample.y)) continue;
      const int widening = resample.x.antialias ? ceil_div(sixteenths, 16) : 1;
      const bool by_area = resample.x.shape == AxisFilter::Shape::area;
      return {{sixteenths, (by_area ? widening : 2 * resample.x.support() * widening) + 1}};
    }
    return std::nullopt;
  }

  [[nodiscard]] bool shrinks() const { return sixteenths > 16; }
  /// The most samples under so many neighbouring results.
  [[nodiscard]] int under(int results) const {
    return ceil_div((results - 1) * sixteenths, 16) + taps;
  }

  int sixteenths;  ///< The greatest ratio.
  int taps;
};

/// The least place, and the one after the greatest. With no taps, the greatest `int` and 0.
std::pair<int, int> range_of(const StripTaps& taps) {
  std::pair range{std::numeric_limits<int>::max(), 0};
  for (const auto& result : taps) {
    if (result.empty()) continue;
    range = {std::min(range.first, result.front().first),
             std::max(range.second, result.back().first + 1)};
  }
  return range;
}

class StagedResampleStage final : public Stage {
 public:
  StagedResampleStage(const Resample& resample, NodeId input, const Format& format, StagedRoom room)
      : resample_(resample),
        input_(input),
        format_(format),
        room_(room),
        planes_(planes_of(format)),
        stride_(format.channels / planes_),
        bytes_(sample_bytes(format.type)) {}

  [[nodiscard]] bool takes_points() const override { return true; }

  [[nodiscard]] Work plan(const Region& needed, double points_cost) const override {
    const Shape shape = shape_for(needed);
    const int batch_rows = shape.batch_rows;
    const int copies = batch_rows / device::staged_copy_groups(shape.chunks, batch_rows);
    const int turns = ceil_div(batch_rows / kSliceTerms, device::kWarps / shape.round);
    const double along =
        ceil_div(shape.rows, batch_rows) *
        (kCostOfBatch + kCostOfCopy * copies + turns * cost_of_product(bands_along()));
    const double points = 2 * points_cost * shape.round * shape.down / device::kWarps;
    return {.covered = shape.covered,
            .scratch_bytes = shape.depth * device::staged_batch_bytes(shape.pitch, batch_rows) +
                             shape.rows * (device::kChunkBytes + 8) + device::kChunkBytes +
                             slices_between(shape) * shape.round * kStripSide * kStripSide * bytes_,
            .registers = registers(),
            .caps_registers = true,
            .cost = planes_ * shape.rounds * (kCostOfRound + along + shape.down_pass.cost + points),
            .waits = waits_for(shape),
            .only_copies = true};
  }

  void write(const Site& site) const override {
    const Shape shape = shape_for(site.needed);
    Tables tables{Bands(device::weight_digits(bytes_))};
    for (const int left : site.domain.lefts) {
      for (int round = 0; round < shape.rounds; ++round)
        add_columns(left, round, site.needed, shape, tables);
    }
    for (int i = 0; i < std::ssize(site.domain.tops); ++i)
      add_rows(site.domain.tops[i], site.domain.idle_rows.contains(i) ? Region{} : site.needed,
               shape, tables);

    // Larger sources would not all stay in the cache until their turn, and streaming hides their
    // wait.
    if (!room_.shrinks()) write_fetch_ahead(site, input_, format_, resample_);
    KernelWriter& kernel = site.kernel;
    kernel.include("staged_resample.hpp");
    const device::u32 half = 1U << ((bytes_ == 1 ? scalar::kWeightBits<scalar::u8>
                                                 : scalar::kWeightBits<scalar::u16>)-1);
    const device::StagedResampleData data{
        kernel.table(tables.extents),
        kernel.table(tables.rows),
        kernel.table(tables.slice_counts),
        kernel.table(tables.across),
        kernel.table(tables.down),
        kernel.table(tables.bands.chunks()),
        kernel.table(std::vector<device::Words<4>>{{{half, half, half, half}}}),
        static_cast<device::u32>(format_.height),
        static_cast<device::u32>(format_.width * stride_ * bytes_)};
    const std::string type =
        instance("StagedResample",
                 instance("StagedShape", shape.covered.left, shape.covered.top, shape.across,
                          shape.down, shape.round, shape.chunks, shape.rows, shape.pitch,
                          shape.batch_rows, shape.depth, shape.down_pass.parts),
                 kernel.slot_of(input_), to_string(format_.type), planes_,
                 weights_type(bands_along()), weights_type(bands_down()));
    kernel.run(kernel.argument(type, data), site.block, site.scratch, site.points, site.output);
  }

 private:
  // In instructions of a warp. The first two stand for the waits for tables as well.
  static constexpr double kCostOfRound = 300;
  static constexpr double kCostOfWeights = 100;
  static constexpr double kCostOfBatch = 15;
  static constexpr double kCostOfCopy = 6;
  static constexpr double kCostOfBand = 20;
  static constexpr double kCostOfRounding = 40;
  /// About so much is copied between two barriers, and the ring holds up to so many batches.
  static constexpr int kBatchBytes = 8 << 10;
  static constexpr int kDepth = 4;
  /// A strip's terms start at a multiple of this, in samples.
  static constexpr int kLaneSamples = 8;

  /// How many warps share out each row of strips.
  struct Sharing {
    int parts;
    double cost;
  };

  /// See `device::StagedShape`.
  struct Shape {
    Region covered;
    int across;
    int down;
    int rounds;
    int round;
    int chunks;
    int rows;
    int pitch;
    int batch_rows;
    int depth;
    Sharing down_pass;
  };

  struct Tables {
    Bands bands;
    std::vector<device::Span> extents = {};
    std::vector<int> rows = {};
    std::vector<int> slice_counts = {};
    std::vector<device::BandSpan> across = {};
    std::vector<device::BandSpan> down = {};
  };

  /// The most samples of a row under so many strips. Those may begin within a pixel.
  [[nodiscard]] int samples_under(int strips) const {
    const int cut = stride_ == 3 ? stride_ - 1 : 0;
    return room_.under(ceil_div(strips * kStripSide + cut, stride_)) * stride_;
  }

  /// The most that a strip has in each pass.
  [[nodiscard]] int bands_along() const {
    return ceil_div(samples_under(1) + kLaneSamples - 1, kBandTerms);
  }
  [[nodiscard]] int bands_down() const {
    return ceil_div(room_.under(kStripSide) + kSliceTerms - 1, kBandTerms);
  }

  /// A block that shrinks much takes so long that a lone frame would leave most of the GPU idle,
  /// unless its result is large. The mean of whole pixels is bound by memory, at any size.
  [[nodiscard]] double waits_for(const Shape& shape) const {
    constexpr std::int64_t kLargeResult = std::int64_t{1280} * 720;
    if (!room_.shrinks()) return 0;
    const AxisFilter& x = resample_.x;
    const bool bins = x.shape == AxisFilter::Shape::area && x.source % x.size == 0;
    const int most_rounds = x.size * resample_.y.size >= kLargeResult && !bins ? stride_ : 1;
    return std::max(shape.rounds - most_rounds, 0) + std::max(shape.down - 4, 0);
  }

  /// A band spans two, so a few rows take more than their own.
  [[nodiscard]] int slices_between(const Shape& shape) const {
    return std::max(shape.rows / kSliceTerms, 2 * bands_down());
  }

  [[nodiscard]] std::string weights_type(int bands) const {
    return instance("StripWeights", to_string(format_.type), bands,
                    literal(resample_.x.support() > 1));
  }

  /// Spilled ones would be slow, since shared memory leaves the first cache little room.
  [[nodiscard]] int registers() const {
    const int weights = 4 * device::weight_digits(bytes_) * std::max(bands_along(), bands_down());
    return bytes_ == 1 && weights <= 36 ? 80 : 128;
  }

  [[nodiscard]] double cost_of_product(int bands) const {
    return bytes_ * (kCostOfRounding + kCostOfBand * bands);
  }

  [[nodiscard]] Sharing share_down(int strips_across, int strips_down) const {
    Sharing best{1, std::numeric_limits<double>::infinity()};
    for (int parts = 1; parts <= strips_across; ++parts) {
      if (strips_across % parts != 0) continue;
      const double cost =
          ceil_div(strips_down * parts, device::kWarps) *
          (kCostOfWeights + ceil_div(strips_across, parts) * cost_of_product(bands_down()));
      if (cost < best.cost) best = {parts, cost};
    }
    return best;
  }

  [[nodiscard]] Shape shape_for(const Region& needed) const {
    // A lane stores four samples of a plane together.
    const int unit = planes_ * bytes_;
    Region covered = needed.in_bytes(format_.pixel_bytes(), 4 * unit, kStripSide * unit);
    covered.bottom = covered.top + round_up(needed.height(), kStripSide);
    const int across = covered.width() / (kStripSide * unit);
    const int down = covered.height() / kStripSide;
    const int rounds = ceil_div(across, device::kWarps);
    const int round = ceil_div(across, rounds);
    // The first byte may lie anywhere in a chunk of its row, and that anywhere in one of memory.
    const int chunks = ceil_div(samples_under(round) * bytes_ + 2 * (device::kChunkBytes - 1),
                                device::kChunkBytes);
    // The rows that a warp reads at once then lie in different banks.
    const int band_bytes = kBandTerms * bytes_;
    const int pitch = (ceil_div(chunks * device::kChunkBytes, band_bytes) | 1) * band_bytes;
    const int slices = ceil_div(room_.under(needed.height()), kSliceTerms);
    const int most = slices * kSliceTerms * pitch <= 2 * kBatchBytes
                         ? slices
                         : std::max(kBatchBytes / (kSliceTerms * pitch), device::kWarps / round);
    const int batches = ceil_div(slices, most);
    const int batch_rows = ceil_div(slices, batches) * kSliceTerms;
    return {covered,
            across,
            down,
            rounds,
            round,
            chunks,
            batches * batch_rows,
            pitch,
            batch_rows,
            batches == 1 ? 1 : std::min(batches + 1, kDepth),
            share_down(round, down)};
  }

  void add_columns(std::int64_t left, int round, const Region& needed, const Shape& shape,
                   Tables& tables) const {
    std::int64_t first = left * stride_ + shape.covered.left / (planes_ * bytes_) +
                         std::int64_t{round} * shape.round * kStripSide;
    std::vector<StripTaps> strips;
    int begin = std::numeric_limits<int>::max();
    int end = 0;
    for (int i = 0; i < shape.round; ++i, first += kStripSide) {
      const StripSamples samples{first, stride_, (left + needed.left) * stride_,
                                 (left + needed.right) * stride_};
      const auto [from, to] =
          range_of(strips.emplace_back(taps_of(resample_.x, format_.type, samples)));
      begin = std::min(begin, from);
      end = std::max(end, to);
    }
    end *= bytes_;
    begin = end > 0 ? round_down(begin * bytes_, device::kChunkBytes) : 0;
    expect(end - begin <= (shape.chunks - 1) * device::kChunkBytes + 1,
           "room for a round's columns");
    tables.extents.push_back(
        {static_cast<device::u32>(begin), static_cast<device::u32>(end - begin)});
    for (StripTaps& taps : strips) {
      const int start = round_down(range_of(taps).first, kLaneSamples);
      StripTaps terms = as_terms(std::move(taps), [&](int place) { return place - start; });
      const device::u32 factor = factor_of(terms);
      const device::Span bands = tables.bands.add(terms, byte_of_row, sample_of_term);
      expect(std::cmp_less_equal(bands.count, bands_along()), "room for a strip's bands");
      const int offset = bands.count > 0 ? start * bytes_ - begin : 0;
      tables.across.push_back({static_cast<device::u32>(offset), bands.count, bands.first, factor});
    }
  }

  void add_rows(std::int64_t top, const Region& needed, const Shape& shape, Tables& tables) const {
    std::vector<StripTaps> strips;
    std::vector<int> rows;
    for (int y = shape.covered.top; y < shape.covered.bottom; y += kStripSide) {
      const StripTaps& taps = strips.emplace_back(
          taps_of(resample_.y, format_.type, {top + y, 1, top + needed.top, top + needed.bottom}));
      for (const int row : places_of(taps)) rows.push_back(row);
    }
    std::ranges::sort(rows);
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    expect(std::ssize(rows) <= shape.rows, "room for a block's rows");
    tables.rows.insert(tables.rows.end(), rows.begin(), rows.end());
    tables.rows.insert(tables.rows.end(), shape.rows - rows.size(), rows.empty() ? 0 : rows.back());
    tables.slice_counts.push_back(ceil_div(static_cast<int>(rows.size()), kSliceTerms));

    const auto index_of = [&](int row) {
      return static_cast<int>(std::ranges::lower_bound(rows, row) - rows.begin());
    };
    for (StripTaps& taps : strips) {
      const auto [from, to] = range_of(taps);
      int slice = std::min(index_of(from), index_of(to)) / kSliceTerms;
      const int spanned = 2 * ceil_div(index_of(to) - slice * kSliceTerms, kBandTerms);
      slice = std::min(slice, slices_between(shape) - spanned);
      StripTaps terms =
          as_terms(std::move(taps), [&](int row) { return index_of(row) - slice * kSliceTerms; });
      const device::u32 factor = factor_of(terms);
      const device::Span bands = tables.bands.add(terms, in_order, row_of_either_term);
      expect(std::cmp_less_equal(bands.count, bands_down()), "room for a strip's bands");
      tables.down.push_back({static_cast<device::u32>(slice), bands.count, bands.first, factor});
    }
  }

  [[nodiscard]] device::u32 factor_of(StripTaps& taps) const {
    return bytes_ == 1 ? take_factor(taps) : 1;
  }

  Resample resample_;
  NodeId input_;
  Format format_;
  StagedRoom room_;
  int planes_;
  int stride_;  ///< The samples of a pixel in a plane.
  int bytes_;   ///< Of a sample.
};

}  // namespace

std::unique_ptr<Stage> staged_resample_stage(const Resample& resample, NodeId input,
                                             const Format& format) {
  const std::optional<StagedRoom> room = StagedRoom::for_resample(resample);
  if (!room || format.type == Type::f32 || resample.weigh_alpha || !has_room_for_bands(resample))
    return nullptr;
  return std::make_unique<StagedResampleStage>(resample, input, format, *room);
}

}  // namespace pixfuse::cuda
