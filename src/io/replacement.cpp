#include "io/replacement.hpp"

#include "io/metadata/native.hpp"

namespace pixfuse::io {

std::vector<std::string> losses_in_place(Reader& reader, const Pipeline& pipeline,
                                         const Options& options, const WriteOptions& /*saving*/) {
  Native all;
  for (std::int64_t page = 0; page < reader.pages(); ++page) {
    reader.seek(page);
    PageInfo info = reader.peek();
    info.format.width = info.full_size.width;
    info.format.height = info.full_size.height;
    const Metadata after = metadata_after(pipeline, info.format, std::move(info.metadata), options);
    for (std::string& loss : Native::unpack(after.native).losses) all.lose(std::move(loss));
  }
  reader.seek(0);
  return all.losses;
}

}  // namespace pixfuse::io
