// The ends of a pass: they pull the rows of a strip, and store or measure them.
#pragma once

#include <memory>

#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  virtual void start(const Frame& frame, const Region& region) = 0;
  /// Called for each row of the region, from the top.
  virtual void take(Index y) = 0;
  /// Called after the thread's last strip.
  virtual void finish() {}
};

using SinkPtr = std::unique_ptr<Sink>;

/// `place` is an index into `Frame::places`.
SinkPtr store_sink(StagePtr input, NodeId place, const Format& format, Orientation orientation,
                   const Kernels& kernels);

/// Adds to the totals in the node's place.
SinkPtr reduce_sink(StagePtr input, const Operation& operation);
/// Its part for `Term::histogram`.
SinkPtr histogram_sink(StagePtr input, const Operation& operation);

}  // namespace pixfuse::cpu
