cmake_minimum_required(VERSION 3.19)
project(aj-gateway VERSION 0.1.0 LANGUAGES C)

option(AJ_WERROR "Treat warnings as errors" OFF)
option(AJ_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(AJ_TESTS "Build the unit tests (needs cmocka)" OFF)
option(AJ_FUZZ "Build the fuzz targets for libFuzzer (needs clang)" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Assertions stay in every build: a restart costs nothing, and a wrong verdict does.
add_compile_options(-UNDEBUG -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wformat-security -fstack-protector-strong)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 AJ_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR})
if(AJ_WERROR)
    add_compile_options(-Werror)
endif()
if(AJ_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
endif()
if(AJ_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
    add_link_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
foreach(library libevent_core libcurl json-c libsodium hiredis yaml-0.1 libzip expat
        libbson-1.0 zlib libarchive openssl)
    pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()
pkg_check_modules(libevent_extra REQUIRED IMPORTED_TARGET libevent_extra)
# Its pkg-config file would link a second copy of libevent_core.
find_library(EVENT_OPENSSL_LIBRARY event_openssl HINTS ${libevent_core_LIBDIR} REQUIRED)
# Its pkg-config file would link the whole of libevent beside libevent_core.
find_library(EVENT_OPENSSL_LIBRARY event_openssl REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

include(cmake/embed.cmake)
include(cmake/launcher.cmake)
add_subdirectory(protocol)
add_subdirectory(adapters)
add_subdirectory(gateway)
include(cmake/install.cmake)
add_subdirectory(tests/bench EXCLUDE_FROM_ALL)

if(AJ_TESTS OR AJ_FUZZ)
    enable_testing()
    add_subdirectory(tests/support)
    add_subdirectory(tests/fuzz)
endif()
if(AJ_TESTS)
    add_subdirectory(tests/unit)
endif()
