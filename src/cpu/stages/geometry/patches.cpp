#include <algorithm>

#include "cpu/stages/primitives.hpp"

namespace pixfuse::cpu {
namespace {

/// `T` is any type of a sample's size.
template <class T>
class PatchesStage final : public Stage {
 public:
  explicit PatchesStage(const Operation& operation)
      : patches_(operation.as<Patches>()),
        node_(operation.input_id(0)),
        channels_(operation.input().channels),
        is_sideways_(operation.is_sideways()) {}

  void start(const Frame& frame, const Region& region) override {
    source_ = frame.place(node_);
    columns_ = region.columns;
  }

  /// It copies the part of each line of a patch that the strip has. Only the result can be
  /// sideways, and then a row has one sample of each patch.
  const Byte* produce(Index y, Byte* out) override {
    T* to = row_of<T>(out);
    const auto row = static_cast<int>(y);
    Patches::Place origin = patches_.origin(row);
    for (auto x = static_cast<int>(columns_.begin); x < columns_.end;) {
      if (is_sideways_) origin = patches_.origin(x);
      const Patches::Place offset = patches_.offset(is_sideways_ ? row : x);
      const Index count =
          is_sideways_ ? 1 : std::min<Index>(patches_.size - offset.x, columns_.end - x);
      const T* from = row_of<T>(source_.data + (origin.y + offset.y) * source_.pitch) +
                      Index{origin.x + offset.x} * channels_ + offset.channel;
      for (Index i = 0; i < count; ++i) *to++ = from[i * channels_];
      x += static_cast<int>(count);
    }
    return out;
  }

 private:
  Patches patches_;
  NodeId node_;
  int channels_;
  bool is_sideways_;
  Place source_;
  Span columns_;
};

}  // namespace

StagePtr make_stage(const Patches& /*patches*/, StageInputs /*inputs*/,
                    const Operation& operation) {
  StagePtr stage;
  with_one_of<u8, u16, f32>(number_of(operation.input().type), [&]<class T>(T) {
    stage = std::make_unique<PatchesStage<T>>(operation);
  });
  return stage;
}

Cost cost_of(const Patches& /*patches*/, const Node& /*node*/, const Format& input) {
  return {kScalarStep, real(sample_bytes(input.type))};
}

PassMemory memory_of(const Patches& /*patches*/, const Extent& /*extent*/) { return {}; }

void transpose(Patches& /*patches*/) {}

}  // namespace pixfuse::cpu
