"""DMOJ can switch off a program's output buffer, so that it need not flush.

This does the same for C, C++ and Python. Most other runtimes write each line at once.
"""

from labjudge.model.submission import File

_CONSTRUCTOR = b"""\
#include <stdio.h>
__attribute__((constructor(101))) static void labjudge_unbuffer(void) {
    setvbuf(stdout, NULL, _IONBF, 0);
}
"""

FLAGS = {"python": ("-u",), "pypy": ("-u",)}
FILES = {
    "c": (File("labjudge_unbuffered.c", _CONSTRUCTOR),),
    "cpp": (File("labjudge_unbuffered.cpp", _CONSTRUCTOR),),
}
