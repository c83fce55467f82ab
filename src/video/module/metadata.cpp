#include "video/module/metadata.hpp"

extern "C" {
#include <libavutil/avstring.h>
}

#include <set>

#include "video/bytes.hpp"
#include "video/module/audit.hpp"
#include "video/module/side_data.hpp"

namespace pixfuse::video {
namespace {

/// What FFmpeg reports of an MP4's own structure.
constexpr std::string_view kIsoTags = "major_brand,minor_version,compatible_brands,vendor_id";
/// The tags that MP4 and MOV both have a box for.
constexpr std::string_view kBoxedTags =
    "title,artist,album,date,comment,genre,copyright,description,encoder,creation_time,timecode";

/// Whether a tag of the video track describes the packets that were replaced.
bool is_of_old_packets(std::string_view key) {
  return key.starts_with("_statistics") || key.starts_with("number_of_") ||
         is_among(key.substr(0, key.find('-')), "bps,duration,alpha_mode,stereo_mode,rotate");
}

bool has_distinct_numbers(std::span<AVStream* const> streams) {
  std::set<int> numbers;
  return std::ranges::all_of(streams, [&](const AVStream* stream) {
    return is_preview(*stream) || (stream->id > 0 && numbers.insert(stream->id).second);
  });
}

}  // namespace

Metadata::Metadata(const EncodeRequest& request, Original& original, Muxer& muxer, Remarks& remarks)
    : request_(request), original_(original), muxer_(muxer), remarks_(remarks) {
  const AVFormatContext& source = original.demuxer().container();
  if (!request.whole && source.nb_chapters > 0) remarks.lose("the chapters, whose times change");
  if (is_among(original.extension(), "mp4,mov") && muxer.is_iso() && muxer.can_seek() &&
      has_distinct_numbers(original.demuxer().streams())) {
    muxer.graft(boxes_.emplace(request, original.video().id, remarks));
    return;
  }
  AVDictionary*& tags = muxer.container().metadata;
  copy_tags(source.metadata, tags, false);
  for (const auto& [key, value] : tags_of(tags)) {
    if (muxer.is_iso() && !is_among(lower_case(key), kBoxedTags)) {
      muxer.options().append("movflags", "+use_metadata_tags");
    }
  }
  if (const auto created = tag_of(tags, "creation_time"); created && request.extension == "avi") {
    av_dict_set(&tags, "date", created->c_str(), AV_DICT_DONT_OVERWRITE);
  }
  if (request.whole) copy_chapters();
  if (request.extension == "ts") copy_programme();
  if (request.purpose == Purpose::replacement) {
    audit_container();
  } else if (!muxer.is_iso() && !muxer.is_matroska() && request.extension != original.extension()) {
    remarks.lose(concat("the tags that .", request.extension, " has no place for"));
  }
}

void Metadata::audit_container() {
  const std::string& from = original_.extension();
  const std::shared_ptr<Input> file = original_.open();
  if (from != request_.extension) {
    const AVInputFormat& format = *original_.demuxer().container().iformat;
    std::string successor = request_.extension;
    for (char& letter : successor) letter = static_cast<char>(av_toupper(letter));
    return remarks_.lose(concat("its container, ",
                                format.long_name ? format.long_name : format.name, ", with ",
                                successor, " in its place under the old name"));
  }
  if (muxer_.is_matroska()) audit_matroska(*file, remarks_);
  if (from == "avi") audit_avi(*file, remarks_);
  if (from == "ts") audit_transport_stream(*file, remarks_);
  if (muxer_.is_iso()) remarks_.lose("the boxes of tracks that share a number");
}

void Metadata::copy_tags(const AVDictionary* from, AVDictionary*& to, bool of_video) {
  const bool from_iso = is_among(original_.extension(), "mp4,mov");
  for (const auto& [key, value] : tags_of(from)) {
    const std::string name = lower_case(key);
    if ((from_iso && is_among(name, kIsoTags)) || (of_video && is_of_old_packets(name)) ||
        (name == "timecode" && !request_.whole) || name.starts_with("coverart") ||
        name == "metadata_block_picture") {
      continue;
    }
    if (request_.inspector->names_location(key) || request_.inspector->states_location(value)) {
      if (request_.strip_gps) continue;
      remarks_.has_location |=
          muxer_.is_iso() || muxer_.is_matroska() ||
          (request_.extension == "avi" && !request_.inspector->names_location(key));
    }
    check(av_dict_set(&to, key.c_str(), value.c_str(), 0), kCannotWrite);
  }
}

void Metadata::copy_chapters() {
  const AVFormatContext& source = original_.demuxer().container();
  AVFormatContext& result = muxer_.container();
  if (source.nb_chapters == 0) return;
  if (!muxer_.is_iso() && !muxer_.is_matroska()) return remarks_.lose("the chapters");
  result.chapters =
      static_cast<AVChapter**>(allocated(av_calloc(source.nb_chapters, sizeof(AVChapter*))));
  for (const AVChapter* from : std::span(source.chapters, source.nb_chapters)) {
    auto* to = static_cast<AVChapter*>(allocated(av_mallocz(sizeof(AVChapter))));
    result.chapters[result.nb_chapters++] = to;
    // The result's times count from its first frame or sound.
    const std::int64_t shift =
        std::max<std::int64_t>(original_.demuxer().start(from->time_base), 0);
    to->id = from->id;
    to->time_base = from->time_base;
    to->start = std::max<std::int64_t>(from->start - shift, 0);
    to->end = std::max(from->end - shift, to->start);
    copy_tags(from->metadata, to->metadata, false);
  }
}

void Metadata::copy_programme() {
  const AVFormatContext& source = original_.demuxer().container();
  if (source.nb_programs == 0) return;
  if (source.nb_programs > 1) remarks_.lose("a second programme");
  const AVProgram& programme = *source.programs[0];
  copy_tags(programme.metadata, muxer_.container().metadata, false);
  if (programme.id > 0) muxer_.options().set("mpegts_service_id", concat(programme.id));
}

bool Metadata::may_hold_location(const AVStream& from) {
  switch (from.codecpar->codec_type) {
    case AVMEDIA_TYPE_SUBTITLE: return original_.states_location(from, *request_.inspector);
    case AVMEDIA_TYPE_ATTACHMENT:
      return from.codecpar->codec_id != AV_CODEC_ID_TTF &&
             from.codecpar->codec_id != AV_CODEC_ID_OTF &&
             !contains(tag_of(from.metadata, "mimetype").value_or(""), "font");
    default:
      // Apple's timed metadata lists its keys.
      if (boxes_ && codec_tag_of(from) == "mebx") {
        return request_.inspector->names_location(boxes_->description_of(from.id));
      }
      return !is_timing_track(from);
  }
}

void Metadata::describe(const AVStream& from, AVStream& to) {
  const bool is_video = &from == &original_.video();
  copy_tags(from.metadata, to.metadata, is_video);
  to.disposition = from.disposition;
  if (grafts() || (request_.extension == "ts" && original_.extension() == "ts")) to.id = from.id;
  if (!is_video) {
    for (const AVPacketSideData& side : side_data_of(from))
      set_side_data(to, side.type, text_of(side.data, side.size));
  }
  // Some tags tell players more than the codec does, as `hvc1` does for Apple's.
  const AVCodecParameters& source = *from.codecpar;
  if (request_.extension == original_.extension() && to.codecpar->codec_tag == 0 &&
      to.codecpar->codec_id == source.codec_id &&
      is_among(codec_tag_of(from), "hvc1,XVID,DIVX,DX50")) {
    to.codecpar->codec_tag = source.codec_tag;
  }
}

void Metadata::describe_video(const AVCodecContext& encoder, AVStream& to) {
  describe(original_.video(), to);
  if (tag_of(to.metadata, "encoder")) {
    av_dict_set(&to.metadata, "encoder", concat(LIBAVCODEC_IDENT " ", encoder.codec->name).c_str(),
                0);
  }
  copy_side_data(original_, encoder, muxer_, to, remarks_);
  if (request_.purpose == Purpose::replacement && original_.survey().has_block_additions &&
      !has_side_alpha(original_.video())) {
    remarks_.lose("the data beside its frames");
  }
}

}  // namespace pixfuse::video
