"""Makes downloads, and says what was read from them in a form that is easy to compare."""

import io
import zipfile

from labjudge.fileio.folders import content_of
from labjudge.model.submission import Submission


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def texts(handin):
    if not isinstance(handin, Submission):
        return handin
    return {file.name: content_of(file).decode() for file in handin.files}


def work(class_, problem="double"):
    return {student.id: texts(student.handins.get(problem)) for student in class_.students}


def reasons(holder):
    return {item.path.name: item.reason for item in holder.unmatched}
