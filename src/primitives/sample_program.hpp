// A pixel program that does the same to every channel, seen as a program for one sample.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "primitives/program.hpp"

namespace pixfuse {

/// A number for each channel of a result.
using PerChannel = std::array<float, kMaxChannels>;

/// Stands for one instruction of each channel. They differ only in what they load.
struct SampleInstruction : Instruction {
  std::array<int, kMaxChannels> channels = {};  ///< In place of `channel`.
  PerChannel constants = {};                    ///< In place of `constant`.
};

/// Its result is its last value.
struct SampleProgram {
  std::vector<SampleInstruction> code;
  int channels = 1;

  /// Whether each channel of the result loads the channel with its own index.
  [[nodiscard]] bool is_own_channel(const SampleInstruction& load) const;
  /// Whether it is a constant that is the same for all channels, to the bit.
  [[nodiscard]] bool is_uniform(const SampleInstruction& constant) const;
  /// Whether no channel looks at another, so that a row of pixels is just a row of samples.
  [[nodiscard]] bool keeps_channels_apart() const;
};

/// Nothing if the channels are computed in different ways, or depend on their pixel's place or on
/// an open number.
std::optional<SampleProgram> per_sample(const PixelProgram& program);

/// The same, if each result is one function of the same channel of the first image, and of nothing
/// else. For integer samples, a lookup table can then stand in for the program.
std::optional<SampleProgram> as_function_of_sample(const PixelProgram& program);

/// The same, but each channel may have constants of its own.
std::optional<SampleProgram> as_function_for_each_channel(const PixelProgram& program);

/// The results of such a function for the samples from 0 to `count - 1`.
std::vector<float> tabulate(const SampleProgram& function, int count, int channel = 0);

}  // namespace pixfuse
