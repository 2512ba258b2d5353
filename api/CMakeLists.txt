find_package(RapidJSON REQUIRED)
find_package(utf8cpp REQUIRED)
find_package(pugixml REQUIRED)
# Static: each shared library adds to the start of every command.
find_library(PNG_LIBRARY libpng16.a REQUIRED)
find_package(PNG REQUIRED)

add_layer(api)
target_link_libraries(${LAYER} PUBLIC weighbridge_analysis PRIVATE utf8cpp pugixml::static PNG::PNG)
# Their plain loops over values and pixels need the vectorizer.
set_source_files_properties(values/export.cpp inspect/heatmap_response.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
