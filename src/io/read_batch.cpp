// Reading a page from each of many files: on the GPU where that is asked for and possible, and on
// the CPU's threads otherwise.
#include <map>

#include "core/thread_pool.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "io/gpu_jpeg.hpp"
#include "io/orientation.hpp"
#include "io/reader_state.hpp"

namespace pixfuse {
namespace {

/// One reader's way through a batch.
struct Task {
  std::optional<Image> stored;
  std::optional<io::GpuJpeg> job;
  std::optional<std::variant<Page, Error>> outcome;
};

}  // namespace

std::vector<std::variant<Page, Error>> read_batch(std::span<Reader> readers, int threads) {
  std::vector<Task> tasks(readers.size());
  const auto for_unfinished = [&](const std::function<void(Reader::State&, Task&)>& work) {
    parallel_for(std::ssize(readers), threads, [&](std::int64_t i) {
      Reader::State& state = readers[i].state();
      try {
        if (!tasks[i].outcome) state.naming_the_file([&] { work(state, tasks[i]); });
      } catch (const Error& error) {
        if (error.category() == Category::device) throw;
        tasks[i].outcome = error;
      }
    });
  };

  for_unfinished([](Reader::State& state, Task& task) {
    if (!state.wants_gpu()) return;
    const Reader::State::Selected& page = state.select();
    if (!io::suits_gpu(state.source->bytes())) return;
    const Device gpu = Device::cuda(io::device_for(state.options).index());
    task.stored.emplace(io::turned(page.info.format, page.orientation), 1, gpu);
    task.job = {state.source->bytes(), task.stored->view()};
  });

  std::map<int, std::vector<io::GpuJpeg*>> jobs_by_gpu;
  for (Task& task : tasks) {
    if (task.job) jobs_by_gpu[task.job->stored.device().index()].push_back(&*task.job);
  }
  for (const auto& [index, jobs] : jobs_by_gpu) io::decode_on_gpu(Device::cuda(index), jobs);

  // Whatever nvJPEG did not decode goes to libjpeg, which also names what is wrong with a bad file.
  for_unfinished([](Reader::State& state, Task& task) {
    std::optional<Image> image = std::move(task.stored);
    if (!task.job || !task.job->decoded) {
      image.reset();
      task.outcome = state.decode();
      return;
    }
    if (const int orientation = state.select().orientation; orientation != io::kUpright)
      image = io::upright_steps(orientation).run(*image, {.max_pixels = state.options.max_pixels});
    if (const Device device = io::device_for(state.options); device != image->device())
      image = image->to(device);
    task.outcome = Page{std::move(*image), state.advance()};
  });
  for (const auto& [index, jobs] : jobs_by_gpu) cuda::DriverGpu::get(index).synchronize(nullptr);

  std::vector<std::variant<Page, Error>> outcomes;
  outcomes.reserve(tasks.size());
  for (Task& task : tasks) outcomes.push_back(std::move(task.outcome.value()));
  return outcomes;
}

}  // namespace pixfuse
