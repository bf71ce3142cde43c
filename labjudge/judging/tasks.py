"""Turns cases into tasks, reading and hashing each file once."""

from labjudge.cache.files import FileStore
from labjudge.model.job import Check, Task
from labjudge.model.problem import Case
from labjudge.model.stored import StoredFile
from labjudge.model.submission import File


class TaskMaker:
    def __init__(self, store: FileStore) -> None:
        self._store = store
        # By identity, as a case is slow to hash. Holding it keeps its identity from being reused.
        self._made: dict[tuple[int, bool], tuple[Case, Task]] = {}

    def task(self, case: Case, wants_output: bool) -> Task:
        key = id(case), wants_output
        if key not in self._made:
            self._made[key] = case, self._make(case, wants_output)
        return self._made[key][1]

    def _make(self, case: Case, wants_output: bool) -> Task:
        if case.test:
            return self._make_test(case, wants_output)
        add = self._store.add_path
        check = None if wants_output else Check(add(case.answer, case.is_text), case.comparison)
        files = tuple(map(self._stored, case.files))
        return Task(case.name, add(case.input, case.is_text), case.limits, check, case.args, files)

    def _make_test(self, case: Case, wants_output: bool) -> Task:
        nothing = self._store.add_bytes(b"")
        check = None if wants_output else Check(nothing, case.comparison)
        return Task(case.name, nothing, case.limits, check, (case.test,))

    def _stored(self, file: File) -> StoredFile:
        if isinstance(file.content, bytes):
            return StoredFile(file.name, self._store.add_bytes(file.content))
        return StoredFile(file.name, self._store.add_path(file.content))
