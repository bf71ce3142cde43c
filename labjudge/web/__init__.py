"""The contest site: routes and pages. The rules are in `contest/`."""
