"""One reader for each system's download. Each gets a folder and its entries."""

from collections.abc import Callable

from labjudge.classroom.intake.attempts import Reading
from labjudge.classroom.intake.nodes import Node
from labjudge.classroom.intake.readers import (
    blackboard,
    brightspace,
    canvas,
    github,
    gradescope,
    moodle,
)
from labjudge.classroom.records import System

READERS: dict[System, Callable[[Node, list[Node]], Reading]] = {
    System.GRADESCOPE: gradescope.read,
    System.MOODLE: moodle.read,
    System.BLACKBOARD: blackboard.read,
    System.BRIGHTSPACE: brightspace.read,
    System.CANVAS: canvas.read,
    System.GITHUB: github.read,
}
"""Those whose names are hardest to meet by chance come first."""
