// Sends calls to one of libHalide's functions through a function of ours. Halide has no callback for
// a definition or a compilation, but a shared libHalide reaches even its own functions through
// slots that the dynamic linker fills.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

namespace hldump::internal {

struct Redirection {
    // What the hook must call: the function itself, or a hook that was there before. Null where
    // nothing was redirected, as with a static libHalide or on a system other than 64-bit Linux.
    void *next = nullptr;
    // Where libHalide is in memory.
    uintptr_t library_begin = 0, library_end = 0;
};

// `prefix` starts the function's mangled name. It affects the libraries that are loaded by now.
void redirect_calls(std::string_view prefix, void *hook, Redirection &result);

// Does the same in the libraries that were loaded since. It is quick if there are none.
void redirect_calls_of_new_libraries();

// How many libraries have been loaded so far.
uint64_t count_loaded_libraries();

// A hook for a member function, which runs it inside Around::run(object, call, arguments...).
template<typename Around, typename Member>
struct MemberHook;

template<typename Around, typename Result, typename Class, typename... Arguments>
struct MemberHook<Around, Result (Class::*)(Arguments...)> {
    static inline Redirection redirection;

    static bool install(std::string_view prefix) {
        if (redirection.next == nullptr) {
            redirect_calls(prefix, reinterpret_cast<void *>(&hook), redirection);
        }
        return redirection.next != nullptr;
    }

private:
    // The Itanium ABI passes the object as if it were the first argument.
    static Result hook(Class *object, Arguments... arguments) {
        const auto next = reinterpret_cast<Result (*)(Class *, Arguments...)>(redirection.next);
        return Around::run(
            *object, [&]() -> Result { return next(object, std::forward<Arguments>(arguments)...); }, arguments...);
    }
};

} // namespace hldump::internal
