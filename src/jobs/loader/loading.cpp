#include "jobs/loader/loading.hpp"

#include <algorithm>

#include "io/reader_state.hpp"

namespace pixfuse::jobs {
namespace {

void add_values(LoadedResult& all, const FileResult& own) {
  if (own.format.values != all.format.values) {
    refuse("the files of a batch give different values, for ", to_string(all.format.format),
           " and ", to_string(own.format.format),
           "; make them alike first, with gray, rgb or convert");
  }
  all.values.insert(all.values.end(), own.values.begin(), own.values.end());
}

/// If its frames are alike, says what holds for them all.
void find_common_format(LoadedResult& result) {
  Format& common = result.format.format;
  result.is_stacked = std::ranges::all_of(
      result.frames, [&](const View& frame) { return frame.format() == common; });
  if (!result.is_stacked) return;
  std::vector<Profile> profiles;
  for (const View& frame : result.frames) {
    common = common_format(common, frame.format());
    profiles.push_back(frame.format().profile);
  }
  common.profile = Profile::for_frames(std::move(profiles));
}

}  // namespace

bool spoils_all(const Error& error) {
  return error.category() == Category::device || error.category() == Category::internal ||
         error.code() == Error::Code::out_of_memory ||
         error.code() == Error::Code::out_of_gpu_memory;
}

void LoadingFile::fail_with(const Error& caught) {
  if (spoils_all(caught)) throw caught;
  const auto* path = std::get_if<std::filesystem::path>(&origin);
  const std::string name = path != nullptr ? path->native() + ": " : "";
  const bool is_named = std::string_view(caught.what()).starts_with(name);
  error = is_named ? caught : caught.reworded(name + caught.what());
}

Reader LoadingFile::open(const ReadOptions& options, bool hold) {
  const auto* path = std::get_if<std::filesystem::path>(&origin);
  Reader reader = path == nullptr ? Reader(std::get<std::span<const std::byte>>(origin), options)
                  : hold          ? io::read_into_memory(*path, options)
                                  : Reader(*path, options);
  if (reader.pages() > 1) {
    fail(Category::unsupported, "a loader takes one image from each file, and this has ",
         reader.pages(), "; read it with pages()");
  }
  notes = reader.notes();
  return reader;
}

void Loading::count(std::int64_t bytes) {
  if ((result_bytes += bytes) <= memory.limit()) return;
  throw Error(Category::limit,
              concat("the results of a batch need more than the limit of ", memory.limit(),
                     " bytes; lower batch_size, or raise max_memory"),
              Error::Code::out_of_memory);
}

LoadedBatch gather(const Loading& loading) {
  LoadedBatch batch;
  for (std::size_t place = 0; place < loading.files.size(); ++place) {
    const LoadingFile& file = loading.files[place];
    if (file.error) batch.failures.emplace_back(place, *file.error);
    batch.notes.insert(batch.notes.end(), file.notes.begin(), file.notes.end());
    for (std::size_t i = 0; !file.error && i < file.results.size(); ++i) {
      const FileResult& own = file.results[i];
      if (i == batch.results.size()) batch.results.push_back({own.format});
      own.image ? batch.results[i].frames.push_back(*own.image) : add_values(batch.results[i], own);
    }
  }
  for (LoadedResult& result : batch.results) {
    if (result.format.is_image()) find_common_format(result);
  }
  return batch;
}

Targets targets_for(std::span<FileResult> results) {
  Targets targets;
  for (FileResult& result : results) {
    result.image ? targets.emplace_back(result.format.name, *result.image)
                 : targets.emplace_back(result.format.name, result.values, Device::cpu());
  }
  return targets;
}

}  // namespace pixfuse::jobs
