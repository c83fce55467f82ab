#pragma once

#include <memory>

#include "jobs/context.hpp"

namespace pixfuse::jobs {

/// Takes the images of one route to its output: the pages of an image file, a clip, or numbered
/// images. Dropping it before `commit` leaves no unfinished file. Errors name the file.
class Sink {
 public:
  /// Call it before the input is opened, since it notes which version of that the result is made
  /// of.
  static std::unique_ptr<Sink> open(const JobContext& context, std::size_t index,
                                    const Route& route);

  virtual ~Sink() = default;

  /// Takes what it needs from the source. In place, throws if content would
  /// be lost.
  virtual void follow(Source& source) = 0;

  /// Throws unless the format can hold such frames. Gives about how many bytes writing one takes,
  /// the frame included.
  [[nodiscard]] virtual std::int64_t check(const Format& result) const = 0;

  virtual void add(const ConstView& result, const Frame& frame, const Metadata& metadata) = 0;
  virtual void commit() = 0;
};

}  // namespace pixfuse::jobs
