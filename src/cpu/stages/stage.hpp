// A pass is a tree of stages, each of which pulls rows from those before it.
#pragma once

#include <any>
#include <memory>
#include <span>

#include "cpu/kernels/kernels.hpp"
#include "cpu/region.hpp"
#include "cpu/stages/rows/coming_rows.hpp"

namespace pixfuse::cpu {

/// Where a node's result lies in memory: its frames, or their totals or values as a row each.
struct Place {
  Byte* data = nullptr;
  Index pitch = 0;
  Index frame_pitch = 0;  ///< 0 if one frame serves all.
};

/// What all the stages of a pass are working on.
struct Frame {
  std::span<const Place> places;  ///< By node.
  Index index;
  ComingRows* coming = nullptr;  ///< The thread's own. Stages always get one.

  /// With only this frame.
  [[nodiscard]] Place place(NodeId node) const {
    const Place& all = places[node];
    return {all.data + index * all.frame_pitch, all.pitch};
  }
};

/// A stage holds buffers, so it serves one thread at a time.
class Stage {
 public:
  Stage() = default;
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  virtual ~Stage() = default;

  /// Gets ready to give a region of its result, and starts each stage before it once.
  virtual void start(const Frame& frame, const Region& region) = 0;

  /// Gives the region's part of row `y`. Rows are asked for once each, from the top, unless the
  /// stage and all before it keep nothing from row to row (see `Pass::gives_any_row`).
  ///
  /// Returns `out` after filling it, or else a place where the row is already, and stays for as
  /// long as it can be needed. `out` must lie in a `Buffer` if the region is narrower than
  /// `kLeastRun`.
  virtual const Byte* produce(Index y, Byte* out) = 0;

  /// After `start`: whether `produce` needs no `out`, since every row is in memory already.
  [[nodiscard]] virtual bool gives_rows_in_place() const { return false; }
};

using StagePtr = std::unique_ptr<Stage>;

/// A node, as the stages for it are made. All that it refers to outlives them.
struct Operation {
  const Graph& graph;
  NodeId id;
  const Kernels& kernels;
  std::any& shared;
  Orientation orientation;

  [[nodiscard]] bool is_sideways() const { return orientation == Orientation::sideways; }

  template <class Kind>
  [[nodiscard]] const Kind& as() const {
    return std::get<Kind>(graph[id].primitive);
  }
  [[nodiscard]] NodeId input_id(int index) const { return graph[id].inputs[index]; }
  [[nodiscard]] const Format& input(int index = 0) const { return graph[input_id(index)].format; }
  [[nodiscard]] const Format& output() const { return graph[id].format; }
  [[nodiscard]] Window window() const { return {graph[id], input()}; }

  /// Tables that all threads share. They are made with the pass's first stages, before it runs.
  template <class Make>
  [[nodiscard]] const auto& tables(Make make) const {
    if (!shared.has_value()) shared = make();
    return *std::any_cast<decltype(make())>(&shared);
  }
};

/// Gives a node that lies in memory, interleaved even if it is stored as planes.
StagePtr read_stage(NodeId node, const Format& format, Orientation orientation,
                    const Kernels& kernels);

/// Gives the operation's input at any place, outside the image too, as `wrap` repeats it.
StagePtr wrap_stage(StagePtr input, const Operation& operation);

/// Lets a caller pass over rows of an input that must make them all.
StagePtr skipping_stage(StagePtr input);

/// Gives the input's rows, and after every so many throws if the call has been interrupted.
StagePtr interruptible_stage(StagePtr input, Index rows_per_check);

}  // namespace pixfuse::cpu
