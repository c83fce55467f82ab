// See kernels/reduce.hpp, kernels/bins.hpp and kernels/differences.hpp.
#include "cuda/stages/stages.hpp"

namespace pixfuse::cuda {
namespace {

using device::kChunkBytes;
using device::kLanes;
using Term = Reduce::Term;

/// A sum from each warp.
constexpr int kScratchPerTotal = device::kWarps * sizeof(device::u64);

class DifferencesStage final : public StripStage {
 public:
  explicit DifferencesStage(NodeId id)
      : StripStage({.bytes = kChunkBytes, .most_rows = 16}), id_(id) {}

  void write(const Site& site) const override {
    site.kernel.include("differences.hpp");
    site.kernel.run(instance("NeighbourDifferences", site.strips(), site.kernel.slot_of(id_),
                             site.needed.height()) +
                        "()",
                    site.block, site.inputs[0], site.scratch);
  }

 private:
  [[nodiscard]] double cost(int rows) const override { return 30 + 17 * rows; }

  void complete(Work& work) const override {
    work.reads[0] = work.covered.grown({.right = device::kWordBytes, .bottom = 1});
    work.scratch_bytes = kScratchPerTotal;
  }

  NodeId id_;
};

class BinsStage final : public StripStage {
 public:
  BinsStage(const Graph& graph, NodeId id)
      : StripStage({.pixel_bytes = graph[id].format.pixel_bytes(), .most_rows = 16}),
        reduce_(*graph[id].as<Reduce>()),
        id_(id),
        format_(graph[id].format) {}

  void write(const Site& site) const override {
    site.kernel.include("bins.hpp");
    const auto sink = [&](const char* name, const auto&... more) {
      return instance(name, site.strips(), site.kernel.slot_of(id_), pixel_type(format_),
                      site.needed.width(), site.needed.height(), literal(reduce_.skips_hidden),
                      more...) +
             "()";
    };
    if (format_.type == Type::u8)
      return site.kernel.run(sink("ByteHistogram", copies()), site.block, site.inputs[0],
                             site.scratch);
    site.kernel.run(sink("ExactSums"), site.block, site.inputs[0]);
  }

 private:
  /// More would leave too little room for the tile.
  [[nodiscard]] int copies() const { return format_.channels == 1 ? kLanes : 4; }

  [[nodiscard]] double cost(int rows) const override { return 20 + 14 * rows; }

  void complete(Work& work) const override {
    work.reads[0] = work.covered;
    if (format_.type == Type::u8) work.scratch_bytes = 256 * format_.channels * 4 * copies();
    work.cost += 400;  // to clear the block's bins, and add them to the frame's
  }

  Reduce reduce_;
  NodeId id_;
  Format format_;
};

class SumsStage final : public StripStage {
 public:
  SumsStage(const Reduce& reduce, NodeId id, const Format& format)
      : StripStage({format.pixel_bytes(), kLanes * format.pixel_bytes(), format.pixel_bytes(), 1}),
        reduce_(reduce),
        id_(id),
        format_(format) {}

  void write(const Site& site) const override {
    KernelWriter& kernel = site.kernel;
    kernel.include("reduce.hpp");
    const bool has_cells = reduce_.columns > 1 || reduce_.rows > 1;
    const std::string type =
        instance(has_cells ? "ReduceCells" : "Reduce", site.strips(), kernel.slot_of(id_),
                 pixel_type(format_), site.needed.width(), site.needed.height(), sums_type());
    kernel.run(has_cells ? kernel.argument(type, device::GridData{reduce_.columns, reduce_.rows})
                         : type + "()",
               site.block, site.inputs[0], site.scratch);
  }

 private:
  [[nodiscard]] std::string sums_type() const {
    const std::string pixel = pixel_type(format_);
    const char* skips_hidden = literal(reduce_.skips_hidden);
    if (reduce_.term == Term::moments) return instance("Moments", pixel, skips_hidden);
    if (reduce_.term == Term::finite_extremes)
      return instance("FiniteExtremes", pixel, skips_hidden);
    if (reduce_.term == Term::nonzero) return instance("Nonzero", pixel);
    if (reduce_.term == Term::sobel_energy && format_.type != Type::f32)
      return instance("WholeSobelEnergy", to_string(format_.type));
    return instance("Neighbourhood", pixel, concat("Term(", static_cast<int>(reduce_.term), ')'));
  }

  [[nodiscard]] int totals() const { return totals_per_cell(reduce_, format_); }

  [[nodiscard]] double cost(int rows) const override {
    const Reach around = reach(reduce_);
    return 20 + (rows + around.height() - 1) * 3 * around.width() + rows * 4 * totals();
  }

  void complete(Work& work) const override {
    const Reach around = reach(reduce_);
    work.reads[0] = work.covered.grown(
        {around.left * pixel_bytes(), around.top, around.right * pixel_bytes(), around.bottom});
    work.scratch_bytes = kScratchPerTotal * totals();
    work.cost += 40 * totals();
  }

  Reduce reduce_;
  NodeId id_;
  Format format_;
};

}  // namespace

std::unique_ptr<Stage> make_stage(const Reduce& reduce, const Subject& subject) {
  const Graph& graph = subject.graph;
  const NodeId id = subject.id;
  const Format& format = graph[id].format;
  const bool has_cells = reduce.columns > 1 || reduce.rows > 1;
  if (reduce.term == Term::histogram || reduce.term == Term::exact_sum) {
    expect(!has_cells, "bins for the whole frame");
    // See kernels/histogram.hpp for those.
    if (reduce.term == Term::histogram && format.type != Type::u8) return nullptr;
    return std::make_unique<BinsStage>(graph, id);
  }
  if (reduce.term == Term::neighbour_differences && format.type == Type::u8 && !has_cells) {
    return std::make_unique<DifferencesStage>(id);
  }
  return std::make_unique<SumsStage>(reduce, id, format);
}

}  // namespace pixfuse::cuda
