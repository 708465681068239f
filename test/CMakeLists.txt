# hldump_add_gtest(<name> SOURCES <file>... [LIBRARIES <target>...] [LABELS <label>...])
# One ctest entry for the whole program. Its sources compile as one unit, since the test
# frameworks' headers cost more than the tests do.
function(hldump_add_gtest name)
    cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES;LABELS" ${ARGN})
    add_executable(${name} ${ARG_SOURCES})
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_compile_options(${name} PRIVATE -O0)
    target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/test")
    target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock_main)
    add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
    set_tests_properties(${name} PROPERTIES LABELS "${ARG_LABELS}" TIMEOUT 600)
endfunction()

# hldump_add_pytest(<name> <file or folder> [ENVIRONMENT <NAME=value>...] [LABELS <label>...])
function(hldump_add_pytest name path)
    cmake_parse_arguments(ARG "" "" "ENVIRONMENT;LABELS" ${ARGN})
    add_test(NAME ${name} COMMAND "${Python3_EXECUTABLE}" -B -m pytest "${CMAKE_CURRENT_SOURCE_DIR}/${path}")
    set_tests_properties(${name} PROPERTIES LABELS "${ARG_LABELS}" TIMEOUT 600
                         ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/test/support;${ARG_ENVIRONMENT}")
endfunction()
