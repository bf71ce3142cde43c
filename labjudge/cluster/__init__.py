"""Judging on other machines, through Celery. A coordinator is any command that sends work."""
