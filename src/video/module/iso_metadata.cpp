#include "video/module/iso_metadata.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "video/bytes.hpp"

namespace pixfuse::video {
namespace {

constexpr std::string_view kXmpUuid =
    "\xBE\x7A\xCF\xCB\x97\xA9\x42\xE8\x9C\x71\x99\x94\x91\xE3\xAF\xAC";
constexpr std::string_view kMetadataBoxes = "udta,meta,uuid";
constexpr std::string_view kPreviewBoxes = "covr,cvru,thmb,THMB,mcvr,snal,tnal,pnot,PICT";
constexpr std::string_view kLocationBoxes = "\xA9xyz,loci,\xA9gpt,\xA9gyw,\xA9grl";
/// User data that is known to hold no location: that of 3GPP, QuickTime and Android phones.
constexpr std::string_view kPlainUserData =
    "titl,dscp,cprt,perf,auth,gnre,albm,yrrc,kywd,rtng,clsf,urat,coll,name,tnam,clfn,date,chpl,"
    "kind,tagc,hnti,hinf,WLOC,LOOP,SelO,AllF,smta,SDLN,smrd";
/// What a video track says of its look, and FFmpeg may not write.
constexpr std::string_view kLookBoxes = "gama,amve,mdcv,clli,chrm";

/// Brings a `fiel` box up to date. False if it no longer holds.
bool restate_fields(Box& box, Fields fields) {
  if (fields == Fields::mixed || box.data.size() != 2) return false;
  // After the count of fields comes their order: 1 or 6, with 8 more if they are interleaved.
  if (box.data[0] == 2 && fields != Fields::progressive)
    box.data[1] = static_cast<char>((box.data[1] & 8) | (fields == Fields::top_first ? 1 : 6));
  return true;
}

/// The mark by which an iPod accepts H.264.
bool is_ipod_mark(const Box& box) { return box.type == "uuid" && box.data.starts_with("kh@\xF2"); }

/// Of a creation or modification time, in `mvhd`, `tkhd` or `mdhd`. A duration has as many.
std::size_t time_bytes(const Box& header) { return header.data.starts_with('\1') ? 8 : 4; }

/// The field after the two times: a track's number, or a time scale.
std::int64_t field_after_times(const Box* header) {
  if (header == nullptr) return 0;
  return static_cast<std::int64_t>(number_at(header->data, 4 + 2 * time_bytes(*header), 4));
}

std::int64_t number_of(Box& track) { return field_after_times(track.find("tkhd")); }

void copy_times(const Box* from, Box* to) {
  if (from == nullptr || to == nullptr) return;
  for (const std::size_t which : {0, 1}) {
    const std::size_t read = time_bytes(*from);
    const std::size_t written = time_bytes(*to);
    to->data.replace(4 + which * written, written,
                     big_endian(number_at(from->data, 4 + which * read, read), written));
  }
}

/// Copies a track's flags, layer, group and volume, and with `geometry` its matrix and size.
void copy_presentation(const Box& from, Box& to, bool geometry) {
  constexpr std::size_t kLastFields = 52;
  constexpr std::size_t kBeforeMatrix = 8;
  if (from.data.size() < 4 + kLastFields) return;
  to.data.replace(1, 3, from.data, 1, 3);
  const std::size_t count = geometry ? kLastFields : kBeforeMatrix;
  to.data.replace(to.data.size() - kLastFields, count, from.data, from.data.size() - kLastFields,
                  count);
}

/// Gives `to` the children of these types that `from` has, in place of its own.
void replace_children(Box& from, Box& to, std::string_view types) {
  const auto chosen = [&](const Box& box) { return is_among(box.type, types); };
  std::erase_if(to.children(), chosen);
  std::ranges::copy_if(from.children(), std::back_inserter(to.inner), chosen);
}

std::vector<Box>& extensions_of(Box& video_entry) {
  constexpr std::size_t kVideoFields = 78;
  return video_entry.children(kVideoFields);
}

}  // namespace

IsoMetadata::IsoMetadata(const EncodeRequest& request, int video_track, Remarks& remarks)
    : request_(request), video_track_(video_track), remarks_(remarks) {
  read_file(*request.source());
  const bool from_quicktime = file_type_.empty() || file_type_.substr(8, 4) == "qt  ";
  same_dialect_ = from_quicktime == (request.extension == "mov");
  // The brands of a fragmented file promise fragments.
  if (!same_dialect_ || movie_.find("mvex") != nullptr) file_type_.clear();
  time_scale_ = field_after_times(movie_.find("mvhd"));

  allow_only(&movie_, concat("mvhd,iods,trak,mvex,", kMetadataBoxes));
  sift_metadata(movie_);
  sift_metadata(trailer_);
  for (Box& track : movie_.children()) {
    if (track.type == "trak") sift_track(track, number_of(track) == video_track);
  }
}

void IsoMetadata::read_file(Input& file) {
  constexpr std::int64_t kMostBytes = 1 << 28;
  constexpr std::int64_t kMostPadding = 1 << 20;
  constexpr std::int64_t kSignature = 256;  // some writers sign their padding
  for (std::int64_t at = 0; at < *file.size();) {
    const std::optional<BoxHeader> header =
        BoxHeader::parse(bytes_at(file, at, 16), *file.size() - at);
    if (!header) return remarks_.lose("the data after its end");
    const std::string& type = header->type;
    const std::int64_t size = header->size - header->header_size;
    const auto content = [&](std::int64_t most) {
      return bytes_at(file, at + header->header_size, std::min(size, most));
    };
    if (type == "ftyp" && size >= 8 && size <= kSignature) {
      file_type_ = Box{type, content(size)}.bytes();
    } else if (type == "moov" && movie_.data.empty() && size <= kMostBytes) {
      movie_.data = content(size);
    } else if (type == "uuid" && content(16) == kXmpUuid && size <= kMostBytes) {
      trailer_.children().push_back({type, content(size)});
    } else if (is_among(type, "free,skip,wide")) {
      if (size > kSignature && !is_zeros(content(kMostPadding))) lose({type});
    } else if (!is_among(type, "mdat,moof,mfra,sidx,ssix,styp") && !is_among(type, kPreviewBoxes)) {
      lose({type});
    }
    at += header->size;
  }
}

void IsoMetadata::lose(const Box& box) {
  if (is_among(box.type, "dvcC,dvvC,dvwC")) return remarks_.lose("Dolby Vision");
  remarks_.lose(box.type.empty() ? "a damaged box" : "the box " + quoted_name(box.type));
}

void IsoMetadata::allow_only(Box* parent, std::string_view types) {
  if (parent == nullptr) return;
  for (const Box& box : parent->children()) {
    const bool is_padding = is_among(box.type, "free,skip,wide");
    if (!is_among(box.type, types) && !is_padding && !is_ipod_mark(box)) lose(box);
  }
}

void IsoMetadata::sift_track(Box& track, bool is_video) {
  allow_only(&track, concat("tkhd,edts,mdia,tref,tapt,", kMetadataBoxes));
  allow_only(track.find("mdia"), "mdhd,hdlr,minf,elng");
  allow_only(track.find("mdia/minf"), "vmhd,smhd,nmhd,gmhd,sthd,hmhd,hdlr,dinf,stbl");
  allow_only(track.find("mdia/minf/stbl"),
             "stsd,stts,ctts,cslg,stss,stps,sdtp,stsc,stsz,stz2,stco,co64,sgpd,sbgp");
  sift_metadata(track);
  Box* entry = sample_entry(track);
  if (entry == nullptr) return;
  if (is_video) return sift_video_entry(track);
  if (track.find("mdia/minf/stbl/stsd")->inner.size() > 1) {
    remarks_.lose("a track whose format changes midway");
  }
  if (contains(entry->data, "SA3D") && !keeps_description(*entry)) {
    remarks_.lose("the layout of its spatial sound");
  }
}

bool IsoMetadata::keeps_description(const Box& sound_entry) const {
  return same_dialect_ && sound_entry.type == "mp4a";
}

void IsoMetadata::sift_video_entry(Box& track) {
  Box& entry = *sample_entry(track);
  extensions_of(entry);
  allow_only(&entry, concat("avcC,hvcC,av1C,vpcC,esds,d263,glbl,btrt,colr,pasp,fiel,clap,SmDm,CoLL,"
                            "ACLR,ADHR,APRG,ARES,",
                            kLookBoxes));
  states_colours_ = entry.find("colr") != nullptr;
  constexpr std::size_t kSizeField = 24;
  same_size_ = entry.data.size() > kSizeField &&
               entry.data.substr(kSizeField, 4) ==
                   big_endian(request_.image.width, 2) + big_endian(request_.image.height, 2);
}

void IsoMetadata::sift_metadata(Box& parent) {
  for (Box& box : parent.children()) {
    if (box.type == "meta") sift_items(box);
    if (box.type == "udta") {
      std::erase_if(box.children(), [&](Box& child) { return !keeps_user_data(child); });
    }
  }
  std::erase_if(parent.inner,
                [&](Box& box) { return box.type == "uuid" && !keeps_user_data(box); });
}

bool IsoMetadata::keeps_location() {
  remarks_.has_location |= !request_.strip_gps;
  return !request_.strip_gps;
}

bool IsoMetadata::keeps_user_data(Box& box) {
  if (is_among(box.type, kPreviewBoxes) || is_among(box.type, "free,skip")) return false;
  if (box.type == "XMP_") return keeps_xmp(box, 0);
  if (box.type == "uuid" && box.data.starts_with(kXmpUuid)) return keeps_xmp(box, kXmpUuid.size());
  if (box.type == "chpl" && !request_.whole) return false;
  if (box.type == "meta") {
    sift_items(box);
    return true;
  }
  if (is_among(box.type, kLocationBoxes)) return keeps_location();

  // A maker's own box is opaque. It goes along only if it cannot leak what was to be left out, and
  // a large one may hold a picture of an unknown kind.
  constexpr std::size_t kSmall = 1 << 15;
  const bool is_plain = box.type.starts_with('\xA9') || is_among(box.type, kPlainUserData);
  const bool is_harmless = !box.type.empty() && box.data.size() <= kSmall && !request_.strip_gps;
  if (request_.inspector->holds_picture(box.data) || (!is_plain && !is_harmless)) {
    lose(box);
    return false;
  }
  return !request_.inspector->states_location(box.data) || keeps_location();
}

bool IsoMetadata::keeps_xmp(Box& box, std::size_t start) {
  const CleanXmp clean =
      request_.inspector->clean_xmp(box.data.substr(start), request_.image, request_.strip_gps);
  for (const std::string& loss : clean.losses) remarks_.lose(loss);
  remarks_.has_location |= clean.has_location;
  box.data.replace(start, box.data.npos, clean.packet);
  return !clean.packet.empty();
}

void IsoMetadata::sift_items(Box& meta) {
  // It has a version in MP4, and none in QuickTime.
  meta.children(number_at(meta.data, 0, 4) == 0 ? 4 : 0);
  constexpr std::string_view kKnown = "hdlr,keys,ilst,mhdr,ctry,lang";
  allow_only(&meta, kKnown);
  std::erase_if(meta.inner, [&](const Box& box) { return !is_among(box.type, kKnown); });
  Box* items = meta.find("ilst");
  if (items == nullptr) return;

  // An item's type is its name, or else the number of its key, from 1.
  Box keys = meta.find("keys") != nullptr ? *meta.find("keys") : Box{};
  const std::vector<Box>& names = keys.children(8);
  std::erase_if(items->children(), [&](Box& item) {
    const std::uint64_t key = number_at(item.type, 0, 4) - 1;
    std::string name = key < names.size() ? names[key].data : item.type;
    if (const Box* own = item.type == "----" ? item.find("name") : nullptr) name = own->data;
    const std::string bytes = item.bytes();
    if (is_among(name, kPreviewBoxes) || contains(name, "artwork") ||
        request_.inspector->holds_picture(bytes)) {
      return true;
    }
    return (request_.inspector->names_location(name) ||
            request_.inspector->states_location(bytes)) &&
           !keeps_location();
  });
}

Box* IsoMetadata::track_numbered(std::int64_t number) {
  const auto found = std::ranges::find_if(
      movie_.children(), [&](Box& box) { return box.type == "trak" && number_of(box) == number; });
  return found == movie_.inner.end() ? nullptr : &*found;
}

std::string IsoMetadata::description_of(int track) {
  Box* found = track_numbered(track);
  const Box* entry = found == nullptr ? nullptr : sample_entry(*found);
  return entry == nullptr ? "" : entry->bytes();
}

std::string IsoMetadata::graft(Box movie) {
  std::vector<std::int64_t> numbers;
  for (Box& box : movie.children()) {
    if (box.type == "trak") numbers.push_back(number_of(box));
  }
  for (Box& box : movie.children()) {
    if (box.type == "trak") graft_track(box, numbers);
  }
  copy_times(movie_.find("mvhd"), movie.find("mvhd"));
  replace_children(movie_, movie, kMetadataBoxes);
  return movie.bytes() + trailer_.bytes();
}

void IsoMetadata::graft_track(Box& track, const std::vector<std::int64_t>& numbers) {
  Box* source = track_numbered(number_of(track));
  if (source == nullptr || sample_entry(*source) == nullptr) return;
  const bool is_video = number_of(track) == video_track_;
  copy_times(source->find("tkhd"), track.find("tkhd"));
  copy_times(source->find("mdia/mdhd"), track.find("mdia/mdhd"));
  copy_presentation(*source->find("tkhd"), *track.find("tkhd"), !is_video);
  replace_children(*source, track, concat("tref,", kMetadataBoxes));
  replace_children(*source->find("mdia"), *track.find("mdia"), "elng");

  // References to tracks that were left out go too.
  if (Box* references = track.find("tref")) {
    std::erase_if(references->children(), [&](Box& kind) {
      std::string kept;
      for (std::size_t at = 0; at + 4 <= kind.data.size(); at += 4) {
        if (std::ranges::count(numbers, number_at(kind.data, at, 4)) > 0)
          kept += kind.data.substr(at, 4);
      }
      kind.data = kept;
      return kept.empty();
    });
  }

  Box& entry = *sample_entry(track);
  const bool is_data = entry.type == kDataStandIn;
  if (const Box* handler = source->find("mdia/hdlr"); handler && (is_data || same_dialect_)) {
    *track.find("mdia/hdlr") = *handler;
  }
  // FFmpeg's own description of AAC would drop its channel layout, and call any sound stereo.
  if (is_data || (entry.type == "mp4a" && keeps_description(*sample_entry(*source)))) {
    entry = *sample_entry(*source);
    constexpr std::size_t kDataReference = 6;
    if (entry.data.size() >= 8) entry.data.replace(kDataReference, 2, big_endian(1, 2));
  }
  if (is_data) {
    Box& media = *track.find("mdia/minf");
    replace_children(*source->find("mdia/minf"), media, "gmhd,nmhd,sthd,hmhd");
    std::ranges::stable_partition(media.inner, [](Box& box) { return box.type.ends_with("hd"); });
  }
  if (!is_video) return;

  extensions_of(entry);
  for (Box box : extensions_of(*sample_entry(*source))) {
    const bool holds = is_among(box.type, kLookBoxes) || is_ipod_mark(box) ||
                       (same_size_ && box.type == "clap") ||
                       (box.type == "fiel" && restate_fields(box, request_.traits.fields));
    if (holds && entry.find(box.type) == nullptr) entry.inner.push_back(box);
  }
  if (same_size_ && source->find("tapt") != nullptr) replace_children(*source, track, "tapt");
}

}  // namespace pixfuse::video
