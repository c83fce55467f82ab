#include "io/read_batch.hpp"

#include <algorithm>
#include <map>

#include "cuda/driver/driver_gpu.hpp"
#include "io/reader_state.hpp"

namespace pixfuse {
namespace {

/// Runs work on a file, and gives the error that is the file's own.
template <class Work>
std::optional<Error> error_of(Reader::State& state, Work work) {
  try {
    state.naming_the_file(work);
  } catch (const Error& error) {
    if (error.category() == Category::device) throw;
    return error;
  }
  return std::nullopt;
}

/// On a stream of its own, so that neither this nor the caller's work waits for the other.
void read_on_own_stream(std::span<io::PageRead> reads, int index, int threads) {
  cuda::DriverGpu& gpu = cuda::DriverGpu::get(index);
  const auto stream = gpu.bus().borrow_stream();
  const std::int64_t max_memory = reads.front().reader->state().options.max_memory;
  io::read_onto_gpu(reads, {gpu, stream ? **stream : nullptr, on_threads(threads), max_memory});
}

}  // namespace

void io::read_on_host(PageRead& read, Stream stream) {
  Reader::State& state = read.reader->state();
  read.error = error_of(state, [&] {
    Image image(read.into.format());
    read.metadata = state.decode(image);
    copy(image, read.into, stream);
    read.into.set_meaning(state.last_meaning);
    read.is_read = true;
  });
}

void io::read_onto_gpu(std::span<PageRead> reads, const GpuDecoding& decoding, Others left_to) {
  std::vector<std::optional<GpuJpeg>> jpegs(reads.size());
  decoding.parallel(std::ssize(reads), [&](std::int64_t i) {
    Reader::State& state = reads[i].reader->state();
    reads[i].error = error_of(state, [&] {
      if (std::optional<BaselineJpeg> coding = state.baseline())
        jpegs[i] = {std::move(*coding), &*state.source, state.select().orientation, reads[i].into};
    });
  });

  std::vector<GpuJpeg*> offered;
  std::vector<PageRead*> others;
  for (std::size_t i = 0; i < reads.size(); ++i) {
    if (jpegs[i]) offered.push_back(&*jpegs[i]);
    if (!jpegs[i] && !reads[i].error && left_to == Others::host) others.push_back(&reads[i]);
  }
  decoding.parallel(1 + std::ssize(others), [&](std::int64_t i) {
    i == 0 ? decode_on_gpu(offered, decoding) : read_on_host(*others[i - 1], decoding.stream);
  });

  others.clear();
  for (std::size_t i = 0; i < reads.size(); ++i) {
    if (!jpegs[i]) continue;
    if (!jpegs[i]->is_decoded) {
      if (left_to == Others::host) others.push_back(&reads[i]);
      continue;
    }
    Reader::State& state = reads[i].reader->state();
    state.last_meaning = state.select().stated;
    reads[i].metadata = state.advance();
    reads[i].is_read = true;
  }
  decoding.parallel(std::ssize(others),
                    [&](std::int64_t i) { read_on_host(*others[i], decoding.stream); });
}

std::vector<std::variant<Page, Error>> read_batch(std::span<Reader> readers, int threads) {
  std::vector<std::optional<Page>> pages(readers.size());
  std::vector<std::optional<Error>> errors(readers.size());
  std::vector<std::optional<Device>> gpus(readers.size());
  parallel_for(std::ssize(readers), threads, [&](std::int64_t i) {
    Reader::State& state = readers[i].state();
    errors[i] = error_of(state, [&] {
      const Device destination = io::device_for(state.options);
      gpus[i] = state.gpu_for(destination);
      // What the host both decodes and keeps has no reason to visit a GPU.
      if (gpus[i] && destination == Device::cpu() && !state.baseline()) gpus[i].reset();
      pages[i] =
          gpus[i] ? Page{Image(state.select().info.format, 1, *gpus[i]), {}} : state.decode();
    });
  });

  std::map<int, std::vector<io::PageRead>> by_gpu;
  for (std::size_t i = 0; i < readers.size(); ++i) {
    if (gpus[i] && pages[i])
      by_gpu[gpus[i]->index()].push_back({&readers[i], pages[i]->image.view()});
  }
  for (auto& [index, reads] : by_gpu) {
    read_on_own_stream(reads, index, threads);
    for (io::PageRead& read : reads) {
      const auto i = read.reader - readers.data();
      errors[i] = std::move(read.error);
      Page& page = pages[i].value();
      page.metadata = std::move(read.metadata);
      const Device wanted = io::device_for(readers[i].state().options);
      if (!errors[i] && wanted != page.image.device()) page.image = page.image.to(wanted);
    }
  }

  std::vector<std::variant<Page, Error>> outcomes;
  outcomes.reserve(readers.size());
  for (std::size_t i = 0; i < readers.size(); ++i) {
    errors[i] ? outcomes.emplace_back(*errors[i]) : outcomes.emplace_back(std::move(*pages[i]));
  }
  return outcomes;
}

}  // namespace pixfuse
