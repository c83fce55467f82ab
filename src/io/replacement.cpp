#include "io/replacement.hpp"

#include "io/metadata/native.hpp"
#include "io/palette.hpp"

namespace pixfuse::io {

std::vector<std::string> losses_in_place(Reader& reader, const Pipeline& pipeline,
                                         const Options& options, const WriteOptions& saving) {
  Native all;
  for (std::int64_t page = 0; page < reader.pages(); ++page) {
    reader.seek(page);
    PageInfo info = reader.peek();
    info.format.width = info.full_size.width;
    info.format.height = info.full_size.height;
    const Metadata after = metadata_after(pipeline, info.format, std::move(info.metadata), options);
    Native native = Native::unpack(after.native);
    for (std::string& loss : native.losses) all.lose(std::move(loss));
    if (native.number(kReadAsIndices) != 0 &&
        (saving.bits || !holds_indices(pipeline.output_format(info.format, options))))
      all.lose(std::string(kPaletteLoss));
  }
  reader.seek(0);
  return all.losses;
}

}  // namespace pixfuse::io
