#include "io/sequence.hpp"

#include <utility>

#include "io/containers.hpp"
#include "io/window.hpp"

namespace pixfuse::io {
namespace {

[[noreturn]] void fail_nested(const Readable& format, std::int64_t index) {
  fail(Category::unsupported, "this is several ", format.name, " files in a row, and file ", index,
       " has several pages of its own; save each under its own name");
}

/// Hands each file to a decoder of its own, from memory.
class SequenceDecoder final : public Decoder {
 public:
  SequenceDecoder(Source& source, const Readable& format, const ReadOptions& options,
                  std::vector<std::int64_t> edges)
      : window_(source), format_(format), options_(options), edges_(std::move(edges)) {}

  [[nodiscard]] Stack stack() const override { return {.planes = std::ssize(edges_) - 1}; }

  Header select(std::int64_t page) override {
    decoder_.reset();
    const std::int64_t bytes = edges_[page + 1] - edges_[page];
    check_held_whole("a page", bytes, options_.max_memory);
    file_.emplace(std::as_bytes(std::span(window_.at(edges_[page], bytes))));
    decoder_ = format_.open(*file_, options_);
    if (decoder_->stack().pages() > 1) fail_nested(format_, page);
    Header header = decoder_->select(0);
    header.scratch_bytes += bytes;
    return header;
  }

  void read_extras(Metadata& metadata, Native& native) override {
    decoder_->read_extras(metadata, native);
    if (container_for(format_.name).has(trait::kPages))
      native.lose("the separate files in it, which would become one");
  }
  void check_length() override { decoder_->check_length(); }
  [[nodiscard]] int scratch_images() const override { return decoder_->scratch_images(); }
  std::optional<Size> shrink(Size least) override { return decoder_->shrink(least); }
  void decode(const View& stored) override { decoder_->decode(stored); }
  [[nodiscard]] bool turns() const override { return decoder_->turns(); }
  void decode_turned(const View& upright, int orientation) override {
    decoder_->decode_turned(upright, orientation);
  }

 private:
  Window window_;
  Readable format_;
  const ReadOptions& options_;
  std::vector<std::int64_t> edges_;  ///< Where each file starts, and then where the last one ends.
  std::optional<Source> file_;
  std::unique_ptr<Decoder> decoder_;
};

}  // namespace

std::unique_ptr<Decoder> open_decoder(Source& source, const Readable& format,
                                      const ReadOptions& options) {
  std::unique_ptr<Decoder> first = format.open(source, options);
  Window window(source);
  std::vector<std::int64_t> edges{0};
  while (const std::optional<std::int64_t> end = first->end_of_file(edges.back())) {
    std::int64_t next = window.skip_padding(*end);
    if (next > *end && window.at(next - 1, 2) == "\xFF\xD8") --next;  // JPEG starts like padding
    const auto start = std::as_bytes(std::span(window.at(next, kProbeBytes)));
    if (next <= edges.back() || probe(start).name != format.name) break;
    if (first->stack().pages() > 1) fail_nested(format, 0);
    edges.push_back(next);
  }
  if (edges.size() == 1) return first;
  edges.push_back(source.size());
  return std::make_unique<SequenceDecoder>(source, format, options, std::move(edges));
}

}  // namespace pixfuse::io
