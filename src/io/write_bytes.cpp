#include <cstdio>

#include "core/fail.hpp"
#include "core/path.hpp"
#include "io/pending_file.hpp"
#include "pixfuse/io.hpp"

namespace pixfuse {

void write_bytes(const std::filesystem::path& path, std::span<const std::byte> bytes) {
  checked_path(path.native());
  try {
    io::PendingFile pending(path);
    if (!bytes.empty() && std::fwrite(bytes.data(), bytes.size(), 1, pending.file()) != 1) {
      io::fail_with_errno();
    }
    pending.commit(false);
  } catch (const Error& error) {
    throw error.reworded(concat("cannot write ", path.native(), ": ", error.what()));
  }
}

}  // namespace pixfuse
