find_package(TBB REQUIRED)

add_layer(analysis)
target_link_libraries(${LAYER} PUBLIC weighbridge_decoders TBB::tbb)
