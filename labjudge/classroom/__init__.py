"""The teacher's job: from a class's hand-ins to marks."""
