// The user's stage and camera.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "focus/process.hpp"
#include "pixfuse/image.hpp"
#include "pixfuse/io.hpp"
#include "pixfuse/video.hpp"

namespace pixfuse::cli {

struct RigArguments {
  std::string move;
  std::string grab;
  std::string camera;
  VideoReadOptions mode;  ///< Of the camera.
  std::string format = "tif";
  double settle = 0;
  double timeout = 30;
};

/// Every digit that it takes to give the same number back, and no exponent.
std::string position_text(double position);

class Rig {
 public:
  /// Checks the commands and opens the camera, so that nothing moves if one of them is wrong.
  Rig(const RigArguments& arguments, ReadOptions picks, const Options& limits);
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig();

  void move_to(double position);
  /// A frame that was taken after the stage had settled.
  Image grab();

  /// What is known of the stage's position, for when something has gone wrong.
  [[nodiscard]] std::string whereabouts() const;

 private:
  Image grab_from_camera();
  Image grab_by_command();

  RigArguments arguments_;
  ReadOptions reading_;
  Words move_;
  Words grab_;
  std::optional<VideoReader> camera_;
  std::filesystem::path folder_;  ///< For the files of `grab_`.
  int frames_ = 0;
  std::optional<double> position_;
  std::optional<double> target_;  ///< Of a move that has not succeeded.
};

}  // namespace pixfuse::cli
