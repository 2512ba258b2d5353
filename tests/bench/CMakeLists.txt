find_package(benchmark REQUIRED)

file(GLOB bench_sources CONFIGURE_DEPENDS *_bench.cpp)
add_executable(kernel_bench EXCLUDE_FROM_ALL ${bench_sources})
target_link_libraries(kernel_bench PRIVATE weighbridge_api benchmark::benchmark_main)
