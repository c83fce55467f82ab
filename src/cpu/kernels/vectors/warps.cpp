// Where the pixels of a warp come from, and their interpolation without alpha.
#include <cstring>

#include "cpu/kernels/kernels.hpp"
#include "cpu/kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/vectors/warps.cpp"
#include <hwy/foreach_target.h>

#include "cpu/kernels/vectors/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixfuse::cpu::HWY_NAMESPACE {
namespace {

/// `scalar::Projection::locate`. Unless `kMayBeFar`, the map is affine and no position needs
/// clamping.
template <bool kMayBeFar, bool kDown>
HWY_INLINE void locate_each(const scalar::Projection map, int x, int y, WarpRun& run) {
  const hn::Rebind<int, Tag<f64>> ints;
  const hn::Rebind<f32, Tag<f64>> floats;
  static constexpr std::array<f64, 8> kSteps{0, 1, 2, 3, 4, 5, 6, 7};
  const auto far = splat(scalar::Projection::kFar);
  auto places = hn::Add(load<f64>(kSteps.data()), splat<f64>(kDown ? y : x));
  const auto line = [&](int i) PIXFUSE_INLINE_LAMBDA {
    if (kDown) {
      return hn::Add(splat(map.matrix[i] * x),
                     hn::Add(hn::Mul(splat(map.matrix[i + 1]), places), splat(map.matrix[i + 2])));
    }
    return hn::Add(hn::Mul(splat(map.matrix[i]), places),
                   splat(map.matrix[i + 1] * y + map.matrix[i + 2]));
  };
  const auto split = [&](Vector<f64> near, int* index, f32* fraction) PIXFUSE_INLINE_LAMBDA {
    if (kMayBeFar)
      near = hn::Min(hn::IfThenElse(hn::Gt(near, hn::Neg(far)), near, hn::Neg(far)), far);
    const auto whole = hn::Floor(map.nearest ? hn::Add(near, splat(0.5)) : near);
    hn::Store(hn::DemoteTo(ints, whole), ints, index);
    hn::Store(hn::DemoteTo(floats, hn::Sub(near, whole)), floats, fraction);
  };
  for (int i = 0, count = run.count; i < count; i += kLanes<f64>) {
    auto across = line(0);
    auto down = line(3);
    if (kMayBeFar && map.perspective) {
      const auto scale = hn::Div(splat(1.0), line(6));
      across = hn::Mul(across, scale);
      down = hn::Mul(down, scale);
    }
    split(across, &run.column[i], &run.across[i]);
    split(down, &run.row[i], &run.down[i]);
    places = hn::Add(places, splat<f64>(kLanes<f64>));
  }
}

template <bool kDown>
void locate(const scalar::Projection& projection, int x, int y, WarpRun& run) {
  const int last = run.count - 1;
  const auto is_near = [&](int line, int i) PIXFUSE_INLINE_LAMBDA {
    return std::abs(projection.line(line, kDown ? x : x + i, kDown ? y + i : y)) <
           scalar::Projection::kFar;
  };
  // Rounding keeps the order of an affine map's positions, so its ends bound the run.
  if (!projection.perspective && is_near(0, 0) && is_near(0, last) && is_near(1, 0) &&
      is_near(1, last)) {
    locate_each<false, kDown>(projection, x, y, run);
    run.least = {std::min(run.column[0], run.column[last]), std::min(run.row[0], run.row[last])};
    run.greatest = {std::max(run.column[0], run.column[last]), std::max(run.row[0], run.row[last])};
    return;
  }
  locate_each<true, kDown>(projection, x, y, run);
  for (const int axis : {0, 1}) {
    const int* indices = axis == 0 ? run.column.data() : run.row.data();
    auto least = splat(indices[0]);
    auto greatest = least;
    for_each_vector<int>(0, run.count, [&](Index i) PIXFUSE_INLINE_LAMBDA {
      least = hn::Min(least, load<int>(indices + i));
      greatest = hn::Max(greatest, load<int>(indices + i));
    });
    run.least[axis] = hn::GetLane(hn::MinOfLanes(Tag<int>(), least));
    run.greatest[axis] = hn::GetLane(hn::MaxOfLanes(Tag<int>(), greatest));
  }
}

/// In unsigned lanes, since those beyond the run hold anything.
void find_offsets(int pitch, int pixel_bytes, WarpRun& run) {
  const auto first = splat<u32>(static_cast<u32>(run.row[0]) * pitch +
                                static_cast<u32>(run.column[0]) * pixel_bytes);
  for (int i = 0, count = run.count; i < count; i += kLanes<int>) {
    const auto place = hn::Add(hn::Mul(load<u32>(&run.row[i]), splat<u32>(pitch)),
                               hn::Mul(load<u32>(&run.column[i]), splat<u32>(pixel_bytes)));
    store(as<int>(hn::Sub(place, first)), &run.offset[i]);
  }
}

/// `scalar::interpolate`
template <class T>
HWY_INLINE Vector<f32> between(Vector<f32> from, Vector<f32> to, Vector<f32> fraction) {
  const auto blend = hn::Add(from, hn::Mul(fraction, hn::Sub(to, from)));
  return scalar::kIsReal<T> ? hn::IfThenElse(hn::Eq(fraction, splat(0.0F)), from, blend) : blend;
}

/// The left and the right corners of a row, from sample `i` of the results on.
template <int kChannels, class T>
HWY_INLINE std::array<Vector<f32>, 2> corners_in(const Corners<T>& corners, int row, Index i) {
  const T* left = corners.samples[2 * row].data();
  if constexpr (kChannels > 1) {
    return {load_floats(left + i), load_floats(&corners.samples[2 * row + 1][i])};
  } else if constexpr (scalar::kIsReal<T>) {
    const auto low = load<f32>(left + 2 * i);
    const auto high = load<f32>(left + 2 * i + kLanes<f32>);
    return {hn::ConcatEven(Tag<f32>(), high, low), hn::ConcatOdd(Tag<f32>(), high, low)};
  } else {
    const auto pairs = load<u32>(row_of<hwy::MakeWide<T>>(bytes_at(left)) + i);
    const auto real = [](Vector<u32> whole) PIXFUSE_INLINE_LAMBDA {
      return hn::ConvertTo(Tag<f32>(), as<std::int32_t>(whole));
    };
    return {real(hn::And(pairs, splat<u32>(scalar::kMax<T>))),
            real(hn::ShiftRight<8 * sizeof(T)>(pairs))};
  }
}

/// A vector's pixels at a time, which make a vector of results for each channel.
template <class T, int kChannels>
void interpolate_channels(const WarpRun& run, const Corners<T>& corners, T* out) {
  // Each pixel's fractions are repeated for all its channels.
  const auto repeaters = array_of<kChannels>([](int part) PIXFUSE_INLINE_LAMBDA {
    return LaneOrder([=](int lane) { return (part * kLanes<f32> + lane) / kChannels; });
  });
  // A blend of samples lies between them, so it needs no bounds.
  const auto rounded = [](Vector<f32> value)
                           PIXFUSE_INLINE_LAMBDA { return truncated(hn::Add(value, splat(0.5F))); };
  for (Index x = 0, count = run.count; x < count; x += kLanes<f32>) {
    const auto blends = array_of<kChannels>([&](int part) PIXFUSE_INLINE_LAMBDA {
      const auto repeated = [&](const f32* fractions) PIXFUSE_INLINE_LAMBDA {
        const auto own = load<f32>(fractions + x);
        return kChannels == 1 ? own : as<f32>(repeaters[part](as<Byte>(own)));
      };
      const auto across = repeated(run.across.data());
      const auto along = [&](int row) PIXFUSE_INLINE_LAMBDA {
        const auto ends = corners_in<kChannels>(corners, row, x * kChannels + part * kLanes<f32>);
        return between<T>(ends[0], ends[1], across);
      };
      return between<T>(along(0), along(1), repeated(run.down.data()));
    });
    HWY_UNROLL(4)
    for (int part = 0; part < kChannels; ++part) {
      T* to = out + x * kChannels + part * kLanes<f32>;
      if constexpr (scalar::kIsReal<T>) {
        store(blends[part], to);
      } else {
        const hn::Rebind<T, Tag<f32>> narrow;
        hn::StoreU(hn::TruncateTo(narrow, as<u32>(rounded(blends[part]))), narrow, to);
      }
    }
  }
}

template <class T>
void interpolate(const WarpRun& run, const Corners<T>& corners, int channels, T* out) {
  constexpr std::array kLoops{interpolate_channels<T, 1>, interpolate_channels<T, 2>,
                              interpolate_channels<T, 3>, interpolate_channels<T, 4>};
  if (run.count % kLanes<f32> == 0) return kLoops[channels - 1](run, corners, out);
  std::array<T, WarpRun::kMost * kMaxChannels> whole_vectors;
  kLoops[channels - 1](run, corners, whole_vectors.data());
  std::memcpy(out, whole_vectors.data(), run.count * channels * sizeof(T));
}

template <class T>
void add_warping(WarpKernels<T>& kernels) {
  kernels.locate = locate<false>;
  kernels.locate_down = locate<true>;
  kernels.find_offsets = find_offsets;
  kernels.interpolate[0] = interpolate<T>;
}

}  // namespace

void add_warp_vectors(Kernels& kernels) {
  add_warping<u8>(kernels);
  add_warping<u16>(kernels);
  add_warping<f32>(kernels);
}

}  // namespace pixfuse::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
