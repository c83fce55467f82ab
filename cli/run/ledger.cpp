#include "run/ledger.hpp"

#include <set>

#include "json.hpp"

namespace pixfuse::cli {
namespace {

namespace fs = std::filesystem;

/// All that decides an output's bytes, besides its input and its name.
Fingerprint recipe_of(const RunRequest& request, const LoadedPipeline& loaded) {
  std::map<std::string, std::string> values;
  for (const Variable& variable : loaded.options().variables) {
    const auto* number = std::get_if<double>(&variable.value);
    if (number != nullptr) values[variable.name] = Json::number(*number).text();
  }
  for (const auto& [name, path] : loaded.image_files()) {
    const Fingerprint content = fs::is_regular_file(path) ? of_content(path) : kNoFile;
    values[name] = '@' + std::to_string(content);
  }
  // A default adds nothing, so that a new option leaves older journals valid.
  const auto add = [&](const char* flag, auto value, auto usual) {
    if (value != usual) values[flag] = std::to_string(static_cast<int>(value));
  };
  add("--layout", request.layout, ArrayLayout::automatic);
  add("--decode", request.decoding, Decoding::exact);
  add("--orient", request.orient, true);
  add("--keep", request.keep_exif, false);
  if (!request.save.empty()) values["--save"] = request.save;
  if (request.fps > 0) values["--fps"] = Json::number(request.fps).text();
  if (const auto range = request.frames) {
    values["--frames"] = std::to_string(range->first) + ':' + std::to_string(range->end);
  }

  std::string text = loaded.pipeline().text();
  for (const auto& [name, value] : values) text += '\n' + name + ' ' + value;
  return of_text(text);
}

bool is_pending(const Record& record) { return record.stamp == 0; }

/// Whether the file is what a run in place made of it, as far as this record tells.
bool is_result(const std::string& path, const Record& record) {
  if (record.content == 0) return false;
  if (is_pending(record)) return of_content(path) != record.content;
  // A copy of the folder has other stamps.
  return of_stamp(path) == record.stamp || of_content(path) == record.content;
}

}  // namespace

Ledger::Ledger(const RunRequest& request, const LoadedPipeline& loaded, const Tasks& tasks)
    : request_(request),
      output_folder_(tasks.output_folder()),
      is_collection_(tasks.is_collection()),
      measures_(loaded.pipeline().measures()),
      recipe_(recipe_of(request, loaded)) {
  if (request.resume && (!tasks.stores() || request.output == kStandardStream)) {
    refuse("--resume skips the files that are written already, but this run writes none; drop it");
  }
}

bool Ledger::is_recorded(const Task& task) const {
  if (task.output.empty() || task.output == kStandardStream) return false;
  if (task.numbered || task.joins) return false;  // a record ties one file to one other
  return task.replaces_input || request_.resume || (is_collection_ && !output_folder_.empty());
}

Ledger::Place Ledger::place_of(const Task& task) const {
  if (!task.replaces_input && !output_folder_.empty()) return {output_folder_, task.name};
  const fs::path path = real_path(task.output);
  return {path.parent_path(), path.filename()};
}

std::size_t Ledger::pass_over_outputs(Tasks& tasks) const {
  if (output_folder_.empty()) return 0;
  const auto lies_in_output = [&](std::size_t index) {
    const Input& input = tasks.inputs()[index];
    std::error_code ignored;
    return fs::equivalent(input.path, fs::path(output_folder_) / input.name(), ignored);
  };
  std::set<std::string, std::less<>> rewritten;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (!lies_in_output(index)) continue;
    const std::string name = tasks[index].name;
    if (name != tasks.inputs()[index].name()) rewritten.insert(name);
  }
  if (rewritten.empty()) return 0;
  const Records records = Journal(output_folder_).load();
  return tasks.remove_if([&](std::size_t index) {
    const Input& input = tasks.inputs()[index];
    const auto found = records.find(input.name());
    if (found == records.end() || !rewritten.contains(input.name())) return false;
    const Record& record = found->second;
    const bool is_ours =
        is_pending(record) ? record.recipe == recipe_ : record.stamp == of_stamp(input.path);
    return is_ours && record.content == 0 && lies_in_output(index);
  });
}

bool Ledger::is_up_to_date(const Task& task, const Record& record) const {
  return record.recipe == recipe_ && !is_pending(record) && record.source != kNoFile &&
         record.source == source_of(task) && record.stamp == of_stamp(task.output);
}

std::size_t Ledger::skip_done(Tasks& tasks) {
  std::map<fs::path, Records> journals;
  std::size_t repeats = 0;    // files in place that this very command has made
  std::size_t originals = 0;  // the other files in place
  const std::size_t skipped = tasks.remove_if([&](std::size_t index) {
    const Task task = tasks[index];
    if (!is_recorded(task)) return false;
    const auto [folder, name] = place_of(task);
    withdrawals_.try_emplace(folder);
    if (!task.replaces_input && !request_.resume) return false;
    if (!journals.contains(folder)) journals[folder] = Journal(folder).load();
    const auto found = journals[folder].find(name);
    const Record* record = found == journals[folder].end() ? nullptr : &found->second;

    if (!task.replaces_input) {
      if (record == nullptr || !is_up_to_date(task, *record)) return false;
      if (measures_) tasks.drop_output(index);  // the table of results must still be whole
      return !measures_;
    }
    const bool replaced = record != nullptr && is_result(task.input, *record);
    ++(replaced && record->recipe == recipe_ ? repeats : originals);
    if (!replaced) return false;
    if (!request_.resume) {
      withdrawals_[folder][name] = {};
    } else if (record->recipe != recipe_) {
      refuse(task.input + " was replaced by a run with another pipeline or options, and its " +
             "original is gone; resume with those, or drop --resume to work on the results");
    }
    return request_.resume;
  });
  if (!request_.resume && repeats > 0 && originals > 0) {
    refuse("this command has already replaced " + std::to_string(repeats) + " of these " +
           std::to_string(repeats + originals) + " files; add --resume to do only the others, " +
           "or delete .pixfuse-journal beside them to do all again");
  }
  return skipped;
}

void Ledger::begin() const {
  for (const auto& [folder, records] : withdrawals_) {
    const Journal journal(folder);
    if (!records.empty()) journal.append(records, Journal::Sync::now);
    journal.compact();
  }
}

Fingerprint Ledger::source_of(const Task& task) const {
  if (!is_recorded(task) || task.input == kStandardStream) return kNoFile;
  return task.replaces_input ? of_content(task.input) : of_source(task.input);
}

void Ledger::commit(const Task& task, Fingerprint source,
                    const std::function<void()>& publish) const {
  if (!is_recorded(task)) return publish();
  const auto [folder, name] = place_of(task);
  const Journal journal(folder);
  const bool in_place = task.replaces_input;
  journal.append({{name, {.recipe = recipe_, .source = source, .content = in_place ? source : 0}}},
                 in_place ? Journal::Sync::now : Journal::Sync::later);
  publish();
  const Fingerprint content = in_place ? of_content(task.output) : 0;
  journal.append({{name, {recipe_, source, of_stamp(task.output), content}}});
}

}  // namespace pixfuse::cli
