#include "support/mixed_batch.hpp"

#include <deque>

#include "cuda/cuda.hpp"

namespace pixfuse::test {
namespace {

class CountingGpu final : public cuda::Gpu {
 public:
  explicit CountingGpu(cuda::Gpu& gpu) : gpu_(gpu) {}

  [[nodiscard]] cuda::SharedLimits shared_limits() const override { return gpu_.shared_limits(); }
  cuda::Kernel load(const cuda::KernelSource& source) override { return gpu_.load(source); }
  Memory allocate(std::int64_t bytes) override { return gpu_.allocate(bytes); }
  Memory allocate_scratch(std::int64_t bytes, Stream stream) override {
    return gpu_.allocate_scratch(bytes, stream);
  }
  std::shared_ptr<cuda::ConstantBuffer> allocate_constant(std::int64_t bytes) override {
    return gpu_.allocate_constant(bytes);
  }
  Memory allocate_pinned(std::int64_t bytes) override { return gpu_.allocate_pinned(bytes); }
  void upload(void* device, const void* host, std::int64_t bytes, Stream stream) override {
    gpu_.upload(device, host, bytes, stream);
  }
  void download(void* host, const void* device, std::int64_t bytes, Stream stream) override {
    gpu_.download(host, device, bytes, stream);
  }
  void zero(void* device, std::int64_t bytes, Stream stream) override {
    gpu_.zero(device, bytes, stream);
  }
  void launch(const cuda::Kernel& kernel, cuda::Grid grid, const void* arguments,
              Stream stream) override {
    ++launches;
    gpu_.launch(kernel, grid, arguments, stream);
  }

  int launches = 0;

 private:
  cuda::Gpu& gpu_;
};

Memory copy_to(cuda::Gpu& gpu, const Canvas& canvas) {
  Memory memory = gpu.allocate(canvas.size());
  gpu.upload(memory.get(), canvas.buffer(), canvas.size(), nullptr);
  return memory;
}

struct Frame {
  Frame(cuda::Gpu& gpu, const std::string& pipeline, const Format& format, Random& random)
      : graph(lowered(pipeline, format)),
        program(cuda::plan(graph)),
        input(format, 1, Layout::random(random, format)),
        layout(Layout::random(random, graph.output())),
        output(graph.output(), 1, layout) {
    input.fill_randomly(random());
    input_there = copy_to(gpu, input);
    output_there = copy_to(gpu, output);
  }

  Graph graph;
  std::shared_ptr<const cuda::Program> program;
  Canvas input;
  Layout layout;
  Canvas output;
  Memory input_there;
  Memory output_there;
};

}  // namespace

MixedOutcome run_mixed_batch(cuda::Gpu& gpu, const std::string& pipeline, const Kind& kind,
                             int frames, int shortest, int longest) {
  Random random(frames);
  std::deque<Frame> batch;
  std::vector<const cuda::Program*> programs;
  std::deque<View> outputs;
  std::vector<CheckedCall> jobs;
  for (int i = 0; i < frames; ++i) {
    const int width = draw(random, shortest, longest);
    const Frame& frame = batch.emplace_back(
        gpu, pipeline, kind.sized(width, draw(random, shortest, longest)), random);
    programs.push_back(frame.program.get());
    outputs.push_back(frame.output.view_in(frame.output_there.get(), Device::cuda()));
    jobs.push_back(
        {frame.input.view_in(frame.input_there.get(), Device::cuda()), {&outputs.back(), 1}});
  }
  CountingGpu counter(gpu);
  cuda::run_together(programs, jobs, counter);

  MixedOutcome outcome{"", counter.launches};
  const Backend oracle = reference_backend();
  for (const Frame& frame : batch) {
    gpu.download(frame.output.buffer(), frame.output_there.get(), frame.output.size(), nullptr);
    const Canvas expected(frame.graph.output(), 1, frame.layout);
    oracle.run(*oracle.prepare(frame.graph), frame.input, &expected);
    if (const std::string difference = frame.output.difference_from(expected);
        !difference.empty()) {
      outcome.first_difference = concat(to_string(frame.graph.input()), ": ", difference);
      break;
    }
  }
  return outcome;
}

}  // namespace pixfuse::test
