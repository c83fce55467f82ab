// The margins that let a pipeline run in chunks: enough, and no more than that.
#include "pixfuse/halo.hpp"

#include <algorithm>

#include "support/harness.hpp"
#include "support/random_steps.hpp"
#include "unit/checks.hpp"

namespace pixfuse::test {
namespace {

Halo halo_of(const std::string& pipeline, const Format& whole = {640, 480, 3}) {
  return halo(Pipeline::parse(pipeline), whole, {.variables = {{"like", whole}, {"side", 9}}});
}

/// A random image, with the operands that `random_step` may name.
class Scene {
 public:
  Scene(const Format& format, std::uint64_t seed) {
    Format real{format.width, format.height, format.channels - (format.alpha ? 1 : 0), Type::f32};
    for (const Format& each : {format, format, Format{format.width, format.height}, real}) {
      images_.emplace_back(each).fill_randomly(seed + images_.size());
    }
  }

  [[nodiscard]] View input() const { return images_[0].view(); }

  [[nodiscard]] Options options(const Region& part) const {
    return {.device = Device::reference(),
            .variables = {{"like", cut(1, part)}, {"gray", cut(2, part)}, {"real", cut(3, part)}}};
  }

  [[nodiscard]] Region whole() const {
    return {0, 0, input().format().width, input().format().height};
  }

  /// The samples of a chunk, from a run on it and these margins.
  [[nodiscard]] std::vector<int> result(const Pipeline& pipeline, const Region& chunk,
                                        const Halo& around) const {
    const Region block{chunk.x - around.left, chunk.y - around.top,
                       around.left + chunk.width + around.right,
                       around.top + chunk.height + around.bottom};
    const ConstView source = cut(0, block);
    const Canvas target(pipeline.output_format(source.format(), options(block)));
    pipeline.run(source, target.view(), options(block));
    target.unify_nans();
    const Region kept{std::min(chunk.x, around.left), std::min(chunk.y, around.top), chunk.width,
                      chunk.height};
    return samples_of(regions(target.view(), {&kept, 1}).front());
  }

  [[nodiscard]] bool suffices(const Pipeline& pipeline, const Region& chunk,
                              const Halo& around) const {
    return result(pipeline, chunk, around) == result(pipeline, chunk, {99, 99, 99, 99});
  }

 private:
  [[nodiscard]] ConstView cut(int image, const Region& part) const {
    return regions(images_[image].view(), {&part, 1}).front();
  }

