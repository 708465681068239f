// Writes a dump in another format: one array to a file, or many to a container or a directory.
#pragma once

#include "core/cast.h"
#include "reader/dump.h"
#include "writer/write.h"

namespace hldump::tool {

struct ConvertOptions {
    std::string output;
    WriteOptions write; // without a format, the output's extension gives it
    std::optional<Encoding> to_type;
    bool complex = false;
    bool wants_picture = false; // an option was given that only png has
};

class ConvertListener {
public:
    virtual ~ConvertListener() = default;

    virtual void warn(const std::string &warning) = 0;
    // The stage goes to the file at `path`. `place` reads it back.
    virtual void add(const Frame &frame, const Stage &stage, Type type, const std::string &path,
                     const std::string &place) = 0;
    // Writes the stage as a PNG, which takes more than this library knows.
    virtual void draw(const Frame &frame, const Stage &stage, const std::string &path) = 0;
};

void convert(Dump dump, const ConvertOptions &options, ConvertListener &listener);

} // namespace hldump::tool
