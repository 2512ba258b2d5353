find_package(RapidJSON REQUIRED)
find_package(utf8cpp REQUIRED)
find_package(pugixml REQUIRED)
find_package(PNG REQUIRED)

add_layer(api)
target_link_libraries(${LAYER} PUBLIC weighbridge_analysis PRIVATE utf8cpp pugixml::pugixml PNG::PNG)
