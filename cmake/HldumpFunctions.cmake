# The functions that hldump offers to other projects. Run as a script, this file is also the body of
# a golden test.

# hldump_add_golden_test(<name> GOLDEN <capture.tar> [ATOL <x>] [RTOL <x>] [ULP <n>] [PARTIAL] [ROUNDING]
#                        [STAGES <pattern>...] [ACCEPT <kind>[:<func>]...]
#                        COMMAND <target or program> [<argument>...])
# Adds a test that captures a run of the command, diffs it against the golden capture, and checks it.
# HLDUMP_UPDATE_GOLDEN=1 in ctest's environment replaces a golden that is missing or differs.
function(hldump_add_golden_test name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "PARTIAL;ROUNDING" "GOLDEN;ATOL;RTOL;ULP" "STAGES;ACCEPT;COMMAND")
    if (NOT ARG_GOLDEN OR NOT DEFINED ARG_COMMAND OR ARG_UNPARSED_ARGUMENTS OR ARG_KEYWORDS_MISSING_VALUES)
        message(FATAL_ERROR "hldump_add_golden_test(${name}) takes GOLDEN <file> and COMMAND <program>, and "
                            "optionally ATOL, RTOL, ULP, PARTIAL, ROUNDING, STAGES and ACCEPT")
    endif ()
    get_filename_component(golden "${ARG_GOLDEN}" ABSOLUTE)
    set(options "")
    foreach (keyword ATOL RTOL ULP)
        if (DEFINED ARG_${keyword})
            string(TOLOWER "--${keyword}=${ARG_${keyword}}" option)
            list(APPEND options "${option}")
        endif ()
    endforeach ()
    if (ARG_PARTIAL)
        list(APPEND options --partial)
    endif ()
    list(TRANSFORM ARG_STAGES PREPEND --stage=)
    list(APPEND options ${ARG_STAGES})
    list(TRANSFORM ARG_ACCEPT PREPEND --accept=)
    set(check_options ${options} ${ARG_ACCEPT})
    if (ARG_ROUNDING)
        list(APPEND options --rounding)
    endif ()
    list(POP_FRONT ARG_COMMAND program)
    if (TARGET "${program}")
        set(program ${CMAKE_CROSSCOMPILING_EMULATOR} "$<TARGET_FILE:${program}>")
    endif ()
    list(PREPEND ARG_COMMAND ${program})
    string(MAKE_C_IDENTIFIER "${name}" stem)
    add_test(NAME "${name}"
             COMMAND "${CMAKE_COMMAND}" "-DHLDUMP=$<TARGET_FILE:hldump::cli>" "-DGOLDEN=${golden}"
                     "-DCAPTURE=${CMAKE_CURRENT_BINARY_DIR}/${stem}.actual.tar" "-DOPTIONS=${options}"
                     "-DCHECK_OPTIONS=${check_options}" "-DRUN=${ARG_COMMAND}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}")
endfunction()

# hldump_add_replay(<target> <halide library> [FUNCTION_NAME <name>])
# Adds a program that runs captured calls of a pipeline from add_halide_library again. Give
# FUNCTION_NAME, with any namespace, where it is not the library's name.
function(hldump_add_replay target library)
    cmake_parse_arguments(PARSE_ARGV 2 ARG "" "FUNCTION_NAME" "")
    if (ARG_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "hldump_add_replay(${target}) does not take ${ARG_UNPARSED_ARGUMENTS}")
    endif ()
    string(REGEX REPLACE ".*::" "" header "${library}")
    if (NOT ARG_FUNCTION_NAME)
        set(ARG_FUNCTION_NAME "${header}")
    endif ()
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${target}.replay.cpp")
    file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include <cstdio>

#include "HalideRuntime.h"
#include "hldump_replay.h"
#include "@header@.h"

