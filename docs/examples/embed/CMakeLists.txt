cmake_minimum_required(VERSION 3.22)
project(Trader LANGUAGES C)

find_package(Weir 0.1 REQUIRED)

weir_add_query(TARGET rule SQL rule.sql)

add_executable(trader trader.c)
target_link_libraries(trader PRIVATE rule)
