"""Java's two demands: a file is named after its public class, and a class is named to start."""

import re
import struct
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from labjudge.model.errors import SubmissionError

_NOT_CODE = re.compile(
    r'//[^\n]*|/\*.*?(?:\*/|\Z)|""".*?(?:"""|\Z)|"(?:\\.|[^"\\\n])*+"?|\'(?:\\.|[^\'\\\n])*+\'?',
    re.DOTALL,
)
_TOKEN = re.compile(r"[\w$]+|[{}()]")
_TYPE_KEYWORDS = {"class", "interface", "enum", "record"}
CLASSES_FOLDER = ".classes/"

_UTF8, _LONG, _DOUBLE = 1, 5, 6
_CONSTANT_BYTES = {3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 15: 3, 16: 2, 19: 2, 20: 2}
_PRIVATE = 0x2
_MAIN_DESCRIPTORS = (b"([Ljava/lang/String;)V", b"()V")


def file_name_for(name: str, source: str) -> str:
    """The name under which javac will take this source."""
    path = PurePosixPath(name)
    public = next((type_name for type_name, is_public in _top_types(source) if is_public), None)
    stem = public if public and len(public.encode()) < 200 else path.stem
    return str(path.with_name(stem + ".java"))


def mentioned_types(source: str) -> set[str]:
    """Names that might be classes in other files."""
    declared = {name for name, _ in _top_types(source)}
    return {word for word in _tokens(source) if word[0].isupper()} - declared


def _tokens(source: str) -> list[str]:
    return _TOKEN.findall(_NOT_CODE.sub(" ", source))


def _top_types(source: str) -> Iterator[tuple[str, bool]]:
    depth, is_public, previous = 0, False, ""
    for token in _tokens(source):
        if token in ("{", "(", "}", ")"):
            depth += 1 if token in "{(" else -1
        elif depth == 0 and previous in _TYPE_KEYWORDS:
            yield token, is_public
            is_public = False
        elif depth == 0 and token == "public":
            is_public = True
        previous = token


def main_class(built: Mapping[str, bytes], entry: str) -> str:
    """The class to start. The compiled classes are asked, since they cannot mislead."""
    ranked: dict[str, tuple[bool, ...]] = {}
    for name, content in built.items():
        if name.startswith(CLASSES_FOLDER) and name.endswith(".class"):
            descriptors = _main_descriptors(content)
            if descriptors:
                path = PurePosixPath(name.removeprefix(CLASSES_FOLDER)).with_suffix("")
                ranked[".".join(path.parts)] = (
                    _MAIN_DESCRIPTORS[0] in descriptors,
                    path.name == PurePosixPath(entry).stem,
                    path.name == "Main",
                    "$" not in path.name,
                )
    if not ranked:
        raise SubmissionError("no class has a `public static void main(String[] args)`")
    best = sorted(name for name, rank in ranked.items() if rank == max(ranked.values()))
    if len(best) > 1:
        raise SubmissionError(f"{' and '.join(best[:2])} both have a `main`; call yours Main")
    return best[0]


def _main_descriptors(class_file: bytes) -> set[bytes]:
    """Follows chapter 4 of the Java Virtual Machine Specification as far as the methods."""
    offset = 8

    def take(layout: str) -> tuple[int, ...]:
        nonlocal offset
        values = struct.unpack_from(">" + layout, class_file, offset)
        offset += struct.calcsize(">" + layout)
        return values

    texts, index = {}, 1
    (constant_count,) = take("H")
    while index < constant_count:
        (tag,) = take("B")
        size = take("H")[0] if tag == _UTF8 else _CONSTANT_BYTES.get(tag, 4)
        texts[index] = class_file[offset : offset + size]
        offset += size
        index += 2 if tag in (_LONG, _DOUBLE) else 1
    (interface_count,) = take("6xH")
    offset += 2 * interface_count

    found = set()
    for _fields_then_methods in range(2):
        for _ in range(take("H")[0]):
            access, name, descriptor, attribute_count = take("HHHH")
            is_main = texts[name] == b"main" and texts[descriptor] in _MAIN_DESCRIPTORS
            if is_main and not access & _PRIVATE:
                found.add(texts[descriptor])
            for _ in range(attribute_count):
                (size,) = take("2xI")
                offset += size
    return found
