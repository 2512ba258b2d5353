find_package(TBB REQUIRED)

add_layer(analysis)
target_link_libraries(${LAYER} PUBLIC weighbridge_decoders TBB::tbb)
# Their plain loops over tables, pixels and tiles need the vectorizer.
set_source_files_properties(distribution/slot_counts.cpp distribution/tally.cpp heatmap.cpp reading/read_values.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
