"""One small problem, in the layouts of each tool, and any number of distinct solutions to it."""

import random
from collections.abc import Mapping
from pathlib import Path

CLASS_CASES, CLASS_CASE_SIZE = 30, 100

_CPP = """#include <bits/stdc++.h>
using namespace std;
int main() {
    int n;
    cin >> n;
    vector<long long> values(n);
    values.reserve(n + SPARE);
    for (auto &value : values) cin >> value;
    sort(values.begin(), values.end());
    for (auto value : values) cout << value << "\\n";
}
"""
_C = """#include <stdio.h>
#include <stdlib.h>
int values[1000 + SPARE];
int by_value(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
int main(void) {
    int n;
    scanf("%d", &n);
    for (int i = 0; i < n; i++) scanf("%d", values + i);
    qsort(values, n, sizeof *values, by_value);
    for (int i = 0; i < n; i++) printf("%d\\n", values[i]);
}
"""
_PYTHON = """import sys
spare = SPARE
values = sorted(map(int, sys.stdin.read().split()[1:]))
print(*values, sep="\\n")
"""


def solution(extension: str, number: int) -> str:
    """Each number gives another source and another executable, so no tool can share their work."""
    return {"c": _C, "cpp": _CPP, "py": _PYTHON}[extension].replace("SPARE", str(number))


def case(seed: int, size: int) -> tuple[str, str]:
    values = random.Random(seed).choices(range(10**9), k=size)
    return f"{size}\n{' '.join(map(str, values))}\n", "".join(f"{v}\n" for v in sorted(values))


def write(folder: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def write_cases(folder: Path, count: int, size: int, answer: str = "out", seed: int = 0) -> None:
    for number in range(count):
        given, expected = case(seed + number, size)
        write(folder, {f"{number:04}.in": given, f"{number:04}.{answer}": expected})


def write_problem(folder: Path, count: int, size: int) -> Path:
    write_cases(folder / "cases/secret", count, size)
    return write(folder, {"problem.yaml": "time_limit: 2s\n"})


def write_class(folder: Path) -> dict[str, str]:
    """`others` holds two more students, who leave only the header in the cache for the class."""
    sources = {f"s{n}{kind}.{kind}": solution(kind, n) for kind in ("cpp", "py") for n in range(20)}
    write_problem(folder / "problems/p", CLASS_CASES, CLASS_CASE_SIZE)
    for name, text in sources.items():
        write(folder / "submissions" / Path(name).stem, {"p" + Path(name).suffix: text})
    write(folder / "others", {f"{n}/p.cpp": solution("cpp", n) for n in (98, 99)})
    return sources


def write_kattis(
    folder: Path, spec: str, count: int, size: int, sources: Mapping[str, str]
) -> Path:
    write_cases(folder / "data/secret", count, size, "ans")
    accepted = {f"submissions/accepted/{name}": text for name, text in sources.items()}
    return write(folder, {"problem.yaml": spec, **accepted})
