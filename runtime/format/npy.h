// NumPy's format, version 1: a magic string, a length, a Python dictionary padded so that the
// elements start at a multiple of 64, then the elements.
#pragma once

#include "encoder.h"

namespace {

inline const ElementType &npy_stored_type(const Array &array) {
    return array.type.kind == Kind::BFloat ? float32_type : array.type;
}

inline void write_npy_dictionary(ByteWriter &out, const Array &array, const FormatOptions &options) {
    const ElementType &type = npy_stored_type(array);
    const bool for_halide = options.npy == HLDUMP_NPY_HALIDE;
    const int first = options.as_complex ? 1 : 0;
    const int rank = array.rank - first;

    out.text(type.size == 1 ? "{'descr': '|" : "{'descr': '<");
    out.u8(options.as_complex                       ? 'c'
           : type.is_float()                        ? 'f'
           : type.kind == Kind::Int                 ? 'i'
           : type.kind == Kind::Bool && !for_halide ? 'b'
                                                    : 'u');
    out.decimal(type.size << first);
    out.text("', 'fortran_order': False, 'shape': (");
    out.decimals(array.extent + first, rank, for_halide ? "," : ", ", for_halide ? 1 : -1);
    out.text(rank == 1 ? ",)" : ")");
    // The second space makes Halide's loader refuse a shape that it would read backwards.
    out.text(for_halide ? "}\n" : rank >= 2 ? ",  }" : ", }");
}

inline void encode_npy(Encoder &file) {
    const bool for_halide = file.options.npy == HLDUMP_NPY_HALIDE;
    if (for_halide && file.options.as_complex) {
        return file.refuse("Halide's npy convention has no complex types");
    }
    const auto dictionary = [&](ByteWriter &out) { write_npy_dictionary(out, file.array, file.options); };
    const Text ending = for_halide ? "" : "\n";
    const Text magic("\x93NUMPY\x01\x00", 8);
    const uint64_t preamble = magic.size + 2;
    const uint64_t unpadded = preamble + measure(dictionary) + ending.size;
    const uint64_t padded = round_up(unpadded, 64);

    file.out.text(magic);
    file.out.u16(uint16_t(padded - preamble));
    dictionary(file.out);
    file.out.fill(' ', padded - unpadded);
    file.out.text(ending);
    file.elements(Selection(file.array, npy_stored_type(file.array)));
}

} // namespace
