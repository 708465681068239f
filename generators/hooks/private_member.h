// Access rules do not apply to the arguments of an explicit instantiation, which is the one lawful
// way to reach a private member. After `template struct Expose<Tag, &Class::member>;`, where Tag
// declares `friend auto pointer_to(Tag);`, that function gives the member pointer.
#pragma once

namespace hldump::internal {

template<typename Tag, auto Member>
struct Expose {
    friend auto pointer_to(Tag /*tag*/) {
        return Member;
    }
};

} // namespace hldump::internal
