#include "io/gpu_jpeg.hpp"

#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "core/fork.hpp"
#include "cuda/driver/driver_gpu.hpp"
#include "cuda/library_folders.hpp"
#include "cuda/shared_library.hpp"
#include "io/codec.hpp"
#include "io/jpeg/segments.hpp"
#include "io/nvjpeg_api.hpp"

namespace pixfuse::io {
namespace {

using nvjpeg::kSuccess;

/// nvJPEG keeps memory for its largest batch, and gains nothing beyond about this size.
constexpr std::size_t kLargestBatch = 128;

cuda::SharedLibrary find_library() {
  if (const char* named = std::getenv("PIXFUSE_NVJPEG"); named != nullptr && *named != '\0') {
    cuda::SharedLibrary library(named);
    if (!library.is_open()) fail(Category::device, "PIXFUSE_NVJPEG cannot be opened: ", dlerror());
    return library;
  }
  int version = 0;
  cuda::check(cuda::driver().driver_version(&version), "give its version");
  const int newest = version < 13'000 ? 12 : 13;
  for (int major = newest; major >= 12; --major) {
    for (const std::string& folder : cuda::library_folders("nvjpeg")) {
      cuda::SharedLibrary library(concat(folder, "libnvjpeg.so.", major));
      if (library.is_open()) return library;
    }
  }
  fail(Category::device, "nvJPEG (libnvjpeg.so.", newest,
       "), which decodes on the GPU, was not found. Install the CUDA toolkit; or run 'pip install ",
       newest == 12 ? "nvidia-nvjpeg-cu12" : "nvidia-nvjpeg==13.*",
       "' and set PIXFUSE_NVJPEG to the path of the library; or decode on the CPU");
}

const unsigned char* bytes_of(const GpuJpeg& job) {
  return reinterpret_cast<const unsigned char*>(job.file.data());
}

/// nvJPEG's state for one GPU, which serves a batch at a time. It is never destroyed, so exiting
/// makes no CUDA call.
class GpuDecoder {
 public:
  static GpuDecoder& get(int index) {
    static auto& mutex = *new std::mutex;
    static auto& decoders = *new std::map<int, GpuDecoder*>;
    cuda::DriverGpu& gpu = cuda::DriverGpu::get(index);  // refuses a forked child before any lock
    const std::lock_guard lock(mutex);
    if (!decoders.contains(index)) decoders.emplace(index, new GpuDecoder(gpu));
    return *decoders.at(index);
  }

  void decode(std::span<GpuJpeg* const> jobs) {
    const cuda::Context::Scope scope(gpu_.context());  // nvJPEG works in the current one
    for (const int channels : {3, 1}) {                // a batch has one kind of output
      std::vector<GpuJpeg*> batch;
      for (GpuJpeg* job : jobs) {
        if (job->stored.format().channels == channels && takes(*job)) batch.push_back(job);
      }
      for (std::size_t first = 0; first < batch.size(); first += kLargestBatch)
        decode_batch(
            std::span(batch).subspan(first, std::min(kLargestBatch, batch.size() - first)));
    }
  }

 private:
  explicit GpuDecoder(cuda::DriverGpu& gpu) : gpu_(gpu) {
    const cuda::SharedLibrary library = find_library();
    nvjpeg::bind_all(library, api_);
    const cuda::Context::Scope scope(gpu_.context(), cuda::CaptureMode::relaxed);
    nvjpeg::Status status = kSuccess;
    for (const int backend : {nvjpeg::kHardwareBackend, nvjpeg::kHybridBackend}) {
      status = api_.create(backend, nullptr, nullptr, nvjpeg::kSmoothChroma, &library_);
      if (status == kSuccess) break;
    }
    if (status == kSuccess) status = api_.create_state(library_, &state_);
    if (status == kSuccess) status = api_.create_header(library_, &header_);
    if (status != kSuccess) {
      fail(Category::device, "nvJPEG could not start (status ", status, "); decode on the CPU");
    }
    cuda::check(cuda::driver().stream_create(&stream_, cuda::kStreamNonBlocking), "make a stream");
  }

