#include "recording/source_lines.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <unordered_map>

#include <fmt/format.h>

#include "core/text.h"
#include "ir/print.h"

namespace hldump::tool {
namespace {

using LinesByHash = std::unordered_map<std::string, std::string>;

// FNV-1a, as docs/algorithm-format.md has it.
std::string hash_of_line(std::string_view line) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const char byte : line) {
        hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
    }
    return fmt::format("{:016X}", hash);
}

LinesByHash read_lines(const std::filesystem::path &path, uintmax_t size) {
    std::string content(size, '\0');
    std::ifstream(path, std::ios::binary).read(content.data(), static_cast<std::streamsize>(size));
    LinesByHash lines;
    for (const std::string_view line : split(content, '\n')) {
        lines.emplace(hash_of_line(trimmed(line)), trimmed(line));
    }
    return lines;
}

// Anywhere in the file, since it may have been edited after the run.
std::string line_with_hash(const std::filesystem::path &path, const std::string &hash) {
    constexpr uintmax_t max_file_size = 4 << 20, max_kept = 16 << 20;
    struct File {
        std::filesystem::file_time_type written;
        LinesByHash lines;
    };
    static std::mutex mutex;
    static std::map<std::filesystem::path, File> files;
    static uintmax_t kept = 0;

    // A device or a pipe has no size, and a file under /proc has 0, so none is opened.
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(path, error);
    if (error || size == 0 || size > max_file_size) {
        return "";
    }
    const auto written = std::filesystem::last_write_time(path, error);
    const std::lock_guard lock(mutex);
    auto file = files.find(path);
    if (file == files.end() || file->second.written != written) {
        if ((kept += size) > max_kept) {
            files.clear();
            kept = size;
        }
        file = files.insert_or_assign(path, File{written, read_lines(path, size)}).first;
    }
    const auto line = file->second.lines.find(hash);
    return line == file->second.lines.end() ? "" : line->second;
}

// Reads just enough of a C++ or Python statement to tell what it assigns to.
class Statement {
public:
    explicit Statement(std::string_view text) : text_(text) {
    }

    // Of "pyramid[j](x, y) = ..." or "pyramid[j][x, y] += ...".
    std::string defined_func(size_t rank) {
        std::string_view target = take_target();
        const std::string_view rest = text_.substr(at_);
        const size_t equals = rest.find('=');
        const bool assigns =
            equals <= 1 && !starts_with(rest.substr(equals), "==") && rest.find_first_not_of("+-*/") == equals;
        if (!assigns || target.empty() || (target.back() != ')' && target.back() != ']') || arguments_ != rank) {
            return "";
        }
        return std::string(trimmed(target.substr(0, last_group_)));
    }

    // Of "Func clamped = BoundaryConditions::repeat_edge(in);", for that `maker`.
    std::string assigned_variable(std::string_view maker) {
        std::string_view target;
        for (std::string_view word = take_target(); !word.empty(); word = take_target()) {
            target = word;
        }
        if (target.empty() || target.back() == ')' || !starts_with(text_.substr(at_), "=")) {
            return "";
        }
        at_++;
        skip_spaces();
        const std::string_view call = take_target(), callee = call.substr(0, last_group_);
        const bool is_all = at_ == text_.size() || text_[at_] == ';' || text_[at_] == '#';
        const size_t name = callee.find_last_of(".:") + 1;
        // Python's "lambda" is spelled lambda_func.
        const bool is_maker = callee.substr(name) == maker || callee.substr(name) == std::string(maker) + "_func";
        return is_all && is_maker && call.find(maker, callee.size()) == std::string_view::npos ? std::string(target)
                                                                                               : "";
    }

private:
    void skip_spaces() {
        at_ = std::min(text_.find_first_not_of(" \t", at_), text_.size());
    }

