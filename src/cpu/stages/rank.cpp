// The least or greatest of a rectangle: down each column first, then along the row.
#include <utility>
#include <vector>

#include "cpu/stages/ladder.hpp"
#include "cpu/stages/padded_row.hpp"
#include "cpu/stages/window_rows.hpp"

namespace pixfuse::cpu {
namespace {

class RankStage final : public Stage {
 public:
  RankStage(StagePtr input, const plan::Operation& operation, FoldKernel<Byte> fold)
      : fold_(fold),
        input_(std::move(input), operation),
        rows_(input_.footprint().y.side()),
        columns_(input_.footprint(), operation.input.channels),
        along_(fold, input_.footprint().x.side(), operation.input.channels) {}

  void start(const Strip& strip, const Region& region) override {
    input_.start(strip, region);
    columns_.start(region.columns);
    along_.start(columns_.covered(), region.columns.size());
  }

  const Byte* produce(Index y, Byte* out) override {
    Index next = y - input_.footprint().y.before;
    for (const Byte*& row : rows_) row = input_.row(next++);
    fold_(rows_, columns_.inside(), input_.samples());
    columns_.pad();
    along_.run(out);
    return out;
  }

 private:
  FoldKernel<Byte> fold_;
  WindowRows input_;
  std::vector<const Byte*> rows_;
  PaddedRow<Byte> columns_;
  Ladder<Byte> along_;
};

}  // namespace

StagePtr rank_stage(StagePtr input, const plan::Operation& operation, const Kernels& kernels) {
  const bool least = std::get<Rank>(operation.primitive).keep == Rank::Keep::least;
  return std::make_unique<RankStage>(std::move(input), operation,
                                     least ? kernels.least : kernels.greatest);
}

}  // namespace pixfuse::cpu