  /// This takes a third as long as decoding, so it has its own lock, and goes on meanwhile.
  bool takes(const GpuJpeg& job) {
    const std::lock_guard lock(header_mutex_);
    int refuses = 1;
    return api_.parse_header(library_, bytes_of(job), job.file.size(), header_) == kSuccess &&
           api_.batch_refuses(library_, header_, &refuses) == kSuccess && refuses == 0;
  }

  void decode_batch(std::span<GpuJpeg* const> batch) {
    std::vector<const unsigned char*> files;
    std::vector<std::size_t> sizes;
    std::vector<nvjpeg::Planes> images;
    for (const GpuJpeg* job : batch) {
      files.push_back(bytes_of(*job));
      sizes.push_back(job->file.size());
      images.push_back({{job->stored.data()}, {static_cast<std::size_t>(job->stored.pitch())}});
    }
    const bool is_gray = batch.front()->stored.format().channels == 1;
    const std::pair shape(static_cast<int>(batch.size()),
                          is_gray ? nvjpeg::kGrayOutput : nvjpeg::kRgbOutput);
    const std::lock_guard lock(state_mutex_);
    const bool done = (shape == begun_ || api_.begin_batch(library_, state_, shape.first, 1,
                                                           shape.second) == kSuccess) &&
                      api_.decode_batch(library_, state_, files.data(), sizes.data(), images.data(),
                                        stream_) == kSuccess;
    begun_ = done ? shape : std::pair(0, 0);  // beginning anew is what clears a failed batch
    gpu_.synchronize(stream_);
    for (GpuJpeg* job : batch) job->decoded = done;
  }

  cuda::DriverGpu& gpu_;
  nvjpeg::Api api_{};
  nvjpeg::Handle library_ = nullptr;
  Stream stream_ = nullptr;  ///< Its own, so that work on earlier images need not wait for it.
  std::mutex header_mutex_;
  nvjpeg::Handle header_ = nullptr;
  std::mutex state_mutex_;
  nvjpeg::Handle state_ = nullptr;
  std::pair<int, int> begun_;  ///< The number of images and the output that `state_` is ready for.
};

}  // namespace

bool suits_gpu(std::span<const std::byte> file) {
  constexpr int kBaseline = 0xC0;
  Window window(as_text(file));
  SegmentWalker walker(window, 2);
  char components = 0;
  std::int64_t end = 2;
  while (const std::optional<Segment> segment = walker.next()) {
    const std::string_view data = segment->data(window);
    if (segment->marker == kBaseline && data.size() > 7 && data[6] != 'R') {
      components = data[5];
      // A lone component's sampling factors mean nothing, but the hardware orders its blocks by
      // them.
      if (components == 1 && data[7] != 0x11) return false;
    }
    const bool says_rgb = segment->marker == marker::kAdobe && data.size() > 11 &&
                          data.starts_with("Adobe") && data[11] == 0;
    if (says_rgb || segment->start != std::exchange(end, segment->end)) return false;
    if (segment->marker == marker::kScan) {
      return (components == 1 || components == 3) && data.starts_with(components) &&
             !walker.next() && window.at(walker.position() - 2, 2) == "\xFF\xD9";
    }
  }
  return false;
}

void decode_on_gpu(Device device, std::span<GpuJpeg* const> jobs) {
  GpuDecoder::get(device.index()).decode(jobs);
}

const Pipeline& upright_steps(int orientation) {
  const auto& steps = made_once([] {
    return std::array{
        Pipeline(),
        Pipeline::parse("flip horizontal"),
        Pipeline::parse("rotate 180"),
        Pipeline::parse("flip vertical"),
        Pipeline::parse("rotate 90 | flip horizontal"),
        Pipeline::parse("rotate 90"),
        Pipeline::parse("rotate 90 | flip vertical"),
        Pipeline::parse("rotate 270"),
    };
  });
  return steps.at(orientation - 1);
}

}  // namespace pixfuse::io
