#include "list_reader.hpp"

#include <algorithm>
#include <atomic>
#include <fstream>
#include <thread>

#include "pixfuse/memory.hpp"
#include "pixfuse/threads.hpp"

namespace pixfuse::python {
namespace {

/// Calls `task` for 0 to `count - 1`, until one fails. They start in order, so the lowest index
/// that would fail is always reached, and its exception is the one thrown.
void run_on_threads(std::size_t count, int threads, const std::function<void(std::size_t)>& task) {
  std::vector<std::exception_ptr> errors(count);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        task(index);
      } catch (...) {
        errors[index] = std::current_exception();
        next = count;
      }
    }
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min<std::size_t>(threads, count)) {
    try {
      helpers.emplace_back(work);
    } catch (const std::system_error&) {
      break;  // those that did start do the work
    }
  }
  work();
  helpers.clear();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

Error naming(const Origin& origin, const Error& error) {
  const auto* path = std::get_if<std::filesystem::path>(&origin);
  if (path == nullptr || error.category() == Error::Category::device) return error;
  return error.reworded(path->native() + ": " + error.what());
}

/// For errors that do not name the file themselves.
template <class Work>
void naming_errors(const Origin& origin, const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    throw naming(origin, error);
  }
}

/// Leaves the reader at its first page.
std::vector<PageDetails> details_of_pages(Reader& reader) {
  std::vector<PageDetails> pages(reader.pages());
  for (std::int64_t page = reader.pages() - 1; page >= 0; --page) {
    reader.seek(page);
    Metadata metadata = reader.peek().metadata;
    pages[page] = {metadata.duration, std::move(metadata.microscopy)};
  }
  if (std::ranges::count(pages, PageDetails()) == std::ssize(pages)) pages.clear();
  return pages;
}

std::int64_t bytes_of_pages(const Format& format, std::int64_t pages) {
  const std::int64_t frame = format.frame_bytes();
  return std::min(pages, kUnlimitedMemory / frame) * frame;
}

}  // namespace

void ReadBudget::keep(std::int64_t bytes, std::int64_t decoder_bytes) {
  std::unique_lock lock(mutex_);
  decoder_done_.wait(lock, [&] { return working_ == 0 || bytes <= room() - working_; });
  hungriest_ = std::max(hungriest_, decoder_bytes);
  if (bytes > room() - hungriest_) {
    throw Error(Error::Category::limit, "the images of this call need more than the limit of " +
                                            std::to_string(limit_) +
                                            " bytes; max_memory raises it");
  }
  kept_ += bytes;
}

void ReadBudget::release(std::int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  kept_ -= bytes;
}

Page ReadBudget::when_room(std::int64_t decoder_bytes, const std::function<Page()>& decode) {
  {
    std::unique_lock lock(mutex_);
    decoder_done_.wait(lock, [&] { return working_ == 0 || decoder_bytes <= room() - working_; });
    working_ += decoder_bytes;
  }
  const auto leave = [decoder_bytes](ReadBudget* self) {
    const std::scoped_lock lock(self->mutex_);
    self->working_ -= decoder_bytes;
    self->decoder_done_.notify_all();
  };
  const std::unique_ptr<ReadBudget, decltype(leave)> lease(this, leave);
  return decode();
}

int ReadBudget::decoders_that_fit(int wanted) const {
  return static_cast<int>(std::clamp<std::int64_t>(room() / (hungriest_ + 1), 1, wanted));
}

/// One file, which is either decoded or waits for the GPU's batch.
struct ListReader::Task {
  std::optional<Page> page;
  FileDetails details;
  std::vector<char> content;  ///< Lets the file be closed while it waits.
  std::optional<Reader> reader;
};

ListReader::ListReader(const ReadOptions& options, int threads, bool with_metadata)
    : options_(options),
      threads_(threads > 0 ? std::min(threads, available_threads()) : available_threads()),
      with_metadata_(with_metadata),
      budget_(options.max_memory) {}

std::vector<WholeFile> ListReader::read(std::span<const Origin> origins,
                                        std::int64_t copied_bytes) {
  budget_.keep(copied_bytes);
  std::vector<Task> tasks(origins.size());
  run_on_threads(tasks.size(), threads_, [&](std::size_t i) { start(origins[i], tasks[i]); });
  decode_batch(origins, tasks);
  budget_.release(copied_bytes);

  std::vector<WholeFile> files;
  files.reserve(tasks.size());
  for (Task& task : tasks) files.push_back({std::move(task.page.value()), std::move(task.details)});
  return files;
}

void ListReader::start(const Origin& origin, Task& task) {
  std::optional<Reader> reader =
      std::visit([&](const auto& from) { return Reader(from, options_); }, origin);
  PageInfo first = reader->peek();
  const std::int64_t pages = reader->pages();
  const std::int64_t decoder_bytes = first.memory - first.format.frame_bytes();
  if (!with_metadata_) first.metadata = {};
  naming_errors(origin, [&] {
    budget_.keep(bytes_of_pages(first.format, pages), decoder_bytes);
    budget_.keep(std::ssize(first.metadata.profile) + std::ssize(first.metadata.exif));
  });
  if (with_metadata_) task.details = {reader->stack(), details_of_pages(*reader), {}};
  task.details.notes = reader->notes();

  const bool is_for_gpu =
      options_.decoding == Decoding::gpu ||
      (options_.decoding == Decoding::exact && options_.device.kind() == Device::Kind::cuda);
  if (!is_for_gpu || reader->format_name() != "JPEG" || pages > 1) {
    task.page = budget_.when_room(decoder_bytes, [&] {
      return Page{reader->read_all(), std::move(first.metadata)};
    });
    return;
  }

  // Bytes hold no file open, and neither does a pipe, which the reader has drained.
  const auto* path = std::get_if<std::filesystem::path>(&origin);
  if (path == nullptr || !is_regular_file(*path)) {
    task.reader = std::move(reader);
    return;
  }
  reader.reset();
  naming_errors(origin, [&] {
    std::ifstream file(*path, std::ios::binary | std::ios::ate);
    const std::int64_t size = std::max<std::int64_t>(file.tellg(), 0);
    budget_.keep(size);
    task.content.resize(size);
    if (!file.seekg(0).read(task.content.data(), size))
      throw Error(Error::Category::file, "the file changed while it was read");
    task.reader.emplace(std::as_bytes(std::span(task.content)), options_);
  });
}

void ListReader::decode_batch(std::span<const Origin> origins, std::span<Task> tasks) {
  std::vector<Reader> readers;
  for (Task& task : tasks) {
    if (task.reader) readers.push_back(std::move(*task.reader));
  }
  auto outcomes = read_batch(readers, budget_.decoders_that_fit(threads_));
  auto outcome = outcomes.begin();
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    Task& task = tasks[i];
    if (task.page) continue;
    if (const auto* error = std::get_if<Error>(&*outcome))
      throw task.content.empty() ? *error : naming(origins[i], *error);
    task.page = std::get<Page>(std::move(*outcome++));
    if (!with_metadata_) task.page->metadata = {};
    budget_.release(std::ssize(task.content));
  }
}

}  // namespace pixfuse::python
