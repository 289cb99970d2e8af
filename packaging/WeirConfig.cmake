# Defines the targets Weir::weir, Weir::runtime and Weir::runtime_shared, and weir_add_query.
include(${CMAKE_CURRENT_LIST_DIR}/WeirTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/WeirAddQuery.cmake)
