#include "viewer/parcel.h"

#include "viewer/pixels/packing.h"

namespace hldump::tool {

Json Parcel::add(const std::vector<uint8_t> &elements, size_t element_size) {
    if (elements.empty()) {
        return nullptr;
    }
    const std::vector<uint8_t> deltas = byte_plane_deltas(elements, element_size);
    append_base64(blobs_, deflated(deltas.data(), deltas.size(), Effort::quick));
    blobs_ += '\n';
    return count_++;
}

std::string Parcel::text(const Json &description) const {
    std::string text;
    for (const char c : description.dump(-1, ' ', true, Json::error_handler_t::replace)) {
        text += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
    }
    return text.append("\n").append(blobs_);
}

std::string text_parcel(std::string_view text) {
    std::string parcel = "{}\n";
    append_base64(parcel, deflated(reinterpret_cast<const uint8_t *>(text.data()), text.size(), Effort::thorough));
    return parcel + '\n';
}

std::string parcel_html(const std::string &kind, const std::string &parcel) {
    return R"(<script type="text/plain" class=")" + kind + "\">" + parcel + "</script>\n";
}

} // namespace hldump::tool
