find_package(GTest REQUIRED)

# Fixture writers and helpers that several suites share.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp fixtures/*.cpp)
add_library(test_support STATIC EXCLUDE_FROM_ALL ${support_sources})
target_link_libraries(test_support PUBLIC weighbridge_api)
target_compile_options(test_support PRIVATE -O0)

add_custom_target(tests DEPENDS weighbridge)

# Each folder with *_test.cpp files is one GoogleTest program, <folder>_tests.
file(GLOB test_sources CONFIGURE_DEPENDS */*_test.cpp)
foreach(source ${test_sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME suite)
  if(NOT TARGET ${suite}_tests)
    add_executable(${suite}_tests EXCLUDE_FROM_ALL)
    target_link_libraries(${suite}_tests PRIVATE test_support weighbridge_server GTest::gmock_main)
    target_compile_options(${suite}_tests PRIVATE -O0)  # The code under test is optimised; the tests need not be.
    add_test(NAME ${suite} COMMAND ${suite}_tests --gtest_brief=1)
    add_dependencies(tests ${suite}_tests)
  endif()
  target_sources(${suite}_tests PRIVATE ${source})
endforeach()

# Debian's own Python, which sees the python3-* packages.
find_program(SYSTEM_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)
add_test(NAME end_to_end COMMAND ${SYSTEM_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/end_to_end)
set_tests_properties(end_to_end PROPERTIES ENVIRONMENT WEIGHBRIDGE_BINARY=$<TARGET_FILE:weighbridge>)

# Folders with a build of their own: benchmarks, fuzz targets.
file(GLOB other_builds CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file ${other_builds})
  cmake_path(GET list_file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
