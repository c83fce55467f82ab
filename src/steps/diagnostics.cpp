#include "steps/diagnostics.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"

namespace pixfuse::steps {
namespace {

constexpr std::size_t kContextBytes = 36;
constexpr std::size_t kLongestWord = 40;

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

std::size_t character_start(std::string_view text, std::size_t at, std::size_t lowest) {
  while (at > lowest && at < text.size() && continues_character(text[at])) --at;
  return at;
}

std::size_t columns(std::string_view text) {
  return text.size() - std::count_if(text.begin(), text.end(), continues_character);
}

std::string printable(std::string_view text) {
  std::string shown(text);
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return shown;
}

/// Insertions, deletions, changes and swaps of neighbours each count as one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector table(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  std::iota(table[0].begin(), table[0].end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    table[i][0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      table[i][j] = std::min({table[i - 1][j] + 1, table[i][j - 1] + 1,
                              table[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        table[i][j] = std::min(table[i][j], table[i - 2][j - 2] + 1);
      }
    }
  }
  return table[a.size()][b.size()];
}

}  // namespace

void fail_at(std::string_view text, Span span, const std::string& message) {
  const std::string_view earlier = text.substr(0, span.begin);
  const std::size_t line_begin = earlier.rfind('\n') + 1;  // npos + 1 is 0
  const std::size_t line_end = std::min(text.find_first_of("\r\n", span.begin), text.size());

  const std::size_t mark_end =
      character_start(text, std::min({span.end, line_end, span.begin + kLongestWord}), span.begin);
  const std::size_t from = character_start(
      text, span.begin - std::min(span.begin - line_begin, kContextBytes), line_begin);
  const std::size_t to =
      character_start(text, std::min(line_end, mark_end + kContextBytes), mark_end);

  const std::string before =
      concat(from > line_begin ? "..." : "", Span{from, span.begin}.in(text));
  const std::string_view marked = Span{span.begin, mark_end}.in(text);
  const std::string line =
      concat(before, marked, Span{mark_end, to}.in(text), to < line_end ? "..." : "");
  const bool several_lines =
      line_begin > 0 || text.find_first_not_of("\r\n", line_end) != text.npos;
  const std::string place =
      several_lines ? concat("line ", std::count(earlier.begin(), earlier.end(), '\n') + 1, ": ")
                    : "";
  fail(Category::pipeline, place, message, "\n  ", printable(line), "\n  ",
       std::string(columns(before), ' '), '^',
       std::string(std::max<std::size_t>(columns(marked), 1) - 1, '~'));
}

std::string quoted(std::string_view word) {
  const std::size_t shown = character_start(word, std::min(word.size(), kLongestWord), 0);
  return concat('\'', printable(word.substr(0, shown)), shown < word.size() ? "...'" : "'");
}

std::string one_of(const std::vector<std::string>& names) {
  std::string list;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i > 0) list += i + 1 == names.size() ? " or " : ", ";
    list += names[i];
  }
  return list;
}

std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& names) {
  const std::string typed = lower_case(word.substr(0, kLongestWord));
  std::optional<std::string> best;
  std::size_t least = std::max<std::size_t>(typed.size() / 3, 1) + 1;
  for (const std::string& name : names) {
    const bool abbreviates = typed.size() >= 3 && name.starts_with(typed);
    const std::size_t distance = abbreviates ? 1 : edit_distance(typed, name);
    if (distance < least) {
      least = distance;
      best = name;
    }
  }
  return best;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& names) {
  const auto near = nearest(word, names);
  return near ? concat("did you mean '", *near, "'?") : concat("use ", one_of(names));
}

std::string lower_case(std::string_view word) {
  std::string lower(word);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

}  // namespace pixfuse::steps
