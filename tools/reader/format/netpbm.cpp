// PBM, PGM, PPM and PFM: a code, the width, the height and a limit or scale as text, then the samples.
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/error.h"
#include "core/text.h"
#include "reader/format/formats.h"

namespace hldump::tool {
namespace {

constexpr std::string_view netpbm_blanks = " \t\n\v\f\r", netpbm_word_ends = " \t\n\v\f\r#";

// Words between blanks and comments.
class NetpbmWords {
public:
    NetpbmWords(const Bytes &bytes, size_t start) : at(start), text_(bytes.text()) {
    }

    void skip_comment() {
        if (at < text_.size() && text_[at] == '#') {
            at = std::min(text_.find_first_of("\r\n", at), text_.size());
        }
    }

    void skip_blanks() {
        for (size_t before = SIZE_MAX; at != before; skip_comment()) {
            before = at;
            at = std::min(text_.find_first_not_of(netpbm_blanks, at), text_.size());
        }
    }

    std::string_view word(const char *what, size_t longest = 40) {
        skip_blanks();
        const std::string_view rest = text_.substr(at, longest);
        if (rest.empty()) {
            fail("cut short: it ends at offset {}, before {}", grouped(at), what);
        }
        const std::string_view found = rest.substr(0, rest.find_first_of(netpbm_word_ends));
        at += found.size();
        return found;
    }

    int64_t number(const char *what, int64_t least, int64_t most, size_t longest = 40) {
        const std::string_view digits = word(what, longest);
        const std::optional<int64_t> value = parse_integer(digits);
        if (!value || *value < least || *value > most) {
            fail("damaged: {} at offset {} is '{}', and should be a whole number from {} to {}", what,
                 grouped(at - digits.size()), digits, least, most);
        }
        return *value;
    }

    size_t at;

private:
    std::string_view text_;
};

struct NetpbmHeader {
    bool is_text = false;
    bool big_endian = true;
    Type type = Type::boolean;
    Coord stored; // channels, width, height
    int64_t greatest = 1;
    uint64_t start = 0;

    uint64_t row_size() const {
        return type == Type::boolean ? (stored[1] + 7) / 8 : stored[0] * stored[1] * size_of(type);
    }
};

NetpbmHeader read_netpbm_header(const Bytes &bytes, Found &found) {
    const char code = bytes.text()[1];
    if (code == '7') {
        fail("PAM files are not read; convert it with `pamtopng`");
    }
    NetpbmHeader header;
    NetpbmWords words(bytes, 2);
    header.is_text = code <= '3';
    header.stored = {code == '3' || code == '6' || code == 'F' ? 3 : 1, words.number("the width", 1, INT32_MAX),
                     words.number("the height", 1, INT32_MAX)};
    if (code == 'f' || code == 'F') {
        const std::string word(words.word("the scale"));
        char *end = nullptr;
        const double scale = std::strtod(word.c_str(), &end);
        if (*end != 0 || !std::isnormal(scale)) {
            fail("damaged: the scale is '{}', and should be a number other than 0", word);
        }
        if (std::abs(scale) != 1) {
            found.read_as_stored(fmt::format("some programs apply its scale, {}", std::abs(scale)));
        }
        header.type = Type::f32;
        header.big_endian = scale > 0;
    } else if (code != '1' && code != '4') {
        header.greatest = words.number("the greatest value", 1, UINT16_MAX);
        header.type = header.greatest > UINT8_MAX ? Type::u16 : Type::u8;
        if (header.greatest != UINT8_MAX && header.greatest != UINT16_MAX) {
            found.read_as_stored(fmt::format("viewers scale it, with {} as white", header.greatest));
        }
    }
    words.skip_comment();
    header.start = std::min<uint64_t>(words.at + 1, bytes.size);
    return header;
}

// In PBM, 1 is black. Here true is white, as in the other formats.
Array read_netpbm_text(const Bytes &bytes, const NetpbmHeader &header, Found &found) {
    const uint64_t count = count_of(box_with_extents(header.stored));
    require_plausible(count, bytes.size, 1);
    const NewArray samples(header.type, box_with_extents(header.stored));
    const size_t size = size_of(header.type);
    NetpbmWords words(bytes, header.start);
    for (uint64_t i = 0; i < count; i++) {
        const int64_t value = header.type == Type::boolean ? 1 - words.number("a sample", 0, 1, 1)
                                                           : words.number("a sample", 0, header.greatest);
        std::memcpy(samples.data + i * size, &value, size);
    }
    words.skip_blanks();
    found.ends_at(bytes, words.at, "the picture");
    return samples.array;
}

Array read_netpbm_binary(const Bytes &bytes, const NetpbmHeader &header) {
    const Box box = box_with_extents(header.stored);
    if (header.type == Type::boolean) {
        const NewArray bits(Type::boolean, box);
        for (int64_t y = 0; y < box[2].extent; y++) {
            const uint8_t *row = bytes.data + header.start + y * header.row_size();
            for (int64_t x = 0; x < box[1].extent; x++) {
                bits.data[y * box[1].extent + x] = ~row[x / 8] >> (7 - x % 8) & 1;
            }
        }
        return bits.array;
    }
    Array samples = bytes.array(header.start, header.type, box, header.big_endian);
    if (header.type == Type::f32) {
        // PFM's rows go bottom up.
        samples.data += (box[2].extent - 1) * samples.strides[2];
        samples.strides[2] *= -1;
    }
    return samples;
}

} // namespace

bool is_netpbm(const Bytes &bytes) {
    const std::string_view text = bytes.text();
    return text.size() > 2 && text[0] == 'P' && std::string_view("1234567fF").find(text[1]) != std::string_view::npos &&
           netpbm_word_ends.find(text[2]) != std::string_view::npos;
}

void read_netpbm(const File &file, Found &found) {
    if (!is_netpbm(file.bytes)) {
        fail("it does not begin as a PBM, PGM, PPM or PFM file does");
    }
    const Bytes &bytes = file.bytes;
    NetpbmHeader header = read_netpbm_header(bytes, found);
    std::function<Array()> decode;
    if (header.is_text) {
        decode = [samples = read_netpbm_text(bytes, header, found)] { return samples; };
    } else {
        const uint64_t size = checked_product(header.row_size(), header.stored[2]);
        // One blank ends the header, but Windows writes two. A return and a first sample of 10 look the
        // same, so the first line or the size must agree.
        const bool has_crlf = bytes.text().substr(header.start - 1, 2) == "\r\n";
        header.start += has_crlf && (bytes.text().substr(2, 2) == "\r\n" || bytes.size > header.start + size);
        bytes.require(header.start, size, "the picture");
        // Text mode also puts a return before each sample of 10.
        if (has_crlf && bytes.size != header.start + size) {
            fail("damaged: it has Windows line ends, and is too long for its picture; write it in binary mode");
        }
        found.ends_at(bytes, header.start + size, "the picture");
        decode = [bytes, header] { return read_netpbm_binary(bytes, header); };
    }
    found.stages.push_back(image_stage(found.stem, header.type, header.stored, decode));
}

} // namespace hldump::tool
