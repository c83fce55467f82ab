#include "steps/parser.hpp"

#include <algorithm>
#include <memory>
#include <optional>

#include "core/limits.hpp"

namespace pixfuse::steps {
namespace {

constexpr std::string_view kBlanks = " \t\r";
/// Blanks beside these do not end a word, so `10, 5` and `border = wrap` are one word each.
constexpr std::string_view kJoiners = ",/;=";
constexpr std::string_view kQuotes = "\"'";
/// More than any step has parameters.
constexpr std::size_t kMostWords = 64;

class Parser {
 public:
  /// `depth` counts the brackets around the span.
  Parser(std::shared_ptr<const std::string> source, Span span, int depth, const Files* files)
      : source_(std::move(source)),
        text_(std::string_view(*source_).substr(0, span.end)),
        at_(span.begin),
        depth_(depth),
        files_(files),
        line_is_blank_(depth == 0) {}

  Chain run() {
    std::optional<Span> open_bar;  // a bar that no step has followed yet
    bool any_step = false;
    for (skip_blanks(); at_ < text_.size(); skip_blanks()) {
      if (at_comment()) {
        skip_comment();
      } else if (text_[at_] == '\n') {
        ++at_;
        line_is_blank_ = true;
      } else if (text_[at_] == '|') {
        if (open_bar || !any_step)
          fail_at(*source_, {at_, at_ + 1}, "a step is missing before this |");
        open_bar = {at_, at_ + 1};
        ++at_;
        line_is_blank_ = false;
      } else {
        line_is_blank_ = false;
        files_ != nullptr&& at_file() ? chain_.append(read_file()) : chain_.append(read_step());
        any_step = true;
        open_bar.reset();
      }
    }
    if (open_bar) fail_at(*source_, *open_bar, "a step is missing after this |");
    return std::move(chain_);
  }

 private:
  [[nodiscard]] bool is_any(std::size_t at, std::string_view characters) const {
    return at < text_.size() && std::ranges::count(characters, text_[at]) > 0;
  }

  [[nodiscard]] bool at_comment() const {
    return is_any(at_, "#") &&
           (line_is_blank_ || at_ + 1 == text_.size() || is_any(at_ + 1, " \t\r\n"));
  }

  [[nodiscard]] bool at_step_end() const {
    return at_ == text_.size() || is_any(at_, "|\n") || at_comment();
  }

  [[nodiscard]] bool starts_value() const { return at_ == 0 || is_any(at_ - 1, " \t\r\n|=("); }
  [[nodiscard]] bool at_file() const { return is_any(at_, "@") && starts_value(); }
  [[nodiscard]] bool at_quote() const { return is_any(at_, kQuotes) && starts_value(); }

  /// Within quotes, no character has a meaning of its own.
  void skip_quotes() {
    const std::size_t closing = text_.find(text_[at_], at_ + 1);
    if (closing == text_.npos) fail_at(*source_, {at_, at_ + 1}, "this quote is never closed");
    at_ = closing + 1;
  }

  void skip_file_name(bool in_brackets) {
    if (is_any(++at_, kQuotes)) return skip_quotes();
    at_ = std::min(text_.find_first_of(in_brackets ? " \t\r\n|)" : " \t\r\n|", at_), text_.size());
  }

  /// Returns false if neither a file's name nor a quote starts here.
  bool skip_literal(bool in_brackets) {
    if (!at_file() && !at_quote()) return false;
    at_file() ? skip_file_name(in_brackets) : skip_quotes();
    line_is_blank_ = false;
    return true;
  }

  void skip_blanks() {
    while (is_any(at_, kBlanks)) ++at_;
  }

  void skip_comment() { at_ = std::min(text_.find('\n', at_), text_.size()); }

  /// From an opening bracket to just past the one that closes it.
  void skip_brackets() {
    const Span opening{at_, at_ + 1};
    int depth = depth_;
    do {
      if (at_comment()) skip_comment();
      if (at_ == text_.size()) fail_at(*source_, opening, "this bracket is never closed");
      if (skip_literal(/*in_brackets=*/true)) continue;
      if (text_[at_] == ')') --depth;
      if (text_[at_] == '(' && ++depth > kMaxNesting) {
        fail_at(*source_, {at_, at_ + 1}, concat("brackets nest at most ", kMaxNesting, " deep"));
      }
      line_is_blank_ = text_[at_] == '\n' || (line_is_blank_ && is_any(at_, kBlanks));
      ++at_;
    } while (depth > depth_);
  }

