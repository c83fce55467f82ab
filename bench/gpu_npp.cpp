// NPP gets its best case: the batch is one tall image, and windows read past its edges instead of
// having a border.
#include "gpu_npp.hpp"

#ifdef PIXFUSE_WITH_NPP

#include <cuda_runtime_api.h>
#include <npp.h>

#include <map>
#include <vector>

#include "core/fail.hpp"

namespace pixfuse::bench {
namespace {

constexpr int kWidth = 3840;
constexpr int kHeight = 2160 * kFrames;
constexpr int kGray = kWidth;  // pitches
constexpr int kRgb = 3 * kWidth;
constexpr NppiSize kSize{kWidth, kHeight};

void check(int status) {
  if (status != 0) fail(Category::device, "NPP failed with status ", status);
}

NppStreamContext default_stream() {
  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, 0));
  NppStreamContext context{};
  context.nMultiProcessorCount = gpu.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = gpu.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = gpu.maxThreadsPerBlock;
  context.nSharedMemPerBlock = gpu.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = gpu.major;
  context.nCudaDevAttrComputeCapabilityMinor = gpu.minor;
  return context;
}

class Peer {
 public:
  explicit Peer(const Workspace& workspace)
      : input_(reinterpret_cast<const Npp8u*>(workspace.input({kWidth, 1}).data())),
        output_(reinterpret_cast<Npp8u*>(workspace.output({kWidth, 1}).data())),
        between_(output_ + std::int64_t{kRgb} * (kHeight + 64)),
        values_(workspace.values().data()) {
    std::vector<Npp32s> taps(81);
    for (std::size_t i = 0; i < taps.size(); ++i) taps[i] = static_cast<int>(i % 13) - 3;
    copy(ConstView(taps.data(), taps_.format()), taps_);
  }

  void scale() const {
    check(nppiResize_8u_C1R_Ctx(input_, kGray, kSize, {0, 0, kWidth, kHeight}, output_, 2 * kGray,
                                {2 * kWidth, 2 * kHeight}, {0, 0, 2 * kWidth, 2 * kHeight},
                                NPPI_INTER_NN, npp_));
  }

  void convolve() const {
    const Npp8u* shifted = input_ - std::int64_t{200} * (kRgb + 3);
    const auto* taps = reinterpret_cast<const Npp32s*>(taps_.view().data());
    check(nppiCopy_8u_C3R_Ctx(shifted, kRgb, between_, kRgb, kSize, npp_));
    check(nppiFilter_8u_C3R_Ctx(between_, kRgb, output_, kRgb, kSize, taps, {9, 9}, {4, 4}, 228,
                                npp_));
  }

  void average() const {
    gray();
    check(nppiFilterBox_8u_C1R_Ctx(between_, kGray, output_, kGray, kSize, {11, 11}, {5, 5}, npp_));
  }

  void binarize() const { threshold(input_); }

  /// NPP has no focus score. The shortest way is two norms of shifted differences.
  void focus() const {
    gray();
    for (const int step : {1, kGray}) {
      check(nppiNormDiff_L1_8u_C1R_Ctx(between_, kGray, between_ + step, kGray, kSize, values_,
                                       output_, npp_));
    }
  }

  void mask() const {
    Npp8u* blurred = between_ + std::int64_t{kGray} * kHeight;
    gray();
    check(nppiFilterGauss_8u_C1R_Ctx(between_, kGray, blurred, kGray, kSize, NPP_MASK_SIZE_5_X_5,
                                     npp_));
    threshold(blurred);
    check(nppiErode3x3_8u_C1R_Ctx(output_, kGray, between_, kGray, kSize, npp_));
    check(nppiDilate3x3_8u_C1R_Ctx(between_, kGray, output_, kGray, kSize, npp_));
  }

 private:
  void gray() const {
    check(nppiRGBToGray_8u_C3C1R_Ctx(input_, kRgb, between_, kGray, kSize, npp_));
  }

  void threshold(const Npp8u* from) const {
    check(
        nppiCompareC_8u_C1R_Ctx(from, kGray, 128, output_, kGray, kSize, NPP_CMP_GREATER_EQ, npp_));
  }

  const Npp8u* input_;
  Npp8u* output_;
  Npp8u* between_;
  double* values_;
  Image taps_{{81 * sizeof(Npp32s), 1}, 1, Device::cuda()};
  NppStreamContext npp_ = default_stream();
};

}  // namespace

std::optional<double> npp_ms(std::string_view job, const Workspace& workspace) {
  const std::map<std::string_view, void (Peer::*)() const> jobs{
      {"scale", &Peer::scale},       {"convolve", &Peer::convolve}, {"average", &Peer::average},
      {"binarize", &Peer::binarize}, {"focus", &Peer::focus},       {"mask", &Peer::mask}};
  const auto found = jobs.find(job);
  if (found == jobs.end()) return std::nullopt;
  const Peer peer(workspace);
  return median_ms([&] { (peer.*found->second)(); });
}

}  // namespace pixfuse::bench

#else

std::optional<double> pixfuse::bench::npp_ms(std::string_view /*job*/,
                                             const Workspace& /*workspace*/) {
  return std::nullopt;
}

#endif
