"""Compiles the sandbox's supervisor when the package is built."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCES = Path("labjudge/sandbox/supervisor")
BUILT = Path("labjudge/sandbox/built")
COMPILER = shlex.split(os.environ.get("CC") or "gcc")


class SupervisorHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if sys.platform != "linux" or not shutil.which(COMPILER[0]):
            self.app.display_warning("Without Linux and gcc, only `--sandbox none` will work.")
            return
        built = Path(self.root, BUILT)
        built.mkdir(exist_ok=True)
        compile_supervisor(Path(self.root, SOURCES), built / "supervisor")
        (built / "syscalls.json").write_text(json.dumps(syscall_numbers()))
        build_data["artifacts"].append(f"/{BUILT}")
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())


def compile_supervisor(sources: Path, target: Path) -> None:
    arguments = ["-O2", "-Wall", "-Wextra", "-s", "-o", str(target)]
    arguments += sorted(map(str, sources.glob("*.c")))
    # Some distributions ship the static C library apart. A dynamic supervisor works as well,
    # but adds about 1 MiB to the least memory that a program can be seen to use.
    has_static_libc = Path(run_compiler(["-print-file-name=libc.a"]).strip()).is_file()
    run_compiler([*arguments, "-static"] if has_static_libc else arguments)


def syscall_numbers() -> dict[str, int]:
    """This machine's numbering, from its own headers, for the filters that Python assembles."""
    header = "#include <asm/unistd.h>\n"
    macros = run_compiler(["-E", "-dM", "-"], header)
    names = re.findall(r"^#define __NR_(\w+) ", macros, re.MULTILINE)
    # On some architectures a number is defined through another macro.
    table = run_compiler(["-E", "-P", "-"], header + "".join(f'"{n}" __NR_{n}\n' for n in names))
    return {name: int(number) for name, number in re.findall(r'"(\w+)" (\d+)', table)}


def run_compiler(arguments: list[str], source: str = "") -> str:
    return subprocess.run(
        [*COMPILER, *arguments], input=source, stdout=subprocess.PIPE, text=True, check=True
    ).stdout
