# The kernels alone, because they need no library that is compiled for the target. See ../run.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
project(weighbridge_aarch64 LANGUAGES CXX)

# The files included below take their paths from the root of the checkout.
cmake_path(SET PROJECT_SOURCE_DIR NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
include(${PROJECT_SOURCE_DIR}/cmake/toolchain.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/layer.cmake)
set(xsimd_DIR /usr/lib/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu/cmake/xsimd)  # Only headers, so the host's serves.
add_subdirectory(${PROJECT_SOURCE_DIR}/kernels kernels)

set(googletest /usr/src/googletest/googletest)
add_library(googletest STATIC ${googletest}/src/gtest-all.cc ${googletest}/src/gtest_main.cc)
target_include_directories(googletest SYSTEM PUBLIC ${googletest}/include PRIVATE ${googletest})
target_compile_options(googletest PUBLIC -O0)

file(GLOB test_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/kernels/*_test.cpp)
add_executable(kernels_tests ${test_sources} ${PROJECT_SOURCE_DIR}/tests/support/reference.cpp)
target_link_libraries(kernels_tests PRIVATE weighbridge_kernels googletest)
