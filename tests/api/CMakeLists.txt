# Programs that use the C API as a host does, with queries that are compiled at build time.
find_package(Threads REQUIRED)

add_library(api_harness STATIC ticks.c)
target_link_libraries(api_harness PUBLIC ${CMOCKA_LIBRARY} Threads::Threads)
target_include_directories(api_harness PUBLIC ${PROJECT_SOURCE_DIR})

function(api_query name script)
  weir_add_query(TARGET api_${name} NAME ${name} SQL queries/${script}.sql ${ARGN})
  target_link_libraries(api_harness PUBLIC api_${name})
endfunction()

foreach(name runs notes rises clicks echo staged changes quotes trees frames totals windowed clocked
             staged_windows staged_joins joined gauged)
  api_query(${name} ${name})
endforeach()
api_query(asked asked)
api_query(upserted upserted)
api_query(upserted_singly upserted SET weir.batch-size=1)
api_query(runs_lanes runs SET weir.match.engine=nfa)
api_query(runs_watched runs SET weir.match.stats=true)
api_query(notes_list notes SET weir.match.engine=nfa-list)
api_query(gauged_lanes gauged SET weir.match.engine=nfa)
api_query(gauged_list gauged SET weir.match.engine=nfa-list)

file(GLOB sources CONFIGURE_DEPENDS *_test.c *_test.cpp)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(api_${name} ${source})
  set_target_properties(api_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(api_${name} PRIVATE api_harness)
  weir_test(api_${name} api_${name})
endforeach()

# The example in docs/c-api.md.
set(example ${PROJECT_SOURCE_DIR}/docs/examples/c-api)
weir_add_query(TARGET api_alerts NAME alerts SQL ${example}/alerts.sql)
add_executable(api_example ${example}/main.c)
set_target_properties(api_example PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(api_example PRIVATE api_alerts)
weir_test(api_manual ${python} ${CMAKE_CURRENT_SOURCE_DIR}/check_manual.py $<TARGET_FILE:api_example>)

if(NOT WEIR_SANITIZE) # which adds globals of its own
  weir_test(api_symbols ${python} ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.py ${CMAKE_NM}
            $<TARGET_FILE:api_example> "$<JOIN:$<TARGET_OBJECTS:weir_runtime>,|>")
endif()
