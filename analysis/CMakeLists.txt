find_package(TBB REQUIRED)

add_layer(analysis)
target_link_libraries(${LAYER} PUBLIC weighbridge_decoders TBB::tbb)
# Their plain loops over tables and pixels need the vectorizer.
set_source_files_properties(distribution/slot_counts.cpp distribution/tally.cpp heatmap.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
