// Joins a stage's records into arrays.
#pragma once

#include "reader/dump.h"

namespace hldump::tool {

// Stitches the records over their bounding box. Where they overlap, the last one wins. Refuses a
// stage that is too sparse for that.
Values load(const Stage &stage);
bool is_too_sparse(const Stage &stage);

// The region of each record, in the order written.
std::vector<Box> outlines(const Stage &stage);

// A part of a stage's region, and the records that reach into it.
struct Piece {
    Box box;
    std::vector<size_t> records; // rising
};

// Disjoint pieces that cover the records and are not much larger, however far apart those lie.
// Most stages are one piece.
std::vector<Piece> pieces_of(const Stage &stage);
std::vector<Piece> pieces_of(const std::vector<Box> &records);
bool is_one_piece(const Stage &stage);
Piece piece_within(const Stage &stage, const Box &box);

struct Overlay {
    Values values;
    bool records_differ = false; // somewhere that they overlap
};

Overlay stitch(const Stage &stage, const Piece &piece);
Values load(const Stage &stage, const Piece &piece);
// The record's values within the piece.
Array record_within(const Stage &stage, size_t record, const Piece &piece);
// The region of each of the piece's records within it.
std::vector<Box> outlines(const Stage &stage, const Piece &piece);

} // namespace hldump::tool
