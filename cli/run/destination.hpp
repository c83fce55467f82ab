#pragma once

#include <cstdint>
#include <optional>

#include "run/context.hpp"

namespace pixfuse::cli {

/// The output of one task, if it has any. Dropping it before `commit` leaves nothing behind. A full
/// disk is a `FatalError`.
class Destination {
 public:
  /// It is made before the input is read.
  Destination(const RunContext& context, std::size_t index, Task task);

  /// Throws unless the format can hold such pages. Gives about how many bytes writing one takes,
  /// the page included.
  [[nodiscard]] std::int64_t check(const Format& page, const Stack& stack) const;

  void add(const ConstView& page, Metadata metadata, const Stack& stack);
  void commit();

 private:
  [[nodiscard]] WriteOptions options_for(const Format& page) const;
  void open(const Format& page, const Stack& stack);

  const RunContext& context_;
  std::size_t index_;
  Task task_;
  Fingerprint source_;
  std::optional<Writer> writer_;
  bool loses_exif_ = false;
};

/// Runs `work`, which writes, and makes a full disk a `FatalError`.
template <class Work>
void stopping_if_full(Work work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.category() == Category::limit) throw FatalError(error);
    throw;
  }
}

/// With its parents. A full disk is an error of category `limit`.
void create_folder(const std::filesystem::path& folder);

}  // namespace pixfuse::cli
