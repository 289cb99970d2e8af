# Client libraries are loaded at run time, so building for one takes only its header.
option(WEIR_CLIENTS "Build for each client library whose header is installed" ON)

# weir_client(NAME HEADER REGEX): with the header, defines WEIR_WITH_<NAME>; without it, leaves the
# files that match out of `sources`.
function(weir_client name header files)
  find_path(WEIR_${name}_INCLUDE ${header} PATH_SUFFIXES mariadb postgresql)
  if(WEIR_CLIENTS AND WEIR_${name}_INCLUDE)
    add_compile_definitions(WEIR_WITH_${name})
    include_directories(SYSTEM ${WEIR_${name}_INCLUDE})
  else()
    list(FILTER sources EXCLUDE REGEX ${files})
    set(sources ${sources} PARENT_SCOPE)
  endif()
endfunction()

weir_client(KAFKA librdkafka/rdkafka.h "/connectors/kafka/")
weir_client(HTTP_SERVER microhttpd.h "^$") # job/http.c then says that it is missing
weir_client(MYSQL mysql.h "/jdbc/mysql\\.c$")
weir_client(POSTGRES libpq-fe.h "/jdbc/postgres\\.c$")
weir_client(SQLITE sqlite3.h "/jdbc/sqlite\\.c$")
weir_client(ROCKSDB rocksdb/c.h "/spill/rocksdb\\.c$")
weir_client(OPENSSL openssl/pkcs12.h "/records/(confluent|registry)")
if(WEIR_OPENSSL_INCLUDE)
  weir_client(CURL curl/curl.h "/records/(confluent|registry)")
endif()

# RocksDB's library is named after its version.
if(WEIR_ROCKSDB_INCLUDE)
  file(READ ${WEIR_ROCKSDB_INCLUDE}/rocksdb/version.h version)
  string(REGEX MATCH "ROCKSDB_MAJOR ([0-9]+).*define ROCKSDB_MINOR ([0-9]+)" version "${version}")
  set_source_files_properties(job/spill/rocksdb.c PROPERTIES COMPILE_DEFINITIONS
                              "WEIR_ROCKSDB_LIBRARY=\"librocksdb.so.${CMAKE_MATCH_1}.${CMAKE_MATCH_2}\"")
endif()
