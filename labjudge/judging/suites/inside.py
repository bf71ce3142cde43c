"""Runs in the sandbox, in the submission's interpreter: `inside.py FILE TEST SECONDS`.

It runs one test, or lists them all if TEST is a dot. Standard output gets a line with the CPU time
that the submission and the test took, and after it the listing, `passed`, or what went wrong.
Whatever else is printed goes to standard error.
"""

import importlib.machinery
import importlib.util
import json
import os
import signal
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

HERE = Path(__file__).parent
TESTS = HERE / "tests"


class Stopwatch:
    """Runs only while the submission is imported or tested. SIGPROF ends one that overruns."""

    def __init__(self, allowed_seconds: float) -> None:
        self.used_seconds, self._allowed_seconds, self._is_running = 0.0, allowed_seconds, False

    @contextmanager
    def running(self) -> Iterator[None]:
        if self._is_running:
            yield
            return
        self._is_running, started = True, time.process_time()
        signal.setitimer(signal.ITIMER_PROF, max(self._allowed_seconds - self.used_seconds, 1e-3))
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self.used_seconds += time.process_time() - started
            self._is_running = False


class Finder:
    """Finds the judge's own pytest, and the submission, before anything of the same name."""

    def __init__(self, module: str, stopwatch: Stopwatch) -> None:
        self._module, self._stopwatch = module, stopwatch
        self._packages: dict[str, str] = json.loads(os.environ.pop("PYTEST_PACKAGES"))

    def find_spec(self, name: str, *_: object) -> importlib.machinery.ModuleSpec | None:
        if name in self._packages:
            return importlib.util.spec_from_file_location(name, self._packages[name])
        if name != self._module or str(HERE.parent) not in sys.path:
            return None
        stopwatch = self._stopwatch

        class TimedLoader(importlib.machinery.SourceFileLoader):
            def exec_module(self, module: ModuleType) -> None:
                with stopwatch.running():
                    super().exec_module(module)

        path = str(HERE.parent / f"{name}.py")
        return importlib.util.spec_from_file_location(name, path, loader=TimedLoader(name, path))


def main(file: str, test: str, seconds: str) -> NoReturn:
    module = Path(file).stem
    verdict_stream = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")
    os.dup2(2, 1)
    stopwatch = Stopwatch(float(seconds))
    sys.path.remove(str(HERE))
    sys.meta_path.insert(0, Finder(module, stopwatch))
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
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
            end(f"failed: {error}")
        if isinstance(error, pytest.skip.Exception | pytest.exit.Exception | SystemExit):
            end("failed: the program ended the test before it was over")
        frames = traceback.extract_tb(error.__traceback__)
        ours = [
            f for f in frames if f.filename.startswith(str(HERE.parent)) and f.filename != __file__
        ]
        lines = [*traceback.format_list(ours or frames), *traceback.format_exception_only(error)]
        os.write(
            2, f"\nTraceback (most recent call last):\n{''.join(lines)}".encode(errors="replace")
        )
        end("", status=1)

    class Plugin:
        def pytest_configure(self, config: pytest.Config) -> None:
            for marker in ("points(number)", "time_limit(seconds)"):
                config.addinivalue_line("markers", marker)

        @pytest.hookimpl(tryfirst=True)
        def pytest_collection(self) -> None:
            # Only now, so that no file of the submission's can stand in for a part of pytest.
            sys.path.insert(0, str(HERE.parent))
            sys.modules.pop(module, None)

        def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
            if test == ".":
                end(json.dumps(list(listing(items))))
            items[:] = [item for item in items if item.nodeid == test][:1]

        @pytest.hookimpl(wrapper=True)
        def pytest_runtest_setup(self) -> Any:
            with stopwatch.running():
                return (yield)

        pytest_runtest_call = pytest_runtest_setup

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


def listing(items: Sequence[Any]) -> Iterator[dict[str, str | None]]:
    for item in items:
        if not any(item.get_closest_marker(name) for name in ("skip", "xfail")):
            markers = {name: item.get_closest_marker(name) for name in ("points", "time_limit")}
            values = {name: marker and str(*marker.args[:1]) for name, marker in markers.items()}
            yield {"id": item.nodeid, **values}


if __name__ == "__main__":
    main(*sys.argv[1:])
