// The form in which data reaches the page, whether it lies in the file or comes from the server.
// A parcel is a line of JSON, and then a line of base64 for each blob, which is raw deflate. It has
// no '<', so nothing in a name can break out of the script element that holds it.
#pragma once

#include <string>
#include <vector>

#include "reader/format/json_fields.h"

namespace hldump::tool {

// The most that a blob of this many bytes adds to a parcel.
constexpr uint64_t encoded_size(uint64_t bytes) {
    return bytes == 0 ? 0 : (bytes + bytes / 2048 + 18) / 3 * 4 + 1;
}

// The most bytes that surely fit.
constexpr uint64_t bytes_within(uint64_t size) {
    return size / 4 * 3 - size / 2048;
}

class Parcel {
public:
    // Returns the blob's number, or null for no bytes. It holds the first byte of every element, then the
    // second and so on, each less the one before it, since that deflates far better.
    Json add(const std::vector<uint8_t> &elements, size_t element_size);

    // Of the blobs.
    uint64_t size() const {
        return blobs_.size();
    }
    std::string text(const Json &description) const;

private:
    std::string blobs_;
    size_t count_ = 0;
};

// One whose only blob is the text, as it is.
std::string text_parcel(std::string_view text);

// The inert element that holds a parcel in the page.
std::string parcel_html(const std::string &kind, const std::string &parcel);

} // namespace hldump::tool
