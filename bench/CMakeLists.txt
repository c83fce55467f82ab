include(cpu.cmake)
include(gpu.cmake)
