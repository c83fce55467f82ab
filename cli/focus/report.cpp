#include "focus/report.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <utility>

#include "focus/map.hpp"
#include "json.hpp"
#include "safe_text.hpp"

namespace pixfuse::cli {
namespace {

constexpr int kNumberWidth = 12;
constexpr int kCellWidth = 10;

const std::string& path_of(const FrameOrigin& origin) { return origin.part->file.path(); }

Json whole(std::int64_t value) { return Json::number(static_cast<double>(value)); }

Json numbers(const std::vector<double>& values) {
  std::vector<Json> elements;
  for (const double value : values) elements.push_back(Json::number(value));
  return Json::array(elements);
}

std::string csv_number(double value) {
  return std::isfinite(value) ? Json::number(value).text() : "nan";
}

Json cell_json(const FocusResult& cell, const Axis& axis) {
  if (cell.scores.size() == 1) return Json::object({{"score", Json::number(cell.scores.front())}});
  return Json::object({{"best", whole(cell.best)},
                       {"peak", Json::number(axis.at(cell.peak))},
                       {"status", Json::string(to_string(cell.status))}});
}

std::string cell_text(const FocusResult& cell, const Axis& axis) {
  std::string text =
      cell.scores.size() == 1 ? short_text(cell.scores.front(), 4) : peak_label(cell, axis);
  if (text.empty()) text = "-";
  const auto width = std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
  return std::string(std::max<std::ptrdiff_t>(kCellWidth - width, 1), ' ') + text;
}

void print_csv_frames(const Finding& finding) {
  const FocusResult& result = finding.result;
  std::cout << "file,frame,position,score,best,peak,status\n";
  for (std::size_t i = 0; i < result.scores.size(); ++i) {
    std::cout << csv_text(path_of(finding.origins[i])) << ',' << i << ','
              << csv_number(finding.curve.points[i].position) << ',' << csv_number(result.scores[i])
              << ',' << result.best << ',' << csv_number(finding.curve.peak) << ','
              << to_string(result.status) << '\n';
  }
}

void print_table(const Finding& finding) {
  const Axis& axis = finding.curve.axis;
  const bool named = finding.sweep.parts.size() > 1;
  const auto row = [&](const std::string& frame, const std::string& position,
                       const std::string& score, const std::string& file) {
    std::cout << std::setw(5) << frame;
    if (!axis.counts_frames) std::cout << "  " << std::setw(kNumberWidth) << position;
    std::cout << "  " << std::setw(kNumberWidth) << score;
    std::cout << (named ? "  " + printable(file) : "") << '\n';
  };
  row("frame", "position", "score", "file");
  for (std::size_t i = 0; i < finding.origins.size(); ++i) {
    const auto [position, score] = finding.curve.points[i];
    row(std::to_string(i), short_text(position, 10), short_text(score),
        path_of(finding.origins[i]));
  }
}

}  // namespace

Report::Report(PrintStyle style, bool each, int columns, const std::vector<Sweep>& sweeps)
    : style_(style), each_(each), columns_(columns), name_width_(std::string("sweep").size()) {
  for (const Sweep& sweep : sweeps) name_width_ = std::max(name_width_, sweep.name.size());
}

void Report::print(const Finding& finding) {
  if (style_.json) {
    print_json(finding);
  } else if (each_) {
    print_summary_row(finding);
  } else if (style_.csv) {
    print_csv_frames(finding);
  } else {
    print_text(finding);
  }
  first_ = false;
  std::cout.flush();
}

void Report::print_json(const Finding& finding) const {
  const FocusResult& result = finding.result;
  const FrameOrigin& best = finding.origins[result.best];
  Json::Members members{{"sweep", Json::string(finding.sweep.name)},
                        {"best", whole(result.best)},
                        {"peak", Json::number(finding.curve.peak)},
                        {"status", Json::string(to_string(result.status))},
                        {"rivals", numbers(finding.curve.rivals)},
                        {"strength", Json::number(result.strength)},
                        {"file", Json::string(path_of(best))},
                        {"page", whole(best.page)},
                        {"measure", Json::string(finding.curve.measure)},
                        {"scores", numbers(result.scores)}};
  if (const auto series = best.part->series) members.emplace_back("series", whole(*series));
  if (columns_ > 0) {
    std::vector<Json> rows;
    std::vector<Json> row;
    for (const FocusResult& cell : finding.cells) {
      row.push_back(cell_json(cell, finding.curve.axis));
      if (std::ssize(row) == columns_) rows.push_back(Json::array(std::exchange(row, {})));
    }
    members.emplace_back("cells", Json::array(rows));
  }
  std::cout << Json::object(members).text() << '\n';
}

void Report::print_summary_row(const Finding& finding) const {
  const FocusResult& result = finding.result;
  if (style_.csv) {
    if (first_) std::cout << "sweep,best,peak,status,strength,file\n";
    std::cout << csv_text(finding.sweep.name) << ',' << result.best << ','
              << csv_number(finding.curve.peak) << ',' << to_string(result.status) << ','
              << csv_number(result.strength) << ','
              << csv_text(path_of(finding.origins[result.best])) << '\n';
    return;
  }
  const auto row = [&](const std::string& name, const std::string& best, const std::string& peak,
                       std::string_view status) {
    std::cout << printable(name) << std::string(name_width_ - name.size(), ' ') << std::setw(7)
              << best << "  " << std::setw(kNumberWidth) << peak << "  " << status << '\n';
  };
  if (first_) row("sweep", "best", "peak", "status");
  row(finding.sweep.name, std::to_string(result.best), finding.curve.axis.text(finding.curve.peak),
      to_string(result.status));
}

void Report::print_text(const Finding& finding) const {
  const FocusResult& result = finding.result;
  const Axis& axis = finding.curve.axis;
  print_table(finding);
  if (result.scores.size() > 1) std::cout << '\n' << terminal_curve(finding.curve);
  for (std::size_t i = 0; columns_ > 0 && i < finding.cells.size(); ++i) {
    std::cout << (i == 0 ? "\n" : "") << cell_text(finding.cells[i], axis)
              << ((i + 1) % columns_ == 0 ? "\n" : "");
  }

  const std::string unit = axis.unit.empty() ? "" : ' ' + printable(axis.unit);
  std::cout << "\nbest    " << result.best;
  if (finding.sweep.parts.size() > 1)
    std::cout << " (" << printable(path_of(finding.origins[result.best])) << ')';
  std::cout << "\npeak    " << axis.text(finding.curve.peak) << unit << '\n';
  for (const double rival : finding.curve.rivals)
    std::cout << "rival   " << axis.text(rival) << unit << '\n';
  std::cout << "status  " << to_string(result.status) << " ("
            << (result.scores.size() == 1 ? "one frame is no sweep" : advice_for(result.status))
            << ")\n";
}

}  // namespace pixfuse::cli
