#include "io/destination.hpp"

#include <ostream>

#include "core/fail.hpp"

namespace pixfuse::io {

Destination::Destination(const std::filesystem::path& path) : pending_(path) {
  if (!pending_->can_seek()) open_spool(false);
}

Destination::Destination(std::vector<std::byte>& bytes) : bytes_(&bytes) { open_spool(true); }

Destination::Destination(std::ostream& stream) : stream_(&stream) { open_spool(false); }

void Destination::open_spool(bool in_memory) {
  if (!in_memory) spool_ = open_temporary();
  if (!spool_) spool_ = open_in_memory(spooled_);
}

void Destination::deliver(const void* bytes, std::size_t count) {
  const auto size = static_cast<std::int64_t>(count);
  if (pending_) return Sink(pending_->file()).write(bytes, size);
  try {
    if (stream_->write(static_cast<const char*>(bytes), size).flush()) return;
  } catch (const std::ios_base::failure&) {
    // The caller has asked the stream to throw, but has been promised an `Error`.
  }
  fail(Category::file, "the output stream has failed");
}

void Destination::commit(bool sync) {
  if (spool_) flush(file());
  if (bytes_ != nullptr) {
    *bytes_ = std::move(spooled_);
  } else if (!spooled_.empty()) {
    deliver(spooled_.data(), spooled_.size());
  } else if (spool_) {
    if (fseeko(file(), 0, SEEK_SET) != 0) fail_with_errno();
    std::vector<std::byte> block(1 << 18);
    while (const std::size_t count = std::fread(block.data(), 1, block.size(), file()))
      deliver(block.data(), count);
    if (std::ferror(file()) != 0) fail_with_errno();
  }
  if (pending_) pending_->commit(sync);
}

}  // namespace pixfuse::io
