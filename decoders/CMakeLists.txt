find_package(Boost 1.81 CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)

add_layer(decoders)
target_link_libraries(${LAYER} PUBLIC weighbridge_kernels fmt::fmt PRIVATE Boost::headers simdjson::simdjson)
