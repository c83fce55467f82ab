#pragma once

#include <optional>

#include "engine/recent.hpp"
#include "engine/runner.hpp"
#include "pixfuse/pipeline.hpp"
#include "steps/step.hpp"

namespace pixfuse {

struct Prepared::State {
  State(Runner runner, std::optional<Options> fallback, const Pipeline& pipeline,
        const Format& input, const Options& options);

  /// `memory` is as `outputs_for` takes it.
  template <class... Memory>
  void run(const ConstView& frames, const RunOptions& given, const Memory&... memory) const;
  void run_call(Call call, const RunOptions& given) const;
  /// For an input of another size, or other numbers. `outputs` are for the prepared graph.
  void run_changed(const ConstView& frames, std::span<const View> outputs,
                   const RunOptions& given) const;
  /// For a call of the pipeline that stands in for one of this.
  [[nodiscard]] Options options_for(const RunOptions& given) const;
  /// A caller prepares for a size and type, and a file may then bring its own white level. Such an
  /// input gets a plan of its own. Null for any other.
  [[nodiscard]] std::shared_ptr<const State> for_other_meaning(const Format& format) const;

  Runner runner;
  /// Where `auto` chose a GPU: the threads and the memory for the CPU, should it have to take over.
  std::optional<Options> fallback;
  Format input;
  steps::Bindings fixed;

  Pipeline pipeline;
  Options options;
  mutable Recent<Meaning, std::shared_ptr<const State>, 4> by_meaning;
};

}  // namespace pixfuse