  /// Reads up to the next blank outside brackets, and then skips blanks.
  Span read_piece() {
    const std::size_t begin = at_;
    while (!at_step_end() && !is_any(at_, kBlanks)) {
      if (text_[at_] == ')') fail_at(*source_, {at_, at_ + 1}, "this bracket closes nothing");
      if (text_[at_] == '(') {
        skip_brackets();
      } else if (!skip_literal(depth_ > 0)) {
        ++at_;
      }
    }
    const Span piece{begin, at_};
    skip_blanks();
    return piece;
  }

  Span read_word() {
    Span word = read_piece();
    while (!at_step_end() && (is_any(word.end - 1, kJoiners) || is_any(at_, kJoiners))) {
      word.end = read_piece().end;
    }
    return word;
  }

  [[nodiscard]] Argument split_at_equals(Span word) const {
    const std::size_t offset = word.in(text_).find_first_of("=(@\"'");
    if (offset == text_.npos || text_[word.begin + offset] != '=') return {{}, word};
    if (offset == 0) fail_at(*source_, word, "a parameter's name is missing before =");
    Argument argument{{word.begin, word.begin + offset}, {word.begin + offset + 1, word.end}};
    while (is_any(argument.name.end - 1, kBlanks)) --argument.name.end;
    while (argument.value.begin < word.end && is_any(argument.value.begin, kBlanks)) {
      ++argument.value.begin;
    }
    return argument;
  }

  Step read_step() {
    const Span name = read_piece();
    std::vector<Argument> arguments;
    while (!at_step_end() && arguments.size() < kMostWords) {
      arguments.push_back(split_at_equals(read_word()));
    }
    return {source_, name, arguments, files_};
  }

  Chain read_file() {
    const std::string_view name = file_name_at(*source_, read_piece());
    if (!at_step_end()) fail_at(*source_, read_piece(), "put | after a file of steps");
    return files_->steps(name);
  }

  std::shared_ptr<const std::string> source_;
  std::string_view text_;
  std::size_t at_;
  int depth_;
  const Files* files_;
  bool line_is_blank_;  ///< Up to `at_`.
  Chain chain_;
};

}  // namespace

std::string_view file_name_at(std::string_view source, Span span) {
  std::string_view name = span.in(source).substr(1);
  if (name.size() > 1 && kQuotes.find(name.front()) != kQuotes.npos && name.back() == name.front())
    name = name.substr(1, name.size() - 2);
  if (name.empty()) fail_at(source, span, "a file's name must follow @, with no space between");
  return name;
}

Chain parse(std::string_view text, const Files* files) {
  if (text.size() > kMaxPipelineBytes) {
    fail(Category::pipeline, "the pipeline text has ", text.size(), " bytes; the limit is ",
         kMaxPipelineBytes >> 20, " MiB");
  }
  return Parser(std::make_shared<const std::string>(text), {0, text.size()}, 0, files).run();
}

Chain parse_branch(std::shared_ptr<const std::string> source, Span span, const Files* files) {
  // Any further brackets around these have been counted by the parser that met them.
  return Parser(std::move(source), span, 1, files).run();
}

Step make_step(std::string_view name,
               const std::vector<std::pair<std::string, std::string>>& parameters) {
  std::string source;
  const auto add = [&](std::string_view before, std::string_view piece) {
    source += concat(before, piece);
    return Span{source.size() - piece.size(), source.size()};
  };
  const Span name_span = add("", name);
  std::vector<Argument> arguments;
  arguments.reserve(parameters.size());
  for (const auto& [parameter, value] : parameters) {
    arguments.push_back({add(" ", parameter), add(parameter.empty() ? "" : "=", value)});
  }
  return {std::make_shared<const std::string>(std::move(source)), name_span, arguments};
}

}  // namespace pixfuse::steps
