"""The one path from a submission to a result: build, run, check, score."""
