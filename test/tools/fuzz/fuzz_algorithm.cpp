// A libFuzzer target for algorithms. Whatever the parser accepts is bound to made-up records, put
// into words, verified and recomputed. Any outcome but a refusal or an answer is a bug.

#include <cstdlib>
#include <random>

#include "core/error.h"
#include "core/storage.h"
#include "eval/recompute.h"
#include "eval/verify/verify.h"
#include "ir/print.h"
#include "ir/print_schedule.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

namespace fuzz {

using namespace hldump::tool;
using namespace hldump::tool::eval;

// Arbitrary bits, so that there are NaNs, overflows and wild indexes.
Source made_up(Type type, size_t rank, std::minstd_rand &random) {
    Box box(rank, Span{0, 1});
    std::fill_n(box.begin(), std::min<size_t>(rank, 2), Span{-1, 5});
    const NewArray values(type, box);
    const unsigned mask = type == Type::boolean ? 1 : random() % 2 == 0 ? 0x3f : 0xff;
    std::generate_n(values.data, count_of(box) * size_of(type), [&] { return random() & mask; });
    return {type, box, false, [array = values.array] { return std::vector<Piece>{{Values::whole(array), {}, {}}}; }};
}

Recording recording_for(const Algorithm &algorithm) {
    std::minstd_rand random;
    Recording recording;
    for (const Func &func : algorithm.funcs) {
        for (size_t i = 0; !func.inlined && func.rank() <= max_rank && i < func.types.size(); i++) {
            recording.stages[func.stage_name(i)] = made_up(func.types[i], func.rank(), random);
        }
        for (const Definition &definition : func.definitions) {
            for (const Node &node : definition.nodes) {
                if (node.op == Op::input || node.op == Op::param) {
                    const Source &source = recording.arguments[node.name] =
                        made_up(node.type, node.operands.size(), random);
                    recording.buffers[node.name] = {source.region, Coord(source.region.size(), 1)};
                }
            }
        }
    }
    return recording;
}

void try_algorithm(std::string_view text) {
    const Algorithm algorithm = parse_algorithm(text);
    try {
        if (write_algorithm(verified(algorithm)) != write_algorithm(algorithm)) {
            fail("it has changed");
        }
    } catch (const Error &error) {
        fmt::print(stderr, "writing it back: {}\n", error.what());
        std::abort();
    }
    const Run run(algorithm, recording_for(algorithm), {2e5, 2e4});
    for (FuncId id = 0; id < algorithm.funcs.size(); id++) {
        summary_text(algorithm, id);
        neighbours_text(algorithm, id);
        schedule_text(algorithm, id);
        verify(run, id, {true});
    }
    directive_lines(algorithm);
    const NeededRegions regions(run);
    for (FuncId id = 0; id < algorithm.funcs.size(); id++) {
        if (const std::optional<Box> region = regions.of(id); region && volume_of(*region) < 1000) {
            recompute(run, {id, 0}, *region);
        }
    }
}

// Where each run of letters, digits and underscores starts, and the run.
std::vector<std::pair<size_t, std::string>> words_in(const std::string &text) {
    std::vector<std::pair<size_t, std::string>> words;
    for (size_t i = 0; i < text.size(); i++) {
        if (std::isalnum(static_cast<unsigned char>(text[i])) == 0 && text[i] != '_') {
            continue;
        }
        if (words.empty() || words.back().first + words.back().second.size() != i) {
            words.emplace_back(i, "");
        }
        words.back().second += text[i];
    }
    return words;
}

// Another word of the same kind.
std::string substitute_for(const std::string &word, std::minstd_rand &random) {
    if (type_named(word)) {
        return name_of(all_types[random() % std::size(all_types)]);
    }
    if (const std::optional<Op> op = op_named(word)) {
        for (;;) {
            const OpFacts &other = facts_of(static_cast<Op>(random() % op_count()));
            if (other.signature.operands == facts_of(*op).signature.operands) {
                return other.name;
            }
        }
    }
    const char *const edges[] = {"-1", "2147483647", "-2147483648", "65536", "1e38", "inf"};
    return random() % 2 == 0 ? edges[random() % std::size(edges)] : std::to_string(random() % 12);
}

} // namespace fuzz

// Changed bytes are seldom JSON any more, so most mutations change a number, an operation or a type.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    using namespace hldump::tool;
    std::minstd_rand random(seed);
    std::string text(data, data + size);
    auto words = fuzz::words_in(text);
    const auto is_fixed = [](const auto &found) {
        return found.second[0] > '9' && !type_named(found.second) && !ir::op_named(found.second);
    };
    words.erase(std::remove_if(words.begin(), words.end(), is_fixed), words.end());
    if (words.empty() || random() % 8 == 0) {
        return LLVMFuzzerMutate(data, size, max_size);
    }
    const auto [start, old] = words[random() % words.size()];
    const std::string substitute = fuzz::substitute_for(old, random);
    // Types must agree, so one is changed throughout.
    for (auto word = words.rbegin(); word != words.rend(); ++word) {
        if (word->first == start || (word->second == old && type_named(old))) {
            text.replace(word->first, old.size(), substitute);
        }
    }
    return text.copy(reinterpret_cast<char *>(data), max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    // The sanitizer and the limit on allocations see only the heap.
    hldump::tool::heap_budget = UINT64_MAX;
    try {
        fuzz::try_algorithm({reinterpret_cast<const char *>(data), size});
    } catch (const hldump::tool::Error &) {
        // A refusal is a fair answer.
    }
    return 0;
}