int main(int argc, char **argv) {
    // Halide's own handler would abort.
    halide_set_error_handler([](void *, const char *message) { std::fprintf(stderr, "%s\n", message); });
    return hldump::replay_main(argc, argv, @ARG_FUNCTION_NAME@_metadata(), @ARG_FUNCTION_NAME@_argv);
}
]])
    add_executable(${target} "${source}")
    target_link_libraries(${target} PRIVATE ${library} hldump::replay)
endfunction()

if (NOT CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
    return()
endif ()

# The last run's capture must not stand in for this one's.
file(REMOVE "${CAPTURE}")
set(ENV{HLDUMP_CAPTURE} "${CAPTURE}")
execute_process(COMMAND ${RUN} RESULT_VARIABLE status)
if (NOT status EQUAL 0)
    message(FATAL_ERROR "The command failed: ${status}")
elseif (NOT EXISTS "${CAPTURE}")
    message(FATAL_ERROR "The command captured nothing. Build its pipeline with hldump::instrument.")
endif ()

# A run may be equal to its golden and still be wrong, if the golden is too.
function(require_clean_run complaint)
    execute_process(COMMAND "${HLDUMP}" check "${CAPTURE}" ${CHECK_OPTIONS} RESULT_VARIABLE status)
    if (NOT status EQUAL 0)
        message(FATAL_ERROR "${complaint} hldump check does not find ${CAPTURE} clean. "
                            "ACCEPT takes what --accept does.")
    endif ()
endfunction()

set(status "The golden ${GOLDEN} does not exist")
if (EXISTS "${GOLDEN}")
    execute_process(COMMAND "${HLDUMP}" diff "${GOLDEN}" "${CAPTURE}" ${OPTIONS} RESULT_VARIABLE status)
endif ()
if (status EQUAL 0)
    require_clean_run("This run matches the golden, but")
    return()
elseif (status EQUAL 1)
    set(status "A is the golden ${GOLDEN}, and B is ${CAPTURE}")
elseif (EXISTS "${GOLDEN}")
    message(FATAL_ERROR "hldump diff could not compare them")
endif ()
if (NOT "$ENV{HLDUMP_UPDATE_GOLDEN}" STREQUAL "1")
    message(FATAL_ERROR "${status}. HLDUMP_UPDATE_GOLDEN=1 accepts this run as the new golden.")
endif ()
# A run that is not equal to itself has a gap, and no later run could match it.
execute_process(COMMAND "${HLDUMP}" diff "${CAPTURE}" "${CAPTURE}" ${OPTIONS} RESULT_VARIABLE status
                OUTPUT_VARIABLE verdict)
if (NOT status EQUAL 0)
    message(FATAL_ERROR "This run cannot be the golden:\n${verdict}")
endif ()
require_clean_run("This run cannot be the golden:")
get_filename_component(folder "${GOLDEN}" DIRECTORY)
file(MAKE_DIRECTORY "${folder}")
file(COPY_FILE "${CAPTURE}" "${GOLDEN}.new")
file(RENAME "${GOLDEN}.new" "${GOLDEN}")
# A run of several processes has further parts, such as run.hldump-2.tar.
cmake_path(REMOVE_EXTENSION GOLDEN LAST_ONLY OUTPUT_VARIABLE golden_stem)
cmake_path(REMOVE_EXTENSION CAPTURE LAST_ONLY OUTPUT_VARIABLE capture_stem)
cmake_path(GET GOLDEN EXTENSION LAST_ONLY extension)
file(GLOB old_parts "${golden_stem}.hldump-[0-9]*${extension}")
file(REMOVE "${GOLDEN}.new" ${old_parts})
file(GLOB parts "${capture_stem}.hldump-[0-9]*.tar")
foreach (part IN LISTS parts)
    string(REGEX REPLACE ".*(\\.hldump-[0-9]+)\\.tar$" "\\1" mark "${part}")
    file(COPY_FILE "${part}" "${golden_stem}${mark}${extension}")
endforeach ()
message(STATUS "Wrote the golden ${GOLDEN}")
