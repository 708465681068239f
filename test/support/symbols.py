"""All that the runtime may ask of a C library."""

import re

MEMORY = "memcmp memcpy memmove memset"
SYSTEM = """__errno_location close faccessat fallocate fchmod fchown fcntl fremovexattr fsetxattr fstat fstatat fstatfs
    getenv getpid getrlimit getxattr linkat madvise mkdirat mmap munmap openat poll pread pthread_sigmask
    pwrite readlinkat renameat shmat shmdt sigaddset sigemptyset sigismember sigpending sigtimedwait
    strerror strerrordesc_np syscall unlinkat write writev"""


def plain_name(name):
    """Undoes the C library's renaming for fortified calls, large files and 64-bit times."""
    name = re.sub(r"^__(\w+)_chk$|^__(openat)64_2$|^__(\w+?)(?:64)?(?:_time)?64$", r"\1\2\3", name)
    return "memcmp" if name == "bcmp" else name.removesuffix("64")
