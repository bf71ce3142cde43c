"""HTML pages that stand alone: a report for each student, and one on the class."""

from labjudge.classroom.pages.overview import class_page
from labjudge.classroom.pages.report import student_page

__all__ = ["class_page", "student_page"]
