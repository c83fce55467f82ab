// Times seeded random chains of everyday steps, which no kernel was written for. Each should be one
// kernel. It prints Markdown, with the chains that miss, and exits with 1 on a miss.
#include <algorithm>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "core/fail.hpp"
#include "core/thread_pool.hpp"
#include "gpu_timing.hpp"
#include "gpu_workloads.hpp"
#include "markdown.hpp"

namespace pixfuse::bench {
namespace {

constexpr int kChains = 50;
// Multiples of the floor.
constexpr double kMedianTarget = 1.4;
constexpr double kWorstTarget = 2.2;

struct Chain {
  std::string pipeline;
  Format format;
};

class Dice {
 public:
  Chain chain() {
    Chain chain{"", {3840, 2160, draw(1, 4)}};
    const int steps = draw(2, 4);
    for (int i = 0; i < steps; ++i) chain.pipeline += (i > 0 ? " | " : "") + step(i + 1 == steps);
    return chain;
  }

 private:
  int draw(int least, int greatest) {
    return least + static_cast<int>(random_() % (greatest - least + 1));
  }
  std::string pick(const std::vector<std::string>& words) {
    return words[draw(0, static_cast<int>(words.size()) - 1)];
  }

  /// The operands of one call have no order, so every draw has a statement of its own.
  std::string step(bool is_last) {
    const std::string border = " border=" + pick({"mirror", "symmetric", "replicate", "constant"});
    const int odd = 2 * draw(1, 7) + 1;
    const int small = draw(2, 5);
    const int dx = draw(-300, 300);
    const int dy = draw(-300, 300);
    switch (draw(0, is_last ? 12 : 11)) {
      case 0: return "gray";
      case 1: return "invert";
      case 2: return concat("threshold ", draw(1, 255));
      case 3: return "flip " + pick({"horizontal", "vertical"});
      case 4: return concat("translate ", dx, ',', dy, border);
      case 5: return "sobel" + pick({"", " x", " y"}) + border;
      case 6: return "laplacian" + border;
      case 7: return concat("box ", draw(2, 15), dx % 5 == 0 ? " border=shrink" : border);
      case 8: return concat("gaussian size=", odd, border);
      case 9: return concat("adaptive ", odd, " offset=", small, border);
      case 10: return concat("convolve ", kernel(small), border);
      case 11:
        return concat(pick({"erode ", "dilate ", "open ", "close "}), small,
                      dx % 2 == 0 ? "" : border);
      default: return "focus gradient";
    }
  }

  std::string kernel(int side) {
    std::string text;
    for (int i = 0; i < side * side; ++i)
      text += concat(i == 0 ? "" : (i % side == 0 ? "/" : ","), draw(-3, 9));
    return text;
  }

  std::mt19937_64 random_{1};
};

int report() {
  Dice dice;
  std::vector<Chain> chains(kChains);
  std::ranges::generate(chains, [&] { return dice.chain(); });
  parallel_for(kChains, 0, [&](std::int64_t i) {
    std::ignore =
        Pipeline::parse(chains[i].pipeline).prepare(chains[i].format, {.device = Device::cuda()});
  });

  const Workspace workspace;
  std::vector<double> floors;
  int kernels = 0;
  std::multimap<double, Chain, std::greater<>> misses;
  for (const Chain& chain : chains) {
    const Result result = measure(workspace, chain.pipeline, chain.format);
    floors.push_back(result.floors);
    kernels += result.passes;
    if (result.floors > kWorstTarget || result.passes > 1) misses.emplace(result.floors, chain);
  }
  std::ranges::sort(floors);
  const double median = (floors[kChains / 2 - 1] + floors[kChains / 2]) / 2;
  std::cout << "The " << kChains << " chains take " << kernels << " kernels. Their median is "
            << figure(median, median <= kMedianTarget) << " (target " << kMedianTarget
            << "), and the worst " << figure(floors.back(), floors.back() <= kWorstTarget)
            << " (target " << kWorstTarget << ").\n";
  if (!misses.empty()) print_heading({"Chain that misses", "Channels", "x floor"});
  for (const auto& [multiple, chain] : misses)
    print_row({shown(chain.pipeline), concat(chain.format.channels), figure(multiple)});
  return misses.empty() && median <= kMedianTarget ? 0 : 1;
}

}  // namespace
}  // namespace pixfuse::bench

int main() try { return pixfuse::bench::report(); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
