# simdjson comes only as a shared library. It is named by its soname, which weir itself needs, so a
# program links without the development package; and as needed, so only one that reads JSON loads it.
find_package(simdjson REQUIRED)
get_target_property(configuration simdjson::simdjson IMPORTED_CONFIGURATIONS)
list(GET configuration 0 configuration)
get_target_property(soname simdjson::simdjson IMPORTED_SONAME_${configuration})
set(WEIR_JSON_LINK_FLAGS -Wl,--push-state,--as-needed,-l:${soname},-l:libstdc++.so.6,--pop-state
    CACHE INTERNAL "")

add_library(weir_json_parser OBJECT formats/json/parser.cpp)
target_include_directories(weir_json_parser PRIVATE include ${PROJECT_SOURCE_DIR})
target_link_libraries(weir_json_parser PRIVATE simdjson::simdjson)
target_sources(weir_runtime PRIVATE $<TARGET_OBJECTS:weir_json_parser>)
target_link_libraries(weir_runtime PUBLIC ${WEIR_JSON_LINK_FLAGS})
