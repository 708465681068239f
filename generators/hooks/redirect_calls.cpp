#include "redirect_calls.h"

#if defined(__linux__) && defined(__LP64__)

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace hldump::internal {
namespace {

struct CallSlot {
    void **address;
    const char *name;
    bool is_read_only;
    // Set where the slot's own library defines the function.
    void *definition;
    uintptr_t library_begin, library_end;
};

struct SlotSearch {
    std::string_view prefix;
    std::vector<CallSlot> found;
};

int find_slots(dl_phdr_info *library, size_t /*size*/, void *context) {
    auto &search = *static_cast<SlotSearch *>(context);
    const uintptr_t base = library->dlpi_addr;
    uintptr_t begin = UINTPTR_MAX, end = 0, read_only_begin = 0, read_only_end = 0;
    uintptr_t dynamic[DT_NUM] = {}, unnamed = 0;
    for (const auto *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum; segment++) {
        const uintptr_t first = base + segment->p_vaddr, last = first + segment->p_memsz;
        if (segment->p_type == PT_LOAD) {
            begin = std::min(begin, first);
            end = std::max(end, last);
        } else if (segment->p_type == PT_GNU_RELRO) {
            read_only_begin = first;
            read_only_end = last & -uintptr_t(getpagesize());
        }
        for (const auto *entry = reinterpret_cast<const Elf64_Dyn *>(first);
             segment->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag < DT_NUM) {
                dynamic[entry->d_tag] = entry->d_un.d_val;
            }
            unnamed = entry->d_tag == DT_RELACOUNT ? entry->d_un.d_val : unnamed;
        }
    }
    // Some dynamic linkers add the base to these, and some leave that to the reader.
    const auto table = [&](int tag) { return dynamic[tag] < base ? base + dynamic[tag] : dynamic[tag]; };
    const auto *symbols = reinterpret_cast<const Elf64_Sym *>(table(DT_SYMTAB));
    const auto search_in = [&](int tag, size_t first, int size_tag) {
        const auto *relocations = reinterpret_cast<const Elf64_Rela *>(table(tag));
        for (size_t i = first; i < dynamic[size_tag] / sizeof(Elf64_Rela); i++) {
            const Elf64_Sym &symbol = symbols[ELF64_R_SYM(relocations[i].r_info)];
            const char *name = reinterpret_cast<const char *>(table(DT_STRTAB)) + symbol.st_name;
            const uintptr_t slot = base + relocations[i].r_offset;
            if (std::string_view(name).substr(0, search.prefix.size()) == search.prefix) {
                void *definition =
                    symbol.st_shndx != SHN_UNDEF ? reinterpret_cast<void *>(base + symbol.st_value) : nullptr;
                search.found.push_back({reinterpret_cast<void **>(slot), name,
                                        slot >= read_only_begin && slot < read_only_end, definition, begin, end});
            }
        }
    };
    search_in(DT_JMPREL, 0, DT_PLTRELSZ);
    search_in(DT_RELA, unnamed, DT_RELASZ);
    return 0;
}

bool fill_slot(const CallSlot &slot, void *function) {
    void *page = reinterpret_cast<void *>(uintptr_t(slot.address) & -uintptr_t(getpagesize()));
    if (slot.is_read_only && mprotect(page, getpagesize(), PROT_READ | PROT_WRITE) != 0) {
        return false;
    }
    __atomic_store_n(slot.address, function, __ATOMIC_RELEASE);
    if (slot.is_read_only) {
        mprotect(page, getpagesize(), PROT_READ);
    }
    return true;
}

struct Redirections {
    std::mutex mutex;
    std::map<std::string, void *, std::less<>> hooks; // by mangled name
    uint64_t libraries = count_loaded_libraries();
};

Redirections &redirections() {
    static auto *const all = new Redirections; // a Func may be defined while the program exits
    return *all;
}

} // namespace

uint64_t count_loaded_libraries() {
    uint64_t count = 0;
    const auto take_count = [](dl_phdr_info *library, size_t, void *into) {
        *static_cast<uint64_t *>(into) = library->dlpi_adds;
        return 1;
    };
    dl_iterate_phdr(take_count, &count);
    return count;
}

void redirect_calls_of_new_libraries() {
    const std::lock_guard<std::mutex> lock(redirections().mutex);
    if (const uint64_t count = count_loaded_libraries(); std::exchange(redirections().libraries, count) == count) {
        return;
    }
    SlotSearch search = {"_ZN6Halide", {}};
    dl_iterate_phdr(find_slots, &search);
    for (const CallSlot &slot : search.found) {
        const auto hook =
            slot.definition == nullptr ? redirections().hooks.find(slot.name) : redirections().hooks.end();
        if (hook != redirections().hooks.end() && *slot.address != hook->second) {
            fill_slot(slot, hook->second);
        }
    }
}

void redirect_calls(std::string_view prefix, void *hook, Redirection &result) {
    SlotSearch search = {prefix, {}};
    dl_iterate_phdr(find_slots, &search);
    const auto own = std::find_if(search.found.begin(), search.found.end(),
                                  [](const CallSlot &slot) { return slot.definition != nullptr; });
    if (own == search.found.end()) {
        return;
    }
    // A slot that points into its own library may not have been bound yet.
    void *next = *own->address;
    if (uintptr_t(next) >= own->library_begin && uintptr_t(next) < own->library_end) {
        void *bound = dlsym(RTLD_DEFAULT, own->name);
        next = bound != nullptr ? bound : own->definition;
    }
    result = {next, own->library_begin, own->library_end};
    if (!fill_slot(*own, hook)) {
        result = {};
        return;
    }
    for (const CallSlot &slot : search.found) {
        if (slot.definition == nullptr && std::string_view(slot.name) == own->name) {
            fill_slot(slot, hook);
        }
    }
    const std::lock_guard<std::mutex> lock(redirections().mutex);
    redirections().hooks[own->name] = hook;
    // The hook must outlast a dlclose of the library that it is in.
    if (Dl_info info; dladdr(hook, &info) != 0) {
        dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    }
}

} // namespace hldump::internal

#else

void hldump::internal::redirect_calls(std::string_view /*prefix*/, void * /*hook*/, Redirection & /*result*/) {
}

void hldump::internal::redirect_calls_of_new_libraries() {
}

uint64_t hldump::internal::count_loaded_libraries() {
    return 0;
}

#endif
