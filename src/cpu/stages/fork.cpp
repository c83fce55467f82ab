#include "cpu/stages/fork.hpp"

#include <cstring>
#include <utility>

#include "cpu/stages/rows/recent_rows.hpp"

namespace pixfuse::cpu {
namespace {

struct Trunk {
  RecentRows rows;
  int branches;
  int started = 0;
  Region wanted = {};
};

class Branch final : public Stage {
 public:
  explicit Branch(std::shared_ptr<Trunk> trunk) : trunk_(std::move(trunk)) {}

  void start(const Frame& frame, const Region& region) override {
    columns_ = region.columns;
    Region& wanted = trunk_->wanted;
    wanted = {hull(wanted.columns, region.columns), hull(wanted.rows, region.rows)};
    if (++trunk_->started < trunk_->branches) return;
    trunk_->started = 0;
    trunk_->rows.start(frame, std::exchange(wanted, {}));
  }

  const Byte* produce(Index y, Byte* out) override {
    RecentRows& rows = trunk_->rows;
    const Byte* part =
        rows.row(y) + (columns_.begin - rows.region().columns.begin) * rows.pixel_bytes();
    // A longer row may lie in an image, where a kernel must not run past a short part of it.
    if (columns_.size() >= kLeastRun) return part;
    std::memcpy(out, part, columns_.size() * rows.pixel_bytes());
    return out;
  }

 private:
  std::shared_ptr<Trunk> trunk_;
  Span columns_;
};

}  // namespace

std::vector<StagePtr> fork(StagePtr input, Index pixel_bytes, Index depth, int branches) {
  const auto trunk =
      std::make_shared<Trunk>(Trunk{{std::move(input), pixel_bytes, depth}, branches});
  std::vector<StagePtr> stages(branches);
  for (StagePtr& stage : stages) stage = std::make_unique<Branch>(trunk);
  return stages;
}

}  // namespace pixfuse::cpu
