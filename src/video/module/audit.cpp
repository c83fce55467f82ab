#include "video/module/audit.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <set>
#include <string>

#include "video/bytes.hpp"

namespace pixfuse::video {
namespace {

constexpr const char* kTrailer = "the data after its end";
/// Real files nest less deeply than this.
constexpr int kDeepest = 8;

// Matroska's elements, by their numbers in RFC 9559.
constexpr std::uint64_t kSegment = 0x18538067;
constexpr std::uint64_t kCluster = 0x1F43B675;
constexpr std::uint64_t kEdition = 0x45B9;
constexpr std::uint64_t kChapter = 0xB6;
constexpr std::uint64_t kChapterTitle = 0x80;
constexpr std::uint64_t kTag = 0x7373;
constexpr std::uint64_t kTagName = 0x45A3;

/// Those whose children are looked at: the segment, its info, tracks, chapters, tags and files.
constexpr std::array<std::uint64_t, 15> kMatroskaParents{
    kSegment, 0x1549A966,    0x1654AE6B, 0xAE, 0xE0,   0xE1,       0x1043A770, kEdition,
    kChapter, kChapterTitle, 0x1254C367, kTag, 0x67C8, 0x1941A469, 0x61A7};
/// Those that FFmpeg carries over, or that only serve to store and find the frames.
constexpr auto kMatroskaKept = std::to_array<std::uint64_t>({
    0x1A45DFA3, 0x114D9B74, 0x1C53BB6B, kCluster, 0xEC,   0xBF,  // header, indexes, padding, CRC
    0xE7,       0xA3,       0xA0,       0xA7,     0xAB,          // in a cluster of unknown size
    0x2AD7B1,   0x4489,     0x4461,     0x7BA9,   0x4D80, 0x5741, 0x73A4,  // info
    0xD7,       0x73C5,     0x83,       0xB9,     0x88,   0x55AA, 0x55AB,   0x55AC,
    0x55AD,     0x55AE,     0x55AF,     0x9C,  // track
    0x6DE7,     0x6DF8,     0x23E383,   0x23314F, 0x55EE, 0x536E, 0x22B59C, 0x22B59D,
    0x86,       0x63A2,     0x258688,   0xAA,     0x56AA, 0x56BB, 0x6D80,  //
    0x9A,       0x9D,       0x53C0,     0xB0,     0xBA,   0x54B0, 0x54BA,   0x54B2,
    0x54B3,     0x2EB524,   0x55B0,     0x53B8,  // video
    0x7670,     0x2383E3,                        //
    0xB5,       0x78B5,     0x9F,       0x6264,  // sound
    0x45BC,     0x45DB,     0x73C4,     0x91,     0x92,   0x4598, 0x85,     0x437C,
    0x437D,                                                                // chapters
    0x63C0,     kTagName,   0x447A,     0x447B,   0x4484, 0x44B4, 0x4487,  // tags
    0x467E,     0x466E,     0x4660,     0x465C,   0x46AE,                  // attached files
});
/// Those that say nothing while they are 0: hidden or ordered chapters, and cropping.
constexpr std::array<std::uint64_t, 7> kMatroskaOff{0x45BD, 0x45DD, 0x98,  0x54AA,
                                                    0x54BB, 0x54CC, 0x54DD};

class MatroskaAudit {
 public:
  MatroskaAudit(Input& file, Remarks& remarks) : file_(file), remarks_(remarks) {}

  void walk(std::uint64_t parent, std::int64_t at, std::int64_t end, int depth) {
    std::set<std::uint64_t> seen;
    if (parent == kTag) tag_names_.clear();
    while (at < end) {
      // The count of leading zeros gives the length of an element's number, and of its size.
      const std::string header = bytes_at(file_, at, 12);
      const auto length_at = [&](std::size_t place) -> std::size_t {
        return std::countl_zero(static_cast<std::uint8_t>(number_at(header, place, 1))) + 1;
      };
      const std::size_t id_bytes = length_at(0);
      const std::size_t size_bytes = length_at(id_bytes);
      const std::uint64_t id = number_at(header, 0, id_bytes);
      const std::int64_t unknown = (std::int64_t{1} << 7 * std::min<int>(size_bytes, 8)) - 1;
      std::int64_t size = number_at(header, id_bytes, size_bytes) & unknown;
      at += static_cast<std::int64_t>(id_bytes + size_bytes);
      if (size == unknown) size = id == kCluster ? 0 : end - at;
      const bool after_end = depth == 0 && seen.contains(kSegment);
      if (after_end || id_bytes > 4 || size_bytes > 8 || size > end - at) {
        return remarks_.lose(depth == 0 ? kTrailer : "a damaged element");
      }

      const bool again = !seen.insert(id).second;
      if (again && id == kEdition) remarks_.lose("a second edition of its chapters");
      if (again && id == kChapterTitle) remarks_.lose("chapter titles in a second language");
      if (id == kChapter && parent == kChapter) remarks_.lose("nested chapters");
      look_at(id, at, size, depth);
      at += size;
    }
  }

