# The Makefile here builds the rest, with a cross compiler.
add_executable(thermal_generator thermal_generator.cpp)
target_link_libraries(thermal_generator PRIVATE Halide::Generator hldump::halide)
hldump_tune_halide_program(thermal_generator)

# For lint, which reads the firmware's sources.
add_custom_command(OUTPUT thermal.h COMMAND thermal_generator -g thermal -e c_header -o . target=arm-32-noos
                   DEPENDS thermal_generator)
add_custom_target(thermal_header DEPENDS thermal.h)
add_dependencies(generated_headers thermal_header)
