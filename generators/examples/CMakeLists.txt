add_executable(example_generators camera_generator.cpp corners_generator.cpp layer_generator.cpp)
target_link_libraries(example_generators PRIVATE Halide::Generator hldump::halide)
hldump_tune_halide_program(example_generators)
target_compile_options(example_generators PRIVATE -g1) # for source lines in the captures

# One Halide runtime serves every example.
hldump_add_halide_library(camera FROM example_generators)
hldump_add_halide_library(corners FROM example_generators USE_RUNTIME camera.runtime)
hldump_add_halide_library(layer FROM example_generators USE_RUNTIME camera.runtime)

# The same with capture instead of dumps, and the corner detector with its bug.
foreach (name camera corners layer)
    hldump_add_halide_library(${name}_instrumented FROM example_generators GENERATOR ${name} USE_RUNTIME camera.runtime
                              PARAMS dumps=false instrumented=true)
endforeach ()
hldump_add_halide_library(corners_with_bug FROM example_generators GENERATOR corners USE_RUNTIME camera.runtime
                          PARAMS dumps=false instrumented=true planted_bug=true)

add_library(sample_image STATIC sample_image.cpp)
target_link_libraries(sample_image PUBLIC Halide::Runtime PRIVATE PNG::PNG)

add_executable(run_camera run_camera.cpp)
target_link_libraries(run_camera PRIVATE camera sample_image hldump::runtime)

add_executable(run_corners run_corners.cpp)
target_link_libraries(run_corners PRIVATE corners_instrumented corners_with_bug sample_image hldump::runtime)

if (HLDUMP_TOOLS)
    add_executable(run_layer run_layer.cpp)
    target_link_libraries(run_layer PRIVATE layer hldump::reader hldump::runtime)
    hldump_add_replay(replay_camera camera_instrumented)
endif ()

# What ./run demo and the README's examples need.
add_custom_target(demo_programs)
foreach (part run_camera run_corners hldump_cli hldump_run hldump_plugin)
    if (TARGET ${part})
        add_dependencies(demo_programs ${part})
    endif ()
endforeach ()
