#include "io/tiff/new_description.hpp"

#include <tiff.h>

#include <algorithm>

#include "io/tiff/axes.hpp"
#include "io/tiff/imagej.hpp"
#include "io/tiff/ome.hpp"
#include "io/tiff/shaped.hpp"

namespace pixfuse::io {
namespace {

using Author = Description::Author;

bool are_alike(const Run& a, const Run& b) { return a.shape == b.shape && a.code == b.code; }

bool is_uniform(const WrittenSeries& series) {
  return std::ranges::all_of(series.runs,
                             [&](const Run& run) { return are_alike(run, series.first()); });
}

bool has_separate_arrays(const Stack& stack) {
  return stack.pages() > 1 &&
         stack.axes == std::vector<Stack::Axis>{{kSeparateArrays, stack.pages()}};
}

/// The one who has words for all that is known of the series.
Author author_for(const WrittenSeries& series) {
  const Stack& stack = series.stack;
  const Annotations& annotations = series.annotations;
  if (stack.kind == Stack::Kind::animation) return Author::nobody;
  Stack in_imagejs_order = stack;
  in_imagejs_order.order = "czt";
  const bool suits_imagej = effective_order(stack) == effective_order(in_imagejs_order);
  if (stack.kind == Stack::Kind::imagej && suits_imagej) return Author::imagej;

  const auto is_of_ome = [](const auto& page) {
    return page.second != Annotations::OfPage{page.second.label};
  };
  if (stack.kind != Stack::Kind::pages || !stack.channel_list.empty() ||
      std::ranges::any_of(annotations.pages, is_of_ome)) {
    return Author::ome;
  }
  const bool says_more =
      stack.spacing > 0 || stack.interval > 0 || !annotations.pages.empty() ||
      std::ranges::count(annotations.channels, Microscopy()) < std::ssize(annotations.channels);
  if (!says_more && (!stack.axes.empty() || !stack.page_axes.empty() || !stack.name.empty()))
    return Author::tifffile;
  if (!says_more && stack.channels == 1 && stack.times == 1) return Author::nobody;
  return suits_imagej && stack.name.empty() ? Author::imagej : Author::ome;
}

/// ImageJ has no series.
Author author_for(std::span<const WrittenSeries> all) {
  if (all.size() == 1) {
    const bool can_describe = is_uniform(all.front()) || has_separate_arrays(all.front().stack);
    return can_describe ? author_for(all.front()) : Author::nobody;
  }
  const auto suits_tifffile = [](const WrittenSeries& series) {
    const Author author = author_for(series);
    return author == Author::tifffile || author == Author::nobody;
  };
  return std::ranges::all_of(all, suits_tifffile) ? Author::tifffile : Author::ome;
}

/// No description has a series of unlike pages, so each row of like ones becomes a series.
std::vector<WrittenSeries> in_uniform_parts(std::vector<WrittenSeries> all) {
  std::vector<WrittenSeries> parts;
  for (WrittenSeries& series : all) {
    if (is_uniform(series)) {
      parts.push_back(std::move(series));
      continue;
    }
    for (std::span<Run> left = series.runs; !left.empty();) {
      std::size_t runs = 0;
      std::int64_t pages = 0;
      while (runs < left.size() && are_alike(left[runs], left.front())) pages += left[runs++].pages;
      parts.push_back({{.planes = pages, .name = series.stack.name}, {}, left.first(runs)});
      left = left.subspan(runs);
    }
  }
  return parts;
}

}  // namespace

void describe_series(std::vector<WrittenSeries> all, bool wants_ome, TiffStyle style,
                     Remarks& remarks) {
  const Author author = wants_ome ? Author::ome : author_for(all);
  if (author == Author::nobody) return;
  if (all.front().first().tags.has(TIFFTAG_IMAGEDESCRIPTION)) {
    // A person's words are worth more than the shape of plain pages.
    const Stack& stack = all.front().stack;
    if (author == Author::tifffile && all.size() == 1 && stack.pages() == stack.planes) return;
    remarks.lose("the first page's description");
  }
  if (author == Author::imagej) return describe_for_imagej(all.front(), style, remarks);
  if (author == Author::ome || all.size() > 1) all = in_uniform_parts(std::move(all));
  if (author == Author::ome) {
    all.front().first().tags.set_text(TIFFTAG_IMAGEDESCRIPTION,
                                      ome_description(all, style, remarks));
  } else {
    std::ranges::for_each(all, describe_for_tifffile);
  }
}

}  // namespace pixfuse::io
