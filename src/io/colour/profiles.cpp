#include "io/colour/profiles.hpp"

#include <lcms2.h>

#include <cmath>

#include "core/interrupt.hpp"
#include "core/out_of_memory.hpp"
#include "io/codec.hpp"
#include "io/colour/cms_context.hpp"
#include "io/rows.hpp"
#include "io/text.hpp"

namespace pixfuse::io {
namespace {

template <auto Release>
struct CmsRelease {
  void operator()(auto* handle) const { Release(handle); }
};
using CmsProfile = std::unique_ptr<void, CmsRelease<cmsCloseProfile>>;
using CmsCurve = std::unique_ptr<cmsToneCurve, CmsRelease<cmsFreeToneCurve>>;
using CmsText = std::unique_ptr<cmsMLU, CmsRelease<cmsMLUfree>>;

constexpr auto kOriginTag = static_cast<cmsTagSignature>(0x7066756F);  // "pfuo"
/// ICC's type for bytes: its name, four zeros, and the flag for binary.
constexpr std::string_view kDataType{"data\0\0\0\0\0\0\0\1", 12};

CmsProfile open_profile(const CmsContext& context, std::span<const std::byte> bytes) {
  return CmsProfile(cmsOpenProfileFromMemTHR(context.get(), bytes.data(),
                                             static_cast<cmsUInt32Number>(bytes.size())));
}

CmsCurve build_curve(const CmsContext& context, const ToneCurve& curve) {
  if (!curve.function) return CmsCurve(cmsBuildGamma(context.get(), curve.gamma));
  std::array<cmsUInt16Number, 1024> table{};
  for (std::size_t i = 0; i < table.size(); ++i) {
    const double light = curve.function(static_cast<double>(i) / (table.size() - 1));
    table[i] = static_cast<cmsUInt16Number>(std::lround(65'535 * std::clamp(light, 0.0, 1.0)));
  }
  return CmsCurve(cmsBuildTabulatedToneCurve16(context.get(), table.size(), table.data()));
}

std::vector<std::byte> bytes_of_profile(cmsHPROFILE profile) {
  cmsUInt32Number size = 0;
  if (cmsSaveProfileToMem(profile, nullptr, &size) == 0) fail_out_of_memory();
  std::vector<std::byte> bytes(size);
  if (cmsSaveProfileToMem(profile, bytes.data(), &size) == 0) fail_out_of_memory();
  // A fixed date, the first of January 2000, so that a run gives the same bytes each time.
  constexpr std::size_t kDateAt = 24;
  constexpr std::string_view kDate{"\x07\xD0\0\1\0\1\0\0\0\0\0\0", 12};
  std::ranges::copy(std::as_bytes(std::span(kDate)), &bytes[kDateAt]);
  return bytes;
}

}  // namespace

std::vector<std::byte> make_profile(const char* name,
                                    const std::optional<Chromaticities>& chromaticities,
                                    const ToneCurve& curve, std::string_view origin) {
  const CmsContext context;
  const CmsCurve built = build_curve(context, curve);
  const CmsText description(cmsMLUalloc(context.get(), 1));
  if (!built || !description) fail_out_of_memory();
  const CmsProfile profile([&] {
    if (!chromaticities) return cmsCreateGrayProfileTHR(context.get(), cmsD50_xyY(), built.get());
    const auto at = [&xy = *chromaticities](int i) { return cmsCIExyY{xy[i], xy[i + 1], 1}; };
    const cmsCIExyY white = at(0);
    const cmsCIExyYTRIPLE primaries{at(2), at(4), at(6)};
    const std::array curves{built.get(), built.get(), built.get()};
    return cmsCreateRGBProfileTHR(context.get(), &white, &primaries, curves.data());
  }());
  if (!profile) return {};
  const std::string tag = concat(kDataType, origin);
  if (cmsMLUsetASCII(description.get(), "en", "US", name) == 0 ||
      cmsWriteTag(profile.get(), cmsSigProfileDescriptionTag, description.get()) == 0 ||
      (!origin.empty() && cmsWriteRawTag(profile.get(), kOriginTag, tag.data(),
                                         static_cast<cmsUInt32Number>(tag.size())) == 0))
    fail_out_of_memory();
  return bytes_of_profile(profile.get());
}

std::string origin_of_profile(std::span<const std::byte> profile) {
  constexpr std::size_t kTagTableBytes = 512;  // of those that are made here
  if (!contains(as_text(profile).substr(0, kTagTableBytes), "pfuo")) return {};
  const CmsContext context(std::ssize(profile));
  const CmsProfile opened = open_profile(context, profile);
  if (!opened) return {};
  std::string tag(
      std::min<std::size_t>(cmsReadRawTag(opened.get(), kOriginTag, nullptr, 0), profile.size()),
      '\0');
  tag.resize(cmsReadRawTag(opened.get(), kOriginTag, tag.data(),
                           static_cast<cmsUInt32Number>(tag.size())));
  return std::string(skip(tag, kDataType.size()));
}

std::string name_of_profile(std::span<const std::byte> profile) {
  const CmsContext context(std::ssize(profile));
  const CmsProfile opened = open_profile(context, profile);
  std::array<char, 256> name{};
  if (opened)
    cmsGetProfileInfoASCII(opened.get(), cmsInfoDescription, "en", "US", name.data(), name.size());
  return name.data();
}

std::vector<std::byte> adobe_rgb_profile() {
  return make_profile("Compatible with Adobe RGB (1998)",
                      Chromaticities{0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06},
                      {563.0 / 256});
}

ToSrgb::ToSrgb(std::shared_ptr<CmsContext> context, void* transform)
    : context_(std::move(context)), transform_(transform, cmsDeleteTransform) {}

std::optional<ToSrgb> ToSrgb::through(std::span<const std::byte> profile, const Source& source) {
  if (profile.empty()) return std::nullopt;
  const auto context = std::make_shared<CmsContext>(std::ssize(profile));
  const CmsProfile from = open_profile(*context, profile);
  if (!from) return std::nullopt;
  const CmsProfile srgb(cmsCreate_sRGBProfileTHR(context->get()));
  if (!srgb) fail_out_of_memory();
  const cmsUInt32Number samples =
      BYTES_SH(sample_bytes(source.type)) | EXTRA_SH(source.has_alpha ? 1 : 0);
  const cmsUInt32Number rgb = COLORSPACE_SH(PT_RGB) | CHANNELS_SH(3) | samples;
  const cmsUInt32Number cmyk =
      COLORSPACE_SH(PT_CMYK) | CHANNELS_SH(4) | FLAVOR_SH(source.is_inverted ? 1 : 0) | samples;
  const cmsUInt32Number gray = COLORSPACE_SH(PT_GRAY) | CHANNELS_SH(1) | samples;
  // The table that would stand in for RGB of 16 bits is far less exact than its samples.
  const bool is_exact = source.is_gray || (source.type == Type::u16 && !source.is_cmyk);
  void* transform = cmsCreateTransformTHR(
      context->get(), from.get(), source.is_cmyk ? cmyk : (source.is_gray ? gray : rgb), srgb.get(),
      rgb, INTENT_PERCEPTUAL, cmsFLAGS_COPY_ALPHA | (is_exact ? cmsFLAGS_NOOPTIMIZE : 0));
  return transform == nullptr ? std::nullopt : std::optional(ToSrgb(context, transform));
}

void ToSrgb::convert(const std::byte* from, std::int64_t pixels, std::byte* to) const {
  const auto pixel_bytes = [](cmsUInt32Number format) -> std::int64_t {
    return std::int64_t{T_BYTES(format)} * (T_CHANNELS(format) + T_EXTRA(format));
  };
  const std::int64_t from_bytes = pixel_bytes(cmsGetTransformInputFormat(transform_.get()));
  const std::int64_t to_bytes = pixel_bytes(cmsGetTransformOutputFormat(transform_.get()));
  for_each_band(pixels, 1 << 16, [&](std::int64_t first, std::int64_t count) {
    stop_if_interrupted();
    cmsDoTransform(transform_.get(), from + first * from_bytes, to + first * to_bytes,
                   static_cast<cmsUInt32Number>(count));
  });
}

bool is_like_srgb(std::span<const std::byte> profile) {
  const std::optional<ToSrgb> to_srgb = ToSrgb::through(profile, {});
  if (!to_srgb) return false;
  // A ramp of gray, and pale colours. Near black, a tiny shift of a pure colour is several levels.
  std::vector<std::uint8_t> before;
  for (std::uint8_t level = 5; level < 245; level += 15) before.insert(before.end(), 3, level);
  before.insert(before.end(), {230, 90, 90, 90, 230, 90, 90, 90, 230});
  std::vector<std::uint8_t> after(before.size());
  to_srgb->convert(reinterpret_cast<const std::byte*>(before.data()), std::ssize(before) / 3,
                   reinterpret_cast<std::byte*>(after.data()));
  return std::ranges::equal(before, after, [](int a, int b) { return std::abs(a - b) <= 1; });
}

}  // namespace pixfuse::io
