find_package(xsimd REQUIRED)

add_layer(kernels EXCLUDE "/kernels/simd/")
target_compile_options(${LAYER} PRIVATE -O2)

# Each source in simd/ is compiled once per instruction set. The narrowest comes first, so that the linker takes any
# inline function that they share from code that every processor can run.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(instruction_sets neon)
else()
  set(instruction_sets sse42 avx2 avx512)
endif()
set(flags_sse42 -msse4.2 -mpopcnt)
set(flags_avx2 -mavx2 -mfma -mf16c -mbmi2)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl)

file(GLOB simd_sources CONFIGURE_DEPENDS simd/*.cpp)
foreach(isa ${instruction_sets})
  add_library(weighbridge_${isa} OBJECT ${simd_sources})
  target_include_directories(weighbridge_${isa} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(weighbridge_${isa} PRIVATE xsimd)
  # Always optimised, in every build type: see docs/architecture.md. The warning is false inside g++ 12's intrinsics.
  target_compile_options(weighbridge_${isa} PRIVATE -O3 -fno-math-errno -fno-trapping-math -Wno-uninitialized ${flags_${isa}})
  target_sources(${LAYER} PRIVATE $<TARGET_OBJECTS:weighbridge_${isa}>)
endforeach()
