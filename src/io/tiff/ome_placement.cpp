#include "io/tiff/ome_placement.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "io/metadata/xml.hpp"
#include "io/text.hpp"
#include "io/tiff/wording.hpp"

namespace pixfuse::io {
namespace {

std::string uuid_in(pugi::xml_node uuid) {
  std::string text = lower_case(uuid.child_value());
  std::erase_if(text, [](unsigned char c) { return c <= ' '; });
  return text;
}

std::int64_t index_in(pugi::xml_node data, const char* name) {
  return stated_count(data.attribute(name).value(), 0);
}

}  // namespace

PlanePlacer::PlanePlacer(pugi::xml_node root, const DirectoryChain& chain,
                         std::string_view file_name)
    // A few bytes can announce any number of planes, so the file's own size must bound them.
    : chain_(chain), claimed_(chain.size()), budget_(64 * chain.size() + 1024) {
  std::set<std::string> uuids;
  std::optional<std::string> named;
  for (const pugi::xml_node image : children_named(root, "Image")) {
    for (const pugi::xml_node data : children_named(child_named(image, "Pixels"), "TiffData")) {
      has_tiff_data_ = true;
      const pugi::xml_node uuid = child_named(data, "UUID");
      uuids.insert(uuid_in(uuid));
      const std::string_view name = uuid.attribute("FileName").value();
      if (name.empty()) continue;
      file_names_.emplace(name);
      if (name == file_name) named = uuid_in(uuid);
    }
  }
  // One file is this one, whatever it has been renamed to.
  if (uuids.size() <= 1) return;
  // Micro-Manager gives a file no UUID of its own, so there only its name tells.
  const std::string stated = lower_case(root.attribute("UUID").value());
  own_uuid_ = !stated.empty() && uuids.contains(stated) ? stated : named.value_or("");
  is_lost_ = !uuids.contains(*own_uuid_);
}

bool PlanePlacer::is_here(pugi::xml_node data) const {
  const pugi::xml_node uuid = child_named(data, "UUID");
  return !own_uuid_ || !uuid || uuid_in(uuid) == own_uuid_;
}

std::optional<std::int64_t> PlanePlacer::any_directory(pugi::xml_node pixels) const {
  if (!has_tiff_data_ && next_ < chain_.size()) return next_;
  for (const pugi::xml_node data : children_named(pixels, "TiffData")) {
    if (is_here(data) && index_in(data, "IFD") < chain_.size()) return index_in(data, "IFD");
  }
  return std::nullopt;
}

void PlanePlacer::spend(std::int64_t pages) {
  budget_ -= pages;
  if (budget_ < 0) {
    fail(Category::file, "cannot decode the TIFF: its OME-XML places far more planes than its ",
         chain_.size(), " pages can hold");
  }
}

std::vector<PlanePlacer::Claim> PlanePlacer::claims_of(pugi::xml_node pixels,
                                                       const Stack& announced) {
  std::vector<Claim> claims;
  const auto claim = [&](std::int64_t page, std::int64_t directory, std::int64_t count) {
    count = std::min({count, announced.pages() - page, chain_.size() - directory});
    spend(std::max<std::int64_t>(count, 0));
    for (std::int64_t i = 0; i < count; ++i) claims.push_back({page + i, directory + i});
  };
  if (!has_tiff_data_) {
    claim(0, next_, announced.pages());
    next_ += std::ssize(claims);
  }
  for (const pugi::xml_node data : children_named(pixels, "TiffData")) {
    const Stack::Place first{index_in(data, "FirstZ"), index_in(data, "FirstC"),
                             index_in(data, "FirstT")};
    if (!is_here(data) || first.plane >= announced.planes || first.channel >= announced.channels ||
        first.time >= announced.times) {
      continue;
    }
    // The schema's default is one plane if a directory is named, and else all. Its older versions
    // call the count NumPlanes.
    const std::int64_t stated = std::max(index_in(data, "PlaneCount"), index_in(data, "NumPlanes"));
    const std::int64_t usual = data.attribute("IFD").empty() ? chain_.size() : 1;
    claim(announced.page_at(first), index_in(data, "IFD"), stated > 0 ? stated : usual);
  }
  return claims;
}

std::optional<Placement> PlanePlacer::place(pugi::xml_node pixels, const Stack& announced) {
  const std::vector<Claim> claims = claims_of(pixels, announced);
  if (claims.empty()) return std::nullopt;
  const auto all_data = children_named(pixels, "TiffData");
  Placement found{
      announced, {}, {}, !std::ranges::all_of(all_data, [&](auto data) { return is_here(data); })};
  Stack::Place& first = found.first;
  Stack::Place last;
  if (found.goes_on_elsewhere) first = announced.place_of(claims.front().page);
  for (const Claim& claim : claims) {
    const Stack::Place place = announced.place_of(claim.page);
    for (const auto axis : {&Stack::Place::plane, &Stack::Place::channel, &Stack::Place::time}) {
      first.*axis = std::min(first.*axis, place.*axis);
      last.*axis = std::max(last.*axis, place.*axis);
    }
  }
  found.stack.planes = last.plane - first.plane + 1;
  found.stack.channels = last.channel - first.channel + 1;
  found.stack.times = last.time - first.time + 1;
  spend(found.stack.pages());
  found.directories.assign(found.stack.pages(), kMissingPage);
  for (const Claim& claim : claims) {
    const Stack::Place place = announced.place_of(claim.page);
    found.directories[found.stack.page_at({place.plane - first.plane, place.channel - first.channel,
                                           place.time - first.time})] = claim.directory;
  }
  for (const std::int64_t directory : found.directories) {
    if (directory != kMissingPage) claimed_[directory] = true;
  }
  return found;
}

std::vector<std::int64_t> PlanePlacer::unclaimed() const {
  std::vector<std::int64_t> pages = chain_.pages();
  std::erase_if(pages, [&](std::int64_t directory) { return claimed_[directory]; });
  return pages;
}

}  // namespace pixfuse::io
