option(WEIGHBRIDGE_FUZZ "Instrument for libFuzzer and configure the fuzz targets; needs clang" OFF)
if(NOT WEIGHBRIDGE_FUZZ)
  return()
endif()

# Coverage guides the search, so only code that branches on the structure of its input reports it.
foreach(layer decoders analysis api)
  target_compile_options(weighbridge_${layer} PRIVATE -fsanitize=fuzzer-no-link)
  target_precompile_headers(weighbridge_${layer} PRIVATE
    <algorithm> <functional> <map> <memory> <optional> <set> <span> <unordered_map> <variant> <vector> <fmt/format.h>)
endforeach()

# At -O3 the sanitized kernels take several times as long to compile.
foreach(isa sse42 avx2 avx512 neon)
  if(TARGET weighbridge_${isa})
    target_compile_options(weighbridge_${isa} PRIVATE -O1)
  endif()
endforeach()

# RapidJSON 1.1 adds to a null pointer to see whether its empty stack must grow.
set_property(SOURCE ${PROJECT_SOURCE_DIR}/api/json_writer.cpp TARGET_DIRECTORY weighbridge_api
  APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=pointer-overflow)

# Of the server it needs only the multipart parser, so fuzzing does not wait for the rest to compile.
set(multipart upload/multipart.cpp http/message.cpp http/problem.cpp http/target.cpp)
list(TRANSFORM multipart PREPEND ${PROJECT_SOURCE_DIR}/server/)
set_source_files_properties(${multipart} PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
add_executable(fuzzer EXCLUDE_FROM_ALL main.cpp model_targets.cpp request_targets.cpp ${multipart})
target_link_libraries(fuzzer PRIVATE test_support Boost::url)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
