// A simulated microscope, for trying `pixfuse autofocus` with no hardware:
//
//   pixfuse autofocus --range=-50:50 --backlash 2 --move 'stage move {z}' --grab 'stage snap
//   {file}'
//
// Its drive has backlash, its lamp flickers, and its camera is noisy. Between calls, the position
// of its lens is kept in a file in the current folder.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <pixfuse/pixfuse.hpp>
#include <random>
#include <span>
#include <stdexcept>
#include <string>

#include "chart.hpp"

namespace {

constexpr const char* kStateFile = "simulated-stage.txt";
constexpr double kTravel = 50;  ///< Either way from 0.
constexpr double kFocus = 12.3;
constexpr double kBacklash = 1.5;

struct State {
  double lens = 0;
  std::uint32_t frames = 0;
};

State load() {
  State state;
  std::ifstream(kStateFile) >> state.lens >> state.frames;
  return state;
}

void save(const State& state) {
  std::ofstream file(kStateFile);
  if (!(file << state.lens << ' ' << state.frames << std::endl))
    throw std::runtime_error(std::string("cannot write ") + kStateFile);
}

/// The motor pushes the lens up. On the way down, it turns freely until the slack is taken up.
void move(State& state, double motor) {
  if (!(std::abs(motor) <= kTravel)) throw std::runtime_error("the travel is from -50 to 50");
  state.lens = std::clamp(state.lens, motor, motor + kBacklash);
}

pixfuse::Image snap(State& state) {
  const double blur = std::hypot(0.6, 0.3 * (state.lens - kFocus));
  const pixfuse::Image chart = draw_chart(320, 240);
  pixfuse::Image frame =
      pixfuse::Pipeline().gray().convert(pixfuse::Type::u16).gaussian(blur).run(chart);

  std::mt19937 engine(++state.frames);
  std::normal_distribution<double> normal;
  const double photons_per_level = 0.04 * (1 + 0.03 * normal(engine));
  const pixfuse::View view = frame.view();
  for (std::uint16_t& sample : std::span(reinterpret_cast<std::uint16_t*>(view.data()),
                                         view.format().width * view.format().height)) {
    const double photons = sample * photons_per_level;
    sample =
        static_cast<std::uint16_t>(std::max(photons + std::sqrt(photons) * normal(engine), 0.0));
  }
  return frame;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string command = argc > 1 ? argv[1] : "";
  State state = load();
  if (command == "move" && argc == 3) {
    move(state, std::stod(argv[2]));
    save(state);
  } else if (command == "snap" && argc == 3) {
    const pixfuse::Image frame = snap(state);
    pixfuse::write(argv[2], frame);
    save(state);
  } else if (command == "where" && argc == 2) {
    std::cout << "the lens is at " << state.lens << ", and focus is at " << kFocus << '\n';
  } else {
    std::cerr << "usage: stage move Z | stage snap FILE | stage where\n";
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "stage: " << error.what() << '\n';
  return 1;
}