    // A name with its members, subscripts and arguments.
    std::string_view take_target() {
        const size_t first = at_;
        last_group_ = 0;
        for (int depth = 0; at_ < text_.size(); at_++) {
            const auto c = static_cast<unsigned char>(text_[at_]);
            if (c == '(' || c == '[' || c == '{') {
                if (depth++ == 0) {
                    last_group_ = at_ - first;
                    arguments_ = 0;
                }
            } else if (depth > 0) {
                depth -= c == ')' || c == ']' || c == '}';
                arguments_ += depth == 1 && (c == ',' || (arguments_ == 0 && std::isspace(c) == 0 && c != ')'));
            } else if (starts_with(text_.substr(at_), "->")) {
                at_++;
            } else if (std::isalnum(c) == 0 && c != '_' && c != '.' && c != ':' && c < 0x80) {
                break;
            }
        }
        const std::string_view target = text_.substr(first, at_ - first);
        skip_spaces();
        return target;
    }

    std::string_view text_;
    size_t at_ = 0;
    size_t last_group_ = 0, arguments_ = 0; // where the target's last brackets open, and how much they hold
};

} // namespace

std::string source_of(const ir::Func &func, size_t definition) {
    return definition < func.definitions.size() ? func.definitions[definition].source : func.extern_source;
}

std::string source_text(const ir::Algorithm &algorithm, const std::string &source) {
    constexpr size_t max_length = 200, max_tries = 16;
    const auto hash = algorithm.line_hashes.find(source);
    if (hash == algorithm.line_hashes.end()) {
        return "";
    }
    // The capture may be of a checkout elsewhere, so each tail of its path is tried from here.
    std::string path = source.substr(0, source.rfind(':')), text;
    for (size_t tries = 0; tries < max_tries && text.empty() && !path.empty(); tries++) {
        text = line_with_hash(path, hash->second);
        path.erase(0, std::min(path.find_first_of("/\\"), path.size() - 1) + 1);
    }
    size_t end = std::min(text.size(), max_length);
    while (end > 0 && end < text.size() && (text[end] & 0xc0) == 0x80) {
        end--;
    }
    std::replace(text.begin(), text.end(), '\t', ' ');
    return end < text.size() ? text.substr(0, end) + "..." : text;
}

std::string quoted_source(const ir::Algorithm &algorithm, const std::string &source) {
    const std::string text = source_text(algorithm, source);
    return text.empty() ? source : fmt::format("{}: {}", source, text);
}

std::string variable_of(const ir::Algorithm &algorithm, ir::FuncId id) {
    const ir::Func &func = algorithm.funcs[id];
    if (!ir::is_unnamed(func)) {
        return "";
    }
    const std::string line = source_text(algorithm, source_of(func));
    const std::string_view name = std::string_view(func.name).substr(0, func.name.find('$'));
    const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789_") + 1);
    if (stem == "f") {
        return Statement(line).defined_func(func.rank());
    }
    // In Python, "blur[x] = sum(...)" defines blur, and "padded[i] = repeat_edge(...)" does not.
    const std::string variable = Statement(line).assigned_variable(stem);
    return ends_with(variable, "]") && !func.is_pure() ? "" : variable;
}

std::string unnamed_label(const ir::Algorithm &algorithm, ir::FuncId id) {
    const ir::Func &func = algorithm.funcs[id];
    const std::string source = ir::is_unnamed(func) ? source_of(func) : "";
    const std::string variable = source.empty() ? "" : variable_of(algorithm, id);
    return (variable.empty() || variable == func.name ? "" : variable + ", ") +
           source.substr(source.find_last_of("/\\") + 1);
}

std::string labelled(const ir::Algorithm &algorithm, ir::FuncId func, const std::string &name) {
    const std::string label = unnamed_label(algorithm, func);
    return label.empty() ? name : fmt::format("{} ({})", name, label);
}

std::string source_hint(const ir::Algorithm &algorithm) {
    const auto has_line = [](const ir::Func &func) { return !source_of(func).empty(); };
    return std::any_of(algorithm.funcs.begin(), algorithm.funcs.end(), has_line)
               ? ""
               : "for source lines, compile the C++ that defines the Funcs with -g1 or more";
}

} // namespace hldump::tool
