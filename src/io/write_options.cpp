// The text form of `WriteOptions`.
#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "core/fail.hpp"
#include "pixfuse/io.hpp"

namespace pixfuse {
namespace {

template <class Value>
struct Choice {
  std::string_view name;
  Value value;
};

constexpr auto kSubsamplings = std::to_array<Choice<Subsampling>>(
    {{"444", Subsampling::yuv444}, {"422", Subsampling::yuv422}, {"420", Subsampling::yuv420}});
constexpr auto kCompressions = std::to_array<Choice<Compression>>({
    {"none", Compression::none},
    {"deflate", Compression::deflate},
    {"lzw", Compression::lzw},
    {"packbits", Compression::packbits},
    {"zstd", Compression::zstd},
    {"g3", Compression::g3},
    {"g4", Compression::g4},
});
constexpr auto kTruths = std::to_array<Choice<bool>>({{"true", true}, {"false", false}});

template <class Choices>
auto choose(std::string_view name, std::string_view text, const Choices& choices) {
  std::string known;
  for (const auto& choice : choices) {
    if (choice.name == text) return choice.value;
    known += concat(known.empty() ? "" : ", ", choice.name);
  }
  const bool is_level = name == "compression" && text.size() == 1 && std::isdigit(text[0]) != 0;
  fail(Category::argument, name, " is one of ", known, ", not '", text, "'",
       is_level ? "; a level is given as effort=1 to effort=9" : "");
}

int whole_number(std::string_view name, std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) {
    fail(Category::argument, name, " takes a whole number, not '", text, "'");
  }
  return value;
}

std::string tidied(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  std::string word(text.substr(0, text.find_last_not_of(' ') + 1));
  for (char& c : word) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return word;
}

void set_option(WriteOptions& options, std::string_view item) {
  const std::size_t equals = item.find('=');
  const std::string name = tidied(item.substr(0, equals));
  std::string value = equals == item.npos ? "" : tidied(item.substr(equals + 1));
  if (name == "quality") {
    options.quality = whole_number(name, value);
  } else if (name == "subsampling") {
    std::erase(value, ':');  // as in 4:2:0
    options.subsampling = choose(name, value, kSubsamplings);
  } else if (name == "lossless") {
    options.lossless = equals == item.npos || choose(name, value, kTruths);
  } else if (name == "ome") {
    options.ome = equals == item.npos || choose(name, value, kTruths);
  } else if (name == "compression") {
    options.compression = choose(name, value, kCompressions);
  } else if (name == "effort") {
    options.effort = whole_number(name, value);
  } else if (name == "bits") {
    options.bits = whole_number(name, value);
  } else if (!name.empty() || equals != item.npos) {
    fail(Category::argument, "there is no option '", name,
         "' for saving; there are quality, subsampling, lossless, compression, effort, bits and "
         "ome");
  }
}

}  // namespace

WriteOptions WriteOptions::parse(std::string_view text) {
  WriteOptions options;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    set_option(options, text.substr(start, end - start));
    start = end + 1;
  }
  return options;
}

}  // namespace pixfuse
