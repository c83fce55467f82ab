#include "pixfuse/internal/loader.hpp"

#include <algorithm>
#include <deque>
#include <future>

#include "core/fork.hpp"
#include "core/interrupt.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "cuda/driver/event.hpp"
#include "engine/call.hpp"
#include "engine/device_choice.hpp"
#include "engine/variables.hpp"
#include "engine/view_checks.hpp"
#include "jobs/lane.hpp"
#include "jobs/loader/loading.hpp"
#include "jobs/loader/work_queue.hpp"

namespace pixfuse::jobs {
namespace {

/// A lane, and a mark after the caller's copy of its last results.
struct Slot {
  explicit Slot(Device gpu) : lane(gpu), copied(cuda::DriverGpu::get(gpu.index()).context()) {}

  Lane lane;
  cuda::Event copied;
};

/// A file's place in a batch says nothing about it, so no value can depend on that.
void check_variables(const Pipeline& pipeline, const Variables& variables) {
  for (const std::string& name : pipeline.variable_names()) {
    const Variable* variable = find_variable(name, variables);
    if (variable == nullptr) refuse("$", name, " has no value; give one in variables");
    const auto* numbers = std::get_if<NumberArray>(&variable->value);
    const auto* image = std::get_if<ConstView>(&variable->value);
    if ((numbers != nullptr && numbers->is_per_frame) || (image != nullptr && image->frames() > 1))
      refuse("$", name, " has a value for each frame, but a loader takes one for all files");
  }
}

/// Copies frames to those of the targets, and neighbours in one piece.
void copy_frames(std::span<const View> frames, std::span<const View> targets, Stream stream) {
  for (const View& target : targets) {
    for (std::int64_t done = 0; done < target.frames();) {
      expect(!frames.empty(), "a frame for each of the targets'");
      const View& first = frames.front();
      std::int64_t count = 1;
      while (done + count < target.frames() && count < std::ssize(frames) &&
             frames[count].data() == first.data() + count * first.format().frame_bytes()) {
        ++count;
      }
      Format format = first.format();
      format.profile = {};
      copy({first.data(), format, {.frames = count, .device = first.device()}},
           some_frames(target, done, count), stream);
      frames = frames.subspan(count);
      done += count;
    }
  }
  expect(frames.empty(), "a target for each frame");
}

int thread_count(int threads) {
  return checked_threads(threads) > 0 ? std::min(threads, 4 * available_threads())
                                      : available_threads();
}

}  // namespace

struct Loader::State : OwnedByProcess<State> {
  struct Submitted {
    std::unique_ptr<Slot> slot;
    std::future<LoadedBatch> outcome;
  };

  explicit State(LoaderOptions given)
      : options(std::move(given)),
        resident(options.run, options.run.device),
        memory(options.run.max_memory),
        queue(thread_count(options.run.threads)) {
    options.run = resident.get();
    options.run.threads = 1;
    options.read.device = Device::cpu();
  }

  LoadedBatch load(std::vector<Origin>& files, const ParallelFor& parallel, Slot* slot) {
    Loading loading{options, memory, *stacks};
    for (Origin& file : files) loading.files.push_back({std::move(file)});
    if (slot == nullptr) return load_on_host(loading, parallel);
    return load_on_gpu(loading, parallel, slot->lane, [slot] { slot->copied.wait(); });
  }

  LoaderOptions options;
  ResidentOptions resident;
  MemoryBudget memory;
  std::shared_ptr<SpareStacks> stacks = std::make_shared<SpareStacks>();
  std::deque<Submitted> submitted;
  std::unique_ptr<Slot> taken;
  std::vector<std::unique_ptr<Slot>> idle;
  WorkQueue queue;  ///< Last, so that its threads end first.
};

Loader::Loader(LoaderOptions options) {
  check_variables(options.pipeline, options.run.variables);
  if (options.read.decoding == Decoding::gpu && !is_gpu(options.run.device))
    refuse("decode='gpu' leaves the pixels on the GPU; give device='cuda', or drop it");
  state_ = within_memory([&] { return std::make_unique<State>(std::move(options)); });
}

Loader::~Loader() = default;

void Loader::submit(std::vector<Origin> files) {
  state_->check_process("loader");
  within_memory([&] {
    const Device device = state_->options.run.device;
    std::unique_ptr<Slot> slot;
    if (!state_->idle.empty()) {
      slot = std::move(state_->idle.back());
      state_->idle.pop_back();
    } else if (is_gpu(device)) {
      slot = std::make_unique<Slot>(device);
    }
    const auto task = std::make_shared<std::packaged_task<LoadedBatch(const ParallelFor&)>>(
        [state = state_.get(), files = std::move(files),
         slot = slot.get()](const ParallelFor& parallel) mutable {
          return within_memory([&] { return state->load(files, parallel, slot); });
        });
    state_->submitted.push_back({std::move(slot), task->get_future()});
    state_->queue.push([task](const ParallelFor& parallel) { (*task)(parallel); });
  });
}

LoadedBatch Loader::take() {
  state_->check_process("loader");
  expect(!state_->submitted.empty(), "a batch to take");
  while (state_->submitted.front().outcome.wait_for(kInterruptCheckInterval / 2) !=
         std::future_status::ready) {
    stop_if_interrupted();
  }
  State::Submitted oldest = std::move(state_->submitted.front());
  state_->submitted.pop_front();
  state_->taken = std::move(oldest.slot);
  try {
    return oldest.outcome.get();
  } catch (const Cancelled&) {
    refuse("the loader was stopped while it made this batch");
  } catch (const std::future_error&) {
    refuse("the loader was stopped before it began this batch");
  }
}

void Loader::stop() {
  if (state_->is_own()) state_->queue.stop();
}

void Loader::hand_over(const LoadedBatch& batch, std::span<const std::vector<View>> targets,
                       Stream stream) {
  state_->check_process("loader");
  expect(state_->taken && targets.size() == batch.results.size(), "targets for a GPU's batch");
  for (std::size_t i = 0; i < targets.size(); ++i)
    copy_frames(batch.results[i].frames, targets[i], stream);
  state_->taken->copied.record(stream);
  state_->idle.push_back(std::move(state_->taken));
}

}  // namespace pixfuse::jobs
