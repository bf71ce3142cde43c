"""File names for students' reports, in the output folder and in the feedback zip."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from labjudge.classroom.records import Student, System

_MOST_CHARACTERS = 50
_UNSAFE = re.compile(r"[^\w .,@+-]|^[ .-]|[ .]\Z")
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|\Z)", re.IGNORECASE)
_NOT_IN_AN_ENTRY = re.compile(r"[/\\\x00-\x1f\x7f\ud800-\udfff]|^\.")
_MOODLE_OWNER = re.compile(r"[^/]*?_\d+_assignsubmission_")
_BRIGHTSPACE_OWNER = re.compile(r"\d+-\d+ - (?:[^/]*?\d\s?[AP]M(?= - )|[^/]*)")


def report_names(student_ids: Iterable[str]) -> dict[str, str]:
    """Distinct even where letter case is ignored. An id that will not do gains a hash of itself."""
    stems = {key: _stem(key) for key in student_ids}
    uses = Counter(_folded(stem) for key, stem in stems.items() if stem == key)
    return {
        key: f"{stem}.html" if stem == key and uses[_folded(stem)] == 1 else _hashed(stem, key)
        for key, stem in stems.items()
    }


def _stem(key: str) -> str:
    stem = _UNSAFE.sub("_", key[:_MOST_CHARACTERS])
    return f"_{stem}" if not stem or _DEVICE.match(stem) else stem


def _folded(stem: str) -> str:
    return unicodedata.normalize("NFKC", stem).casefold()


def _hashed(stem: str, key: str) -> str:
    digest = hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()
    return f"{stem}~{digest[:12]}.html"


def feedback_name(system: System, student: Student, report_name: str) -> str | None:
    """None where the LMS has no hand-in to attach the report to."""
    name = student.download_name
    if system is System.CANVAS:
        return f"{_entry(name.rpartition('/')[2])}.html" if name else None
    if system is System.MOODLE:
        owner = _MOODLE_OWNER.search(name)
        return owner and f"{_entry(owner[0])}file/feedback.html"
    if system is System.BRIGHTSPACE:
        owner = _BRIGHTSPACE_OWNER.search(name)
        return owner and f"{_entry(owner[0])}/feedback.html"
    return report_name


def _entry(name: str) -> str:
    return _NOT_IN_AN_ENTRY.sub("_", name)
