if(TARGET weighbridge_sse42)
  add_test(NAME shared_symbols
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} "-DNARROWEST=$<TARGET_OBJECTS:weighbridge_sse42>"
            "-Davx2=$<TARGET_OBJECTS:weighbridge_avx2>" "-Davx512=$<TARGET_OBJECTS:weighbridge_avx512>"
            -P ${CMAKE_CURRENT_SOURCE_DIR}/shared_symbols.cmake)
endif()
