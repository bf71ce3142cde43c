"""Runs in the sandbox, in the submission's interpreter: `inside.py FILE TEST SECONDS`.

It runs one test, or lists them all if TEST is a dot. Standard output gets a line with the CPU time
that the submission and the test took, and after it the listing, `passed`, or what went wrong.
Whatever else is printed goes to standard error.
"""

import builtins
import importlib.machinery
import importlib.util
import json
import os
import signal
import sys
import traceback
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
from types import ModuleType
from typing import Any, NoReturn

if sys.version_info < (3, 11):  # noqa: UP036 - the teacher may have chosen an older interpreter
    sys.exit("error: pytest problems need Python 3.11 or newer, as does the judge's own pytest")

HERE = Path(__file__).parent
TESTS = HERE / "tests"
_ALIAS = "_handed_in_"
_COMPLAINT_CHARACTERS = 1000


def cpu_seconds() -> float:
    """With that of a script that the test ran. Not from `time`, which tests often patch."""
    usages = map(getrusage, (RUSAGE_SELF, RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


class Stopwatch:
    """Runs only while the submission is imported or tested. SIGPROF ends one that overruns."""

    def __init__(self, allowed_seconds: float) -> None:
        self.used_seconds, self._allowed_seconds, self._is_running = 0.0, allowed_seconds, False

    @contextmanager
    def running(self) -> Iterator[None]:
        if self._is_running:
            yield
            return
        self._is_running, started = True, cpu_seconds()
        signal.setitimer(signal.ITIMER_PROF, max(self._allowed_seconds - self.used_seconds, 1e-3))
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self.used_seconds += cpu_seconds() - started
            self._is_running = False


class Finder:
    """Finds the judge's own pytest, and the submission, before anything of the same name."""

    def __init__(self, module: str, stopwatch: Stopwatch) -> None:
        self._module, self._stopwatch = module, stopwatch
        self._packages: dict[str, str] = json.loads(os.environ.pop("PYTEST_PACKAGES"))

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        if name in self._packages:
            return importlib.util.spec_from_file_location(name, self._packages[name])
        if name.startswith(_ALIAS) and "." not in name:
            own = HERE.parent / name.removeprefix(_ALIAS)
            file = own.with_suffix(".py")
            file = file if file.exists() else own / "__init__.py"
            return importlib.util.spec_from_file_location(name, file)
        if name != self._module or str(HERE.parent) not in sys.path:
            return None
        stopwatch = self._stopwatch

        class TimedLoader(importlib.machinery.SourceFileLoader):
            def exec_module(self, module: ModuleType) -> None:
                with stopwatch.running():
                    super().exec_module(module)

        path = str(HERE.parent / f"{name}.py")
        return importlib.util.spec_from_file_location(name, path, loader=TimedLoader(name, path))


def keep_helpers_apart(module: str) -> None:
    """Where the tests and the submission both have a `utils.py`, each imports its own."""

    def modules_in(folder: Path) -> set[str]:
        packages = {path.parent.name for path in folder.glob("*/__init__.py")}
        return packages | {path.stem for path in folder.glob("*.py")}

    shared = (modules_in(TESTS) & modules_in(HERE.parent)) - {module}
    usual_import = builtins.__import__

    def own_import(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        if not level and name.partition(".")[0] in shared:
            importer = Path((globals or {}).get("__file__") or HERE).resolve()
            if importer.is_relative_to(HERE.parent) and not importer.is_relative_to(HERE):
                name = _ALIAS + name
        return usual_import(name, globals, locals, fromlist, level)

    if shared:
        builtins.__import__ = own_import


def main(file: str, test: str, seconds: str) -> NoReturn:
    module = Path(file).stem
    verdict_stream = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")
    os.dup2(2, 1)
    stopwatch = Stopwatch(float(seconds))
    sys.path.remove(str(HERE))
    sys.meta_path.insert(0, Finder(module, stopwatch))
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    # pytest would import pdb late, when a file of the submission's could stand in for a part of it.
    import pdb  # noqa: F401

    import pytest

    def end(text: str, status: int = 0) -> NoReturn:
        verdict_stream.write(f"{stopwatch.used_seconds:.6f}\n{text}")
        for stream in (verdict_stream, sys.__stdout__, sys.__stderr__):
            with suppress(Exception):
                stream.flush()  # type: ignore[union-attr]
        os._exit(status)

    def end_with(error: BaseException) -> NoReturn:
        if isinstance(error, pytest.Collector.CollectError):
            error = error.__cause__ or error
        if isinstance(error, AssertionError | pytest.fail.Exception):
            end(f"failed: {str(error)[:_COMPLAINT_CHARACTERS]}")
        if isinstance(error, pytest.skip.Exception):
            end("failed: the test was skipped before it was over")
        if isinstance(error, pytest.exit.Exception | SystemExit):
            end("failed: the program ended the test before it was over")
        frames = traceback.extract_tb(error.__traceback__)
        ours = [
            f for f in frames if f.filename.startswith(str(HERE.parent)) and f.filename != __file__
        ]
        lines = [*traceback.format_list(ours or frames), *traceback.format_exception_only(error)]
        # What the program printed comes first, so that it cannot push the traceback out of view.
        with suppress(Exception):
            sys.stdout.flush()
        os.write(
            2, f"\nTraceback (most recent call last):\n{''.join(lines)}".encode(errors="replace")
        )
        end("", status=1)

    class Plugin:
        def pytest_configure(self, config: pytest.Config) -> None:
            for marker in ("points(number)", "time_limit(seconds)"):
                config.addinivalue_line("markers", marker)

        @pytest.hookimpl(wrapper=True, trylast=True)
        def pytest_load_initial_conftests(self) -> Any:
            # Only now, so that no file of the submission's can stand in for a part of pytest.
            sys.path.insert(0, str(HERE.parent))
            sys.modules.pop(module, None)
            keep_helpers_apart(module)
            try:
                return (yield)
            except BaseException as error:
                is_wrapped = type(error).__name__ == "ConftestImportFailure"
                end_with(error.__cause__ or error if is_wrapped else error)

        @pytest.hookimpl(trylast=True)
        def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
            if test == ".":
                end(json.dumps(list(listing(items))))
            items[:] = chosen(items, test)

        @pytest.hookimpl(wrapper=True)
        def pytest_runtest_setup(self) -> Any:
            with stopwatch.running():
                return (yield)

        pytest_runtest_call = pytest_runtest_teardown = pytest_runtest_setup

        @pytest.hookimpl(wrapper=True)
        def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Any:
            # pytest's own report of a failure takes long to write, and is not needed.
            if call.excinfo:
                end_with(call.excinfo.value)
            report = yield
            # unittest and subtests keep a failure aside until now.
            if call.excinfo:
                end_with(call.excinfo.value)
            if call.when == "teardown":
                end("passed")
            return report

        def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
            if not report.passed:
                end("failed: a part of the test did not pass")

        def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
            end_with(excinfo.value)

        def pytest_exception_interact(self, call: pytest.CallInfo[Any]) -> None:
            if call.excinfo:
                end_with(call.excinfo.value)

    # Without -q pytest looks for its own packages' metadata, which is out of view.
    options = ["-q", "-s", "--strict-markers", "-pno:cacheprovider", "-pno:faulthandler"]
    places = ["-c", os.devnull, "--rootdir", str(TESTS), "--confcutdir", str(TESTS)]
    target = str(TESTS / test.partition("::")[0])
    # pytest's own progress would pass for the program's words.
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123

        class Quiet:
            @pytest.hookimpl(trylast=True)
            def pytest_configure(self, config: pytest.Config) -> None:
                config.get_terminal_writer()._file = nowhere

        pytest.main([*options, *places, target], plugins=[Plugin(), Quiet()])
    end("failed: the program ended the test before it was over")


def keyed(items: Sequence[Any]) -> Iterator[tuple[str, Any]]:
    """A parametrised test's key is `file::function[number:checksum of its id]`."""
    seen = Counter[str]()
    for item in items:
        file, _, name = item.nodeid.partition("::")
        function, bracket, _ = name.partition("[")
        key = f"{file}::{function}"
        seen[key] += 1
        checksum = zlib.crc32(item.nodeid.encode(errors="replace"))
        yield f"{key}[{seen[key]}:{checksum}]" if bracket else key, item


def chosen(items: Sequence[Any], wanted: str) -> list[Any]:
    """By its id, or else by its place: an id may quote a random value, or the submission."""

    def parts(key: str) -> tuple[str, str, str]:
        function, _, rest = key.partition("[")
        number, _, checksum = rest.partition(":")
        return function, number, checksum

    function, number, checksum = parts(wanted)
    found = [(parts(key), item) for key, item in keyed(items)]
    same_id = [item for key, item in found if (key[0], key[2]) == (function, checksum)]
    return (same_id or [item for key, item in found if key[:2] == (function, number)])[:1]


def is_left_out(item: Any) -> bool:
    from _pytest.skipping import evaluate_skip_marks, evaluate_xfail_marks

    owners = (getattr(item, "cls", None), getattr(item, "function", None))
    flags = ("__unittest_skip__", "__unittest_expecting_failure__")
    by_unittest = any(getattr(owner, flag, False) for owner in owners for flag in flags)
    return bool(by_unittest or evaluate_skip_marks(item) or evaluate_xfail_marks(item))


def listing(items: Sequence[Any]) -> Iterator[dict[str, str | None]]:
    for key, item in keyed(items):
        if not is_left_out(item):
            markers = {name: item.get_closest_marker(name) for name in ("points", "time_limit")}
            values = {name: marker and str(*marker.args[:1]) for name, marker in markers.items()}
            yield {"id": key, **values}


if __name__ == "__main__":
    main(*sys.argv[1:])
