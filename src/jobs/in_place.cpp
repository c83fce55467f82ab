#include "jobs/in_place.hpp"

#include <array>
#include <set>

#include "io/replacement.hpp"
#include "jobs/earlier_runs.hpp"
#include "jobs/errors.hpp"
#include "jobs/saving.hpp"
#include "pixfuse/internal/frame_work.hpp"
#include "video/clip_writer.hpp"

namespace pixfuse::jobs {

std::size_t pass_over_links(Tasks& tasks, const std::function<void(const std::string&)>& note) {
  std::set<std::size_t> links;
  std::map<Fingerprint, std::size_t> inner_links;  // the first to each file
  std::pair<std::string, std::string> folder;      // the last one, as given and as it really is
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const Input& input = tasks.input(index);
    if (!input.in_folder || !tasks.route_in_place(index)) continue;
    if (input.folder() != folder.first) folder = {input.folder(), real_path(input.folder()) / ""};
    const std::string real = real_path(input.path);
    if (real == concat(folder.second, input.name())) continue;
    const bool is_inside = real.starts_with(folder.second);
    if (!is_inside) note(input.path);
    if (!is_inside || !inner_links.emplace(of_text(real), index).second) links.insert(index);
  }
  for (std::size_t index = 0; !inner_links.empty() && index < tasks.size(); ++index) {
    if (links.contains(index)) continue;
    const auto link = inner_links.find(of_text(real_path(tasks.input(index).path).native()));
    if (link != inner_links.end() && link->second != index) links.insert(link->second);
  }
  return tasks.remove_if([&](std::size_t index) { return links.contains(index); });
}

void take_original(Output& output, const Job& job) {
  const FileState file(output.path);
  if (file.version() != output.checked) {
    const auto record = output.provenance->find(file, output.key, Provenance::Proof::stamp);
    if (record && record->is_replaced_for(output.recipe)) {
      if (record->recipe == output.recipe) throw DoneElsewhere();
      if (job.resume) refuse_other_recipe(output.path);
    }
  }
  about(output.path, [&] { check_replaceable(output.path); });
  output.checked = file.version();
  output.source = file.content();
}

std::string extension_in_place(Source& source) {
  if (const Reader* pages = source.pages())
    return extension_for(pages->format_name(), source.file());
  const FileType type = type_of(source.file());
  return extension_for(type.kind == FileType::Kind::video ? type.name : "", source.file());
}

std::vector<std::string> losses_of(Source& source, const Job& job) {
  // What is wrong with the file or the pipeline is found first, so that it is named as usual.
  const Format input = source.peek().value().format;
  const Format result =
      about(source.file(), [&] { return job.pipeline.output_format(input, job.options); });
  if (Reader* reader = source.pages()) {
    return io::losses_in_place(*reader, job.pipeline, job.options, write_options_of(job));
  }
  VideoWriteOptions options = video_options_of(job, source.clip(), extension_in_place(source));
  options.keep_all = true;
  return about(source.file(), [&] { return video::ClipWriter::losses(result, options); });
}

std::optional<std::string> frame_loss_of(Source& source, const Job& job) {
  if (source.clip() == nullptr) return std::nullopt;
  const FrameWork work(job.pipeline, job.options, source.clip()->format(), true);
  std::optional<video::SampleKeeper> keeper = video::ClipWriter::rehearsal(
      work.image_formats().front(),
      video_options_of(job, source.clip(), extension_in_place(source)));
  if (!keeper) return std::nullopt;
  Image input(work.input_format());
  Image result(work.image_formats().front());
  while (!keeper->loss()) {
    const std::optional<Frame> frame = source.read(input);
    if (!frame) break;
    work.run(input, frame->index, std::array{result.view()});
    keeper->picture_for(result);
  }
  return keeper->loss();
}

std::optional<std::string> judge_losses(const std::vector<std::string>& losses, const Job& job) {
  if (losses.empty()) return std::nullopt;
  std::string list = losses.front();
  for (std::size_t i = 1; i < losses.size(); ++i) list += ", and " + losses[i];
  if (job.allow_loss) return "this goes with the original: " + list;
  fail(Category::unsupported, "it is left as it is, since replacing it would lose ", list,
       "; write the result elsewhere with -o, or accept that with --allow-loss");
}

}  // namespace pixfuse::jobs
