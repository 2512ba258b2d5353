cmake_minimum_required(VERSION 3.25)
project(weighbridge VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "Exact statistics, diffs and quantization error of ML model weights")

option(WEIGHBRIDGE_TESTS "Configure the tests and benchmarks" ON)

include(cmake/toolchain.cmake)
include(cmake/layer.cmake)

# Includes point one way: server -> api -> analysis -> decoders -> kernels.
add_subdirectory(kernels)
add_subdirectory(decoders)
add_subdirectory(analysis)
add_subdirectory(api)
add_subdirectory(server)
include(cmake/packaging.cmake)

if(WEIGHBRIDGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
