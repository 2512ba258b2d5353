# Static, because the shared libarchive loads libxml2 and ICU, which would slow every start of the program.
find_library(ARCHIVE_STATIC libarchive.a REQUIRED)
set(ZLIB_USE_STATIC_LIBS ON)
find_package(ZLIB REQUIRED)
target_link_libraries(${LAYER} PRIVATE ${ARCHIVE_STATIC} ZLIB::ZLIB)
foreach(name bz2 lzma zstd)
  find_library(${name}_STATIC lib${name}.a REQUIRED)
  target_link_libraries(${LAYER} PRIVATE ${${name}_STATIC})
endforeach()
# Shared, because it is LGPL: a static copy would oblige whoever hands on the program to offer a way to relink it.
find_library(NETTLE nettle REQUIRED)
target_link_libraries(${LAYER} PRIVATE ${NETTLE})
