#include <utility>

#include "core/interrupt.hpp"
#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {
namespace {

class Interruptible final : public Stage {
 public:
  Interruptible(StagePtr input, Index rows_per_check)
      : input_(std::move(input)), rows_per_check_(rows_per_check) {}

  void start(const Frame& frame, const Region& region) override { input_->start(frame, region); }

  const Byte* produce(Index y, Byte* out) override {
    if (++unchecked_rows_ == rows_per_check_) {
      unchecked_rows_ = 0;
      stop_if_interrupted();
    }
    return input_->produce(y, out);
  }

  [[nodiscard]] bool gives_rows_in_place() const override { return input_->gives_rows_in_place(); }

 private:
  StagePtr input_;
  Index rows_per_check_;
  Index unchecked_rows_ = 0;
};

}  // namespace

StagePtr interruptible_stage(StagePtr input, Index rows_per_check) {
  return std::make_unique<Interruptible>(std::move(input), rows_per_check);
}

}  // namespace pixfuse::cpu
