# `make run` builds the firmware in OUT and runs it under QEMU, which leaves the dumps there.
# `./run build` makes the generator.

ROOT := ../../..
OUT ?= $(ROOT)/build/firmware
GENERATOR ?= $(ROOT)/build/bin/thermal_generator

CXX := arm-none-eabi-g++
CXXFLAGS := -std=c++17 -mcpu=cortex-m4 -mthumb -Os -fno-exceptions -fno-rtti -fno-threadsafe-statics
FREESTANDING := -ffreestanding -Wall -Wextra -I$(ROOT)/runtime/include -I$(OUT)
LEFT_OUT := CAPTURE COMPRESSION HDF5 RAW SAFETENSORS

$(OUT)/firmware.elf: $(addprefix $(OUT)/,board.o firmware.o hldump.o memory.o thermal.o) board.ld
	$(CXX) $(CXXFLAGS) -nostdlib -T board.ld -Wl,--wrap=hldump_debug_to_file $(filter %.o,$^) -lgcc -o $@

$(OUT)/hldump.o: $(wildcard $(ROOT)/runtime/*.* $(ROOT)/runtime/*/*) | $(OUT)
	$(CXX) $(CXXFLAGS) $(FREESTANDING) -DHLDUMP_PLATFORM_NONE $(LEFT_OUT:%=-DHLDUMP_NO_%) -c $(ROOT)/runtime/hldump.cpp -o $@

# Halide's own ARM code is not Thumb, which is all that a Cortex-M runs, so its C back end is used.
$(OUT)/thermal.h: $(GENERATOR) | $(OUT)
	$(GENERATOR) -g thermal -e c_header,c_source -o $(OUT) target=arm-32-noos-no_neon-no_asserts-no_bounds_query

# That code takes int32_t to be int, where this compiler has long.
$(OUT)/thermal.o: $(OUT)/thermal.h
	$(CXX) $(CXXFLAGS) -U__INT32_TYPE__ -D__INT32_TYPE__=int -U__UINT32_TYPE__ -D__UINT32_TYPE__=unsigned \
	    -c $(OUT)/thermal.halide_generated.cpp -o $@

$(OUT)/%.o: %.cpp board.h $(OUT)/thermal.h
	$(CXX) $(CXXFLAGS) $(FREESTANDING) -c $< -o $@

$(OUT):
	mkdir -p $@

.PHONY: run
run: $(OUT)/firmware.elf
	@arm-none-eabi-size $(OUT)/hldump.o | awk 'NR == 2 { print "hldump\047s code and constants:", $$1, "bytes; static data:", $$2 + $$3, "bytes" }'
	cd $(OUT) && qemu-system-arm -machine mps2-an386 -display none -nic none -semihosting -serial file:picture.tiff -kernel firmware.elf 2>&1