 private:
  void look_at(std::uint64_t id, std::int64_t at, std::int64_t size, int depth) {
    const auto content = [&] { return bytes_at(file_, at, std::min<std::int64_t>(size, 256)); };
    if (id == kTagName && !tag_names_.insert(content()).second) {
      remarks_.lose("a second value of the tag " + quoted_name(content()));
    }
    if (std::ranges::count(kMatroskaParents, id) > 0 && depth < kDeepest) {
      return walk(id, at, at + size, depth + 1);
    }
    if (std::ranges::count(kMatroskaKept, id) > 0) return;
    if (std::ranges::count(kMatroskaOff, id) > 0 && is_zeros(content())) return;
    std::array<char, 16> number{};
    std::snprintf(number.data(), number.size(), "%X", static_cast<unsigned>(id));
    remarks_.lose(std::string("the Matroska element 0x") + number.data());
  }

  Input& file_;
  Remarks& remarks_;
  std::set<std::string> tag_names_;
};

/// The chunks that only serve to store and find the frames, and a track's name.
constexpr std::string_view kAviStructure = "movi,idx1,avih,strh,strf,strn,indx,vprp,odml";
/// The tags that FFmpeg writes.
constexpr std::string_view kAviTags =
    "IARL,IART,IAS1,IAS2,IAS3,IAS4,IAS5,IAS6,IAS7,IAS8,IAS9,ICMS,ICMT,ICOP,ICRD,ICRP,IDIM,IDPI,"
    "IENG,IGNR,IKEY,ILGT,ILNG,IMED,INAM,IPLT,IPRD,IPRT,ITRK,ISBJ,ISFT,ISHP,ISMP,ISRC,ISRF,ITCH";

void walk_avi(Input& file, std::string_view parent, std::int64_t at, std::int64_t end, int depth,
              Remarks& remarks) {
  while (at < end) {
    const std::string header = bytes_at(file, at, 12);
    std::string name = header.substr(0, 4);
    const std::string reversed(header.rbegin(), header.rend());
    const auto size = static_cast<std::int64_t>(number_at(reversed, header.size() - 8, 4));
    if (header.size() < 8 || size > end - at - 8 || (depth == 0 && name != "RIFF")) {
      return remarks.lose(depth == 0 ? kTrailer : "a damaged chunk");
    }
    if (name == "RIFF" || name == "LIST") name = header.substr(8);

    bool kept = is_among(name, parent == "INFO" ? kAviTags : kAviStructure);
    if (is_among(name, "AVI ,AVIX,hdrl,strl,INFO") && depth < kDeepest) {
      walk_avi(file, name, at + 12, at + 8 + size, depth + 1, remarks);
      kept = true;
    } else if (name == "JUNK") {
      // Writers keep room for OpenDML's indexes in it, but cameras hide their notes there.
      const std::string content = bytes_at(file, at + 8, std::min<std::int64_t>(size, 1 << 20));
      kept = parent == "strl" || content.starts_with("odml") || is_zeros(content);
    }
    if (!kept) remarks.lose("the chunk " + quoted_name(name));
    at += 8 + size + size % 2;
  }
}

}  // namespace

void audit_matroska(Input& file, Remarks& remarks) {
  MatroskaAudit(file, remarks).walk(0, 0, *file.size(), 0);
}

void audit_avi(Input& file, Remarks& remarks) { walk_avi(file, "", 0, *file.size(), 0, remarks); }

void audit_transport_stream(Input& file, Remarks& remarks) {
  constexpr std::int64_t kPacket = 188;
  const std::int64_t size = *file.size();
  if (bytes_at(file, 0, 1) != "G" || bytes_at(file, kPacket, 1) != "G") {
    remarks.lose("its container, whose packets are not those of a .ts file");
  } else if (size % kPacket != 0 || bytes_at(file, size - kPacket, 1) != "G") {
    remarks.lose(kTrailer);
  }
}

}  // namespace pixfuse::video