  std::vector<Canvas> images_;
};

std::string random_shift(Random& random, const char* border) {
  const int dx = draw(random, -6, 6);
  return concat("translate ", dx, ',', draw(random, -6, 6), " border=", border);
}

TEST(Halo, IsWorkedOutByHand) {
  EXPECT_EQ(halo_of("gray | invert | threshold 9 | planar"), Halo());
  EXPECT_EQ(halo_of("gaussian size=5x3 | open $side"), (Halo{10, 9, 10, 9}));
  EXPECT_EQ(halo_of("box 3 | divide (close 31) | add $like"), (Halo{31, 31, 31, 31}));
  EXPECT_EQ(halo_of("dilate 4x2"), (Halo{2, 1, 1, 0}));
  EXPECT_EQ(halo_of("box 4x2"), (Halo{2, 1, 2, 1}));  // the first pixel reads its mirror image
  EXPECT_EQ(halo_of("box 5 | translate 20,-1"), (Halo{22, 1, 0, 3}));
  EXPECT_EQ(halo_of("box 1001", {30, 200'000, 1}), (Halo{29, 500, 29, 500}));
  EXPECT_EQ(halo_of("box 3", {1'000'000, 1'000'000, 1}), (Halo{1, 1, 1, 1}));
}

TEST(Halo, RefusesByName) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"gray | resize scale=2", "resize"},
      {"box 3 | threshold otsu | open 3", "threshold"},
      {"mask (gray | threshold otsu)", "threshold"},
      {"median 3 | box 3 border=wrap", "box"},
      {"translate 0.5,0", "translate"},
      {"flatfield $like", "flatfield"},
      {"flip vertical", "flip"},
      {"pad 2 | crop 640x480", "pad"},
      {"crop 640x480", "crop"},
      {"add $like | resize long=640", "resize"},
      {"rotate 10", "rotate"},
      {"gray | stats", "stats"},
  };
  for (const auto& [pipeline, step] : cases) {
    EXPECT_TRUE(refuses(Category::pipeline, concat(step, " cannot run in chunks"),
                        [text = pipeline] { return halo_of(text); }))
        << pipeline;
  }
}

TEST(Halo, IsEnoughForAnyChunkOfAnyChain) {
  int tried = 0;
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed);
    Format format{draw(random, 1, 40), draw(random, 1, 24), draw(random, 1, 4),
                  pick(random, std::vector{Type::u8, Type::u16, Type::f32})};
    format.alpha = format.channels % 2 == 0 && draw(random, 0, 1) == 0;
    const Scene scene(format, seed);
    const Options options = scene.options(scene.whole());
    Pipeline pipeline;
    Halo around;
    for (int left = draw(random, 1, 7); left > 0; --left) {
      const auto border =
          pick<const char*>(random, {"mirror", "symmetric", "replicate", "constant"});
      const Pipeline longer = pipeline.then(Pipeline::parse(
          draw(random, 0, 4) == 0
              ? random_shift(random, border)
              : random_step(random, pipeline.output_format(format, options), format)));
      try {
        around = halo(longer, format, options);
        pipeline = longer;
      } catch (const Error& error) {
        ASSERT_TRUE(error_is(error, Category::pipeline, "cannot run in chunks"));
      }
    }
    tried += around != Halo() ? 1 : 0;
    const auto [x, y, width, height] = scene.whole();
    const Region inner{draw(random, 0, static_cast<int>(width) - 1),
                       draw(random, 0, static_cast<int>(height) - 1), 1, 1};
    for (const Region& chunk : {Region{x, y, 1, height}, Region{width - 1, y, 1, height},
                                Region{x, y, width, 1}, Region{x, height - 1, width, 1}, inner}) {
      ASSERT_TRUE(scene.suffices(pipeline, chunk, around))
          << pipeline.text() << " on " << to_string(format) << ", at " << chunk.x << ',' << chunk.y;
    }
  }
  EXPECT_GT(tried, 150);
}

TEST(Halo, HasNoPixelToSpare) {
  constexpr int kSide = 32;
  const Scene scene({kSide, kSide, 1, Type::f32}, 1);
  Random random(2);
  for (int y = 0; y < kSide; ++y) {  // no flat patches, in which a wrong pixel would not show
    for (int x = 0; x < kSide; ++x)
      set_sample(scene.input().row(y), x, Type::f32, draw(random, 1, 1'000'000));
  }
  for (int round = 0; round < 40; ++round) {
    const auto window = [&] {
      const int width = draw(random, 1, 6);
      const std::string size = concat(width, 'x', draw(random, 1, 6));
      return concat("box ", size, " border=",
                    pick<const char*>(random, {"mirror", "symmetric", "replicate", "shrink"}));
    };
    std::string text = window();
    if (draw(random, 0, 1) == 0) text += concat(" | add (", window(), ')');
    if (draw(random, 0, 1) == 0) text += " | " + random_shift(random, "constant");
    if (draw(random, 0, 1) == 0) text += " | " + window();
    const Pipeline pipeline = Pipeline::parse(text);
    const Halo around = halo(pipeline, scene.input().format());

    for (const auto side : {&Halo::left, &Halo::top, &Halo::right, &Halo::bottom}) {
      Halo less = around;
      if (--(less.*side) < 0) continue;
      bool enough = true;
      for (int at = 0; at < kSide && enough; ++at) {
        const bool across = side == &Halo::left || side == &Halo::right;
        enough = scene.suffices(pipeline,
                                across ? Region{at, 0, 1, kSide} : Region{0, at, kSide, 1}, less);
      }
      EXPECT_FALSE(enough) << text << " also works with " << less.left << ',' << less.top << ','
                           << less.right << ',' << less.bottom;
    }
  }
}

}  // namespace
}  // namespace pixfuse::test
