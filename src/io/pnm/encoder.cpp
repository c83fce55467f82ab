// Writing Netpbm's PBM, PGM and PPM. They are binary, unless they replace a plain file.
#include <cstring>

#include "core/numbers.hpp"
#include "io/codec.hpp"
#include "io/little_endian.hpp"
#include "io/rows.hpp"
#include "io/samples.hpp"
#include "io/text.hpp"
#include "primitives/types.hpp"

namespace pixfuse::io {
namespace {

constexpr std::byte kBlack{0};

/// How a page is stored.
struct PnmForm {
  bool plain = false;
  bool bitmap = false;
  int channels = 1;  ///< With three for a gray page, each sample is repeated.
  std::uint32_t white = 255;
  bool scales = true;  ///< Whether samples are scaled from their type's full range to `white`.
};

/// Whether the levels up to `most` hold the page, as nearly as reading's rounding allows.
bool holds_levels(const ConstView& page, int most) {
  const auto fits = [&](std::byte sample) {
    const int level = std::to_integer<int>(sample);
    return std::abs(((level * most + 127) / 255 * 255 + most / 2) / most - level) <= 1;
  };
  bool holds = true;
  for_each_span(page, [&](auto levels) { holds = holds && std::ranges::all_of(levels, fits); });
  return holds;
}

bool has_sample_above(const ConstView& page, std::uint32_t level) {
  bool found = false;
  for_each_span(page, [&](std::span<const std::byte> rows) {
    for (std::size_t at = 0; at < rows.size() && !found; at += 2)
      found = little_endian_at(as_text(rows), at, 2) > level;
  });
  return found;
}

PnmForm form_for(const ConstView& page, const Native& native, const Output& output) {
  const Format& format = page.format();
  const bool stays_colour = output.extension == "ppm" && native.number("channels") != 1;
  PnmForm form{native.number("plain") != 0, output.options.bits == 1,
               stays_colour ? 3 : format.channels, static_cast<std::uint32_t>(white(format.type))};
  // A maximum value under 256 would mean one byte for a sample.
  if (const float own = format.white().value_or(0); own > 255 && own < white(format.type)) {
    const auto level = static_cast<std::uint32_t>(own);
    if (!has_sample_above(page, level)) return {form.plain, false, form.channels, level, false};
    output.remarks.note("some samples lie above the white of ", level,
                        ", so the maximum value is 65535");
    return form;
  }
  const auto source_white = static_cast<int>(native.number("white"));
  if (source_white == 0 || output.options.bits) return form;
  if (native.number("bitmap") != 0) {
    form.bitmap =
        format.channels == 1 && format.type == Type::u8 && holds_samples({.bits = 1}, page);
    if (!form.bitmap) output.remarks.note_wider(1, 8 * sample_bytes(format.type));
  } else if ((source_white > 255) == (format.type == Type::u16)) {
    // From 255 levels on, rounding to them costs no more than any 8-bit file does.
    if (source_white >= 255 || holds_levels(page, source_white)) {
      form.white = source_white;
    } else {
      output.remarks.note("the result no longer fits a maximum value of ", source_white,
                          ", so that is now 255");
    }
  }
  return form;
}

std::string header_of(const PnmForm& form, const Format& format,
                      const std::vector<std::string>& comments) {
  const int kind = (form.plain ? 1 : 4) + (form.bitmap ? 0 : (form.channels == 1 ? 1 : 2));
  std::string header = concat('P', kind, '\n');
  for (std::string_view rest : comments) {
    for (std::string_view line; !rest.empty(); rest = skip(rest, line.size() + 1)) {
      line = rest.substr(0, rest.find_first_of({"\r\n\0", 3}));
      header += concat("# ", line, '\n');
    }
  }
  return concat(header, format.width, ' ', format.height, '\n',
                form.bitmap ? "" : concat(form.white, '\n'));
}

/// Netpbm asks for lines of at most 70 characters.
template <class Sample>
void write_as_text(std::span<const Sample> samples, std::size_t in_row, Sink& sink) {
  constexpr std::size_t kInLine = 11;
  std::string text;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const std::size_t written = i % in_row + 1;
    text += concat(samples[i], written % kInLine == 0 || written == in_row ? '\n' : ' ');
  }
  sink.write(text);
}

template <class Sample>
void write_samples(const ConstView& page, const PnmForm& form, Sink& sink) {
  const Format& format = page.format();
  const auto full = static_cast<std::uint32_t>(white(format.type));
  std::vector<Sample> samples;
  for_each_span(page, [&](std::span<const std::byte> rows) {
    const int repeats = form.channels / format.channels;
    samples.resize(rows.size() / sizeof(Sample) * repeats);
    std::memcpy(samples.data(), rows.data(), rows.size());
    for (std::size_t i = samples.size(); repeats > 1 && i-- > 0;) samples[i] = samples[i / repeats];
    if (form.bitmap) {
      for (Sample& sample : samples) sample = sample == 0 ? 1 : 0;
    } else if (form.scales && form.white != full) {
      for (Sample& sample : samples)
        sample = static_cast<Sample>((sample * form.white + full / 2) / full);
    }
    if (form.plain) {
      write_as_text<Sample>(samples, format.width * form.channels, sink);
    } else {
      swap_bytes(std::as_writable_bytes(std::span(samples)), sizeof(Sample));
      sink.write(as_text(std::as_bytes(std::span(samples))));
    }
  });
}

void write_bits(const ConstView& page, Sink& sink) {
  const Format& format = page.format();
  const std::int64_t pitch = ceil_div(format.width, 8);
  const std::int64_t band = rows_in_band(pitch, format.height);
  std::vector<std::byte> bits(band * pitch);
  for_each_band(format.height, band, [&](std::int64_t top, std::int64_t rows) {
    pack_bits({page.row(top), page.pitch()}, kBlack, format.width, rows, {bits.data(), pitch});
    sink.write(bits.data(), rows * pitch);
  });
}

class PnmEncoder final : public Encoder {
 public:
  explicit PnmEncoder(const Output& output) : output_(output) {}

  void add(const ConstView& page, const Metadata& metadata, const Native& native) override {
    PnmForm form = form_for(page, native, output_);
    if (form.bitmap) form.channels = 1;
    output_.sink.write(header_of(form, page.format(), metadata.comments));
    if (form.bitmap && !form.plain) return write_bits(page, output_.sink);
    (page.format().type == Type::u8 ? write_samples<std::uint8_t>
                                    : write_samples<std::uint16_t>)(page, form, output_.sink);
  }

 private:
  Output output_;
};

}  // namespace

std::unique_ptr<Encoder> pnm_encoder(const Output& output) {
  return std::make_unique<PnmEncoder>(output);
}

}  // namespace pixfuse::io
