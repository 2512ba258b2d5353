# Only the wire reader is used, so the static library adds a few kilobytes and nothing to load at start-up.
set(Protobuf_USE_STATIC_LIBS ON)
find_package(Protobuf REQUIRED)
target_link_libraries(${LAYER} PRIVATE protobuf::libprotobuf-lite)
