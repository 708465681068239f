# hldump_instrument(<Halide library> [NO_ALGORITHM])
# Instruments a library from add_halide_library, with no change to its generator, and links the runtime
# to its users. NO_ALGORITHM keeps its definitions and schedules out of the library and its captures.

include_guard(GLOBAL)

function(hldump_instrument library)
    cmake_parse_arguments(PARSE_ARGV 1 ARG NO_ALGORITHM "" "")
    if (ARG_UNPARSED_ARGUMENTS OR NOT TARGET "${library}.update")
        message(FATAL_ERROR "hldump_instrument takes one library from add_halide_library, and perhaps NO_ALGORITHM, "
                            "and got: ${ARGV}")
    endif ()
    get_target_property(halide_type Halide::Halide TYPE)
    if (NOT TARGET hldump::plugin OR NOT halide_type STREQUAL "SHARED_LIBRARY" OR NOT CMAKE_GENERATOR MATCHES "Ninja|Make")
        message(FATAL_ERROR "hldump_instrument(${library}) needs 64-bit Linux, Ninja or Make, a shared libHalide, "
                            "and an hldump that was built with one. Elsewhere, link the generator with hldump::halide "
                            "and end its generate() with hldump::instrument(get_pipeline()).")
    endif ()
    get_target_property(built_for hldump::plugin HLDUMP_HALIDE_VERSION)
    if (Halide_VERSION AND NOT Halide_VERSION VERSION_EQUAL built_for)
        message(FATAL_ERROR "hldump_instrument(${library}): this hldump's plugin was built for Halide ${built_for}, and "
                            "the project uses ${Halide_VERSION}. Build hldump with that one, or link the generator "
                            "with hldump::halide and end its generate() with hldump::instrument(get_pipeline()).")
    endif ()

    # CMake cannot add -p to a command that exists, but it can put a launcher before a folder's commands.
    get_target_property(source_dir ${library}.update SOURCE_DIR)
    get_target_property(binary_dir ${library}.update BINARY_DIR)
    set(script "${binary_dir}/${library}.hldump.sh")
    set(settings "")
    if (ARG_NO_ALGORITHM)
        set(settings "    export HLDUMP_ALGORITHM=off\n")
    endif ()
    file(GENERATE OUTPUT "${script}" CONTENT "case \" $* \" in *' -n ${library} '*)
    export LD_LIBRARY_PATH=\"\${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$<TARGET_FILE_DIR:hldump::plugin>\"
    export LD_PRELOAD=\"\${LD_PRELOAD:+$LD_PRELOAD:}$<TARGET_FILE_NAME:hldump::plugin>\"
    export ASAN_OPTIONS=\"verify_asan_link_order=0:$ASAN_OPTIONS\"
${settings}esac
exec \"$@\"
")
    get_directory_property(launcher DIRECTORY "${source_dir}" RULE_LAUNCH_CUSTOM)
    set_property(DIRECTORY "${source_dir}" PROPERTY RULE_LAUNCH_CUSTOM "sh \"${script}\" ${launcher}")
    add_dependencies(${library}.update hldump::plugin)
    # Make does not notice a new launcher. Only its own folder can add to a command's dependencies.
    if (binary_dir STREQUAL CMAKE_CURRENT_BINARY_DIR)
        add_custom_command(OUTPUT ${library}.h APPEND DEPENDS
                           "${script}" "$<TARGET_FILE_DIR:hldump::plugin>/libhldump_inject.so")
    endif ()
    target_link_libraries(${library} INTERFACE hldump::runtime)
endfunction()
