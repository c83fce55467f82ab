#include "jobs/journal_format.hpp"

#include <charconv>
#include <cinttypes>
#include <cstdio>

namespace pixfuse::jobs {
namespace {

constexpr std::size_t kFieldBytes = 17;  // with its space
constexpr std::string_view kKindLetters = "ofpt";

std::string hex_field(std::uint64_t value) {
  char text[kFieldBytes + 1];
  std::snprintf(text, sizeof text, "%016" PRIx64 " ", value);
  return text;
}

std::uint64_t take_field(std::string_view& line) {
  std::uint64_t value = 0;
  std::from_chars(line.data(), line.data() + kFieldBytes, value, 16);
  line.remove_prefix(kFieldBytes);
  return value;
}

/// Takes CHECK off the line. False unless it is right, and more than `bytes` follow it.
bool take_check(std::string_view& line, std::size_t bytes) {
  if (line.size() <= kFieldBytes + bytes) return false;
  const Fingerprint check = take_field(line);
  return check == of_text(line);
}

std::string unescaped(std::string_view text) {
  std::string name;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool escaped = text[i] == '\\' && i + 1 < text.size();
    if (escaped) ++i;
    name += escaped && text[i] == 'n' ? '\n' : text[i];
  }
  return name;
}

}  // namespace

std::string line_of(const JournalEntry& entry) {
  const Record& record = entry.record;
  std::string rest{static_cast<char>(record.kind), ' '};
  rest += hex_field(record.recipe) + hex_field(record.source) + hex_field(record.stamp) +
          hex_field(record.size) + hex_field(record.content);
  for (const char c : entry.name)
    rest += c == '\\' ? "\\\\" : c == '\n' ? "\\n" : std::string(1, c);
  return '\n' + hex_field(of_text(rest)) + rest;
}

std::optional<JournalEntry> parse_entry(std::string_view line) {
  if (!take_check(line, 2 + 5 * kFieldBytes)) return std::nullopt;
  if (line[1] != ' ' || kKindLetters.find(line[0]) == line.npos) return std::nullopt;
  const auto kind = static_cast<Record::Kind>(line[0]);
  line.remove_prefix(2);
  const Record record{kind,
                      take_field(line),
                      take_field(line),
                      take_field(line),
                      static_cast<std::int64_t>(take_field(line)),
                      take_field(line)};
  return JournalEntry{unescaped(line), record};
}

bool is_later_header(std::string_view line) {
  return line.starts_with("pixfuse journal ") && line != "pixfuse journal 1" &&
         !kJournalHeader.starts_with(line);
}

std::optional<std::pair<std::string, FirstRecord>> parse_first_entry(std::string_view line) {
  if (!take_check(line, 4 * kFieldBytes) || line[1] == ' ') return std::nullopt;
  const FirstRecord record{take_field(line), take_field(line), take_field(line), take_field(line)};
  return std::pair(unescaped(line), record);
}

// Version 1 recorded a file twice: with no stamp before it took its name, and with one afterwards.
// Only a file in place had a content, which in the first record was the original's. A recipe of 0
// withdrew the name.
std::optional<Record> migrate(const FirstRecord& first, const FileState& file) {
  if (first.recipe == 0) return std::nullopt;
  const bool in_place = first.content != 0;
  const bool pending = first.stamp == 0;
  const bool unchanged = file.is_file() && of_text(size_and_time(file.status())) == first.stamp;
  Record record{in_place ? Record::Kind::in_place : Record::Kind::output,
                first.recipe,
                first.source,
                file.stamp(),
                file.status().st_size,
                first.content};
  if (unchanged) return record;
  if (in_place && !pending) {  // it may have been copied or renamed
    record.stamp = kNoFile;
    record.size = Record::kUnknownSize;
    return record;
  }
  if (!pending || !file.is_file()) return std::nullopt;
  // The run died between the two. An output may be the older one, so it must not count as up to
  // date. In place, what is not the original is the result.
  if (!in_place) record.source = kNoFile;
  if (in_place && (record.content = file.content()) == first.content) return std::nullopt;
  return record;
}

}  // namespace pixfuse::jobs
