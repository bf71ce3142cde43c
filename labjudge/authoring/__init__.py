"""The setter's job: keeping a problem's answers right."""
