set(sample ${PROJECT_SOURCE_DIR}/samples/sample.tflite)
set_property(SOURCE sample_test.cpp TARGET_DIRECTORY flatbuffers_formats_tests PROPERTY COMPILE_DEFINITIONS SAMPLE_PATH="${sample}")

# The target `sample` writes the committed file again.
add_executable(write_sample EXCLUDE_FROM_ALL write_sample.cpp)
target_link_libraries(write_sample PRIVATE test_support)
add_custom_target(sample COMMAND write_sample > ${sample})
