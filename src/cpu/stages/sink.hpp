// The end of every chain: it pulls the rows of a strip, and stores or measures them.
#pragma once

#include <memory>

#include "core/executor.hpp"
#include "cpu/stages/stage.hpp"

namespace pixfuse::cpu {

class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  /// Does one strip of one of the job's frames. A measurement adds to the frame's value.
  virtual void run(const Job& job, Index frame, Index column, const Region& region) = 0;
};

std::unique_ptr<Sink> store_sink(StagePtr input);
std::unique_ptr<Sink> reduce_sink(StagePtr input, const plan::Operation& operation,
                                  const Kernels& kernels);

}  // namespace pixfuse::cpu
