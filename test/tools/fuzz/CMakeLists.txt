# libFuzzer comes with Clang, whichever compiler builds the rest, so this is one command of its own.
find_program(HLDUMP_FUZZ_COMPILER NAMES clang++ clang++-14)

set(includes "")
foreach (library core reader)
    get_target_property(sources hldump_${library} SOURCES)
    foreach (source IN LISTS sources)
        string(APPEND includes "#include \"${library}/${source}\"\n")
    endforeach ()
endforeach ()
file(CONFIGURE OUTPUT fuzz_unit.cpp CONTENT "${includes}#include \"${CMAKE_CURRENT_SOURCE_DIR}/fuzz_reader.cpp\"\n")

set(fuzzer "${CMAKE_CURRENT_BINARY_DIR}/fuzz_reader")
set(folders "$<FILTER:$<TARGET_PROPERTY:hldump_reader,INCLUDE_DIRECTORIES>,EXCLUDE,^(/usr/include)?$>")
if (HLDUMP_FUZZ_COMPILER)
    add_custom_command(OUTPUT "${fuzzer}"
                       COMMAND "${HLDUMP_FUZZ_COMPILER}" -std=c++17 -gline-tables-only -DFMT_HEADER_ONLY
                               -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
                               "-I$<JOIN:${folders},;-I>" fuzz_unit.cpp -MD -MF "${fuzzer}.d" -o "${fuzzer}"
                               ${JPEG_LIBRARIES} ${PNG_LIBRARIES} -pthread ${hldump_hdf5_LINK_LIBRARIES}
                               ${hldump_liblzma_LINK_LIBRARIES} ${hldump_libzip_LINK_LIBRARIES} ${hldump_matio_LINK_LIBRARIES}
                       DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/fuzz_unit.cpp" DEPFILE "${fuzzer}.d"
                       COMMAND_EXPAND_LISTS VERBATIM)
    add_custom_target(fuzzer DEPENDS "${fuzzer}")
endif ()

# Only the tests build it, so that a plain build needs no Clang. Without Clang they fail.
add_test(NAME build_fuzzer COMMAND "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}" --target fuzzer)
set_tests_properties(build_fuzzer PROPERTIES FIXTURES_SETUP fuzzer)
hldump_add_pytest(fuzz test_fuzz.py ENVIRONMENT FUZZER=${fuzzer} ${writers})
set_tests_properties(fuzz PROPERTIES FIXTURES_REQUIRED fuzzer)

# Never built: it tells the linter how the target's source compiles.
add_library(fuzz_reader_lint OBJECT EXCLUDE_FROM_ALL fuzz_reader.cpp)
target_include_directories(fuzz_reader_lint PRIVATE "${PROJECT_SOURCE_DIR}/tools")
