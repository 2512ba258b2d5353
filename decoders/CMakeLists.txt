find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)

add_layer(decoders)
target_link_libraries(${LAYER} PUBLIC weighbridge_kernels fmt::fmt PRIVATE simdjson::simdjson)
