// MAT level 5: 128 bytes of header, then variables. A variable is a tagged element that holds more
// of them (flags, shape, name, values), each padded to 8 bytes. Compressed, it is one zlib stream.
#pragma once

#include "encoder.h"

namespace {

enum MatTag : uint32_t { mat_int8 = 1, mat_int32 = 5, mat_uint32 = 6, mat_matrix = 14, mat_compressed = 15 };

struct MatType {
    uint8_t tag, array_class;
};

inline MatType mat_type(const ElementType &type) {
    if (type.is_float()) {
        return type.size == 8 ? MatType{9, 6} : MatType{7, 7};
    }
    const int is_unsigned = type.kind == Kind::Int ? 0 : 1;
    const int index = 2 * type.size_index() + is_unsigned;
    return {uint8_t(type.size == 8 ? 12 + is_unsigned : 1 + index), uint8_t(8 + index)};
}

inline bool has_nonzero_min(const Array &array) {
    for (int d = 0; d < array.rank; d++) {
        if (array.min[d] != 0) {
            return true;
        }
    }
    return false;
}

inline bool is_matlab_keyword(Text name) {
    // The second half are Octave's, which cannot name such a variable either.
    Text keywords = "break case catch classdef continue else elseif end for function global if otherwise parfor "
                    "persistent return spmd switch try while do until endif endfor endwhile endswitch endfunction "
                    "endparfor end_try_catch unwind_protect unwind_protect_cleanup end_unwind_protect "
                    "endarguments endclassdef endenumeration endevents endmethods endproperties endspmd";
    while (keywords.size > 0) {
        if (keywords.take_until(' ') == name) {
            return true;
        }
    }
    return false;
}

struct MatName {
    char letters[63];
    size_t size = 0;

    MatName(const Array &array, Text suffix) {
        const size_t room = sizeof letters - (has_nonzero_min(array) ? sizeof "_min" - 1 : 0);
        if (array.name.size == 0 || !is_letter(array.name.data[0]) || is_matlab_keyword(array.name)) {
            letters[size++] = 'v';
        }
        for (const char c : array.name.first(room - size)) {
            letters[size++] = is_letter(c) || is_digit(c) ? c : '_';
        }
        // "end-try-catch" became a keyword only now.
        if (is_matlab_keyword({letters, size})) {
            letters[size++] = '_';
        }
        for (const char c : suffix) {
            letters[size++] = c;
        }
    }
};

template<typename Write>
void write_mat_element(ByteWriter &out, uint32_t tag, uint64_t size, Write content) {
    out.u32(tag);
    out.u32(uint32_t(size));
    content();
    out.fill(0, round_up(size, 8) - size);
}

struct MatVariable {
    MatName name;
    const ElementType &type;
    const int32_t *extent;
    int rank;
    uint64_t part_size; // of the values, or of their real parts
    int parts;

    int stored_rank() const {
        return larger(rank, 2);
    }
    uint64_t size() const {
        return 16 + (8 + round_up(4 * stored_rank(), 8)) + (8 + round_up(name.size, 8)) +
               parts * (8 + round_up(part_size, 8));
    }

    // All that precedes the values.
    void write_head(ByteWriter &out) const {
        const uint32_t logical = 0x200, complex = 0x800;
        out.u32(mat_matrix);
        out.u32(uint32_t(size()));
        write_mat_element(out, mat_uint32, 8, [&] {
            out.u64(mat_type(type).array_class | (type.kind == Kind::Bool ? logical : 0) | (parts == 2 ? complex : 0));
        });
        write_mat_element(out, mat_int32, 4 * stored_rank(), [&] {
            for (int d = 0; d < stored_rank(); d++) {
                out.u32(d < rank ? extent[d] : 1);
            }
        });
        write_mat_element(out, mat_int8, name.size, [&] { out.bytes(name.letters, name.size); });
    }
};

inline MatVariable mat_values_variable(const Encoder &file) {
    const Array &array = file.array;
    const ElementType &type = without_halves(array.type);
    const int first = file.options.as_complex ? 1 : 0;
    return {MatName(array, ""), type, array.extent + first, array.rank - first, array.count(first) * type.size,
            1 + first};
}

inline void encode_mat_values(Encoder &file, uint64_t /*piece*/) {
    const MatVariable variable = mat_values_variable(file);
    variable.write_head(file.out);
    Selection selection(file.array, variable.type);
    for (int part = 0; part < variable.parts; part++) {
        if (variable.parts == 2) {
            selection.range[0] = {part, 1};
        }
        write_mat_element(file.out, mat_type(variable.type).tag, variable.part_size, [&] { file.elements(selection); });
    }
}

inline void write_mat_mins(ByteWriter &out, const Array &array) {
    const int32_t shape[] = {1, int32_t(array.rank)};
    const size_t size = array.rank * sizeof array.min[0];
    MatVariable{MatName(array, "_min"), int32_type, shape, 2, size, 1}.write_head(out);
    write_mat_element(out, mat_int32, size, [&] { out.bytes(array.min, size); });
}

inline void encode_mat(Encoder &file) {
    const char *const too_big = "a MAT variable must be under 4 GiB; use .npy, .h5 or .tiff";
    const uint64_t plain_size = mat_values_variable(file).size();
    if (plain_size > UINT32_MAX) {
        return file.refuse(too_big);
    }
    if (plain_size > INT32_MAX) {
        file.warning = "MATLAB and Octave limit a MAT variable to 2 GiB; use .h5";
    }
    ByteWriter &out = file.out;
    out.text("MATLAB 5.0 MAT-file, written by hldump, halide_type=");
    out.text(file.array.type.name);
    out.text(", halide_rank=");
    out.decimal(file.array.rank);
    out.fill(' ', 116 - out.position());
    out.u64(0); // no subsystem data
    out.u16(0x0100);
    out.text("IM");

    if (file.compresses()) {
        const Pieces pieces = {1, encode_mat_values, Pieces::Wrapper::Zlib};
        const uint64_t size = file.piece_size(pieces, 0);
        if (size > UINT32_MAX) {
            return file.refuse(too_big);
        }
        out.u32(mat_compressed);
        out.u32(uint32_t(size));
        file.pieces(pieces);
    } else {
        encode_mat_values(file, 0);
    }
    if (has_nonzero_min(file.array)) {
        write_mat_mins(out, file.array);
    }
}

} // namespace
