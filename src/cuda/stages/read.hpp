// See kernels/read.hpp.
#pragma once

#include <optional>

#include "cuda/stages/columns.hpp"
#include "cuda/stages/stage.hpp"
#include "plan/addressing.hpp"

namespace pixfuse::cuda {

class ReadStage final : public Stage {
 public:
  /// A thread gives `words_in_flight` registers to loads that are under way.
  ReadStage(NodeId id, const Format& stored, int words_in_flight);

  void fold(const Remap& remap) { addressing_.fold(remap); }
  /// Prepares for one more packed point, unless its result for the fills cannot be known.
  bool take_point(const Node& point);
  /// Surrounds the tile with a window's border.
  void pad(const Border& border, const Reach& reach);
  /// Sends the chunks straight to where this node is stored, if its rows allow.
  void bypass_tile_to(NodeId id) { bypass_ = id; }

  [[nodiscard]] bool takes_points() const override { return true; }
  [[nodiscard]] Work plan(const Region& needed, double points_cost) const override;
  void write(const Site& site) const override;

 private:
  [[nodiscard]] int ratio() const { return stored_.pixel_bytes() / format_.pixel_bytes(); }
  [[nodiscard]] bool shuffles() const;
  [[nodiscard]] device::Interior interior(const Region& tile) const;
  [[nodiscard]] int row(std::int64_t y) const;
  [[nodiscard]] ChunkPlaces chunk(std::int64_t first_byte) const;
  [[nodiscard]] std::vector<device::Fill> fills() const;

  NodeId id_;
  Format stored_;
  Format format_;  ///< Of a pixel after the points.
  int words_in_flight_;
  plan::Addressing addressing_;
  Reach reach_;
  std::optional<NodeId> bypass_;
};

}  // namespace pixfuse::cuda
