"""Variants of a problem's tree of groups. Pure functions."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from labjudge.model.problem import Case, Group, Problem, StopRule, VerdictRule


def with_cases(problem: Problem, changed: Mapping[str, Case]) -> Problem:
    """The same tree, with these in place of the cases of their names."""

    def rebuilt(group: Group) -> Group:
        children = (
            rebuilt(child) if isinstance(child, Group) else changed.get(child.name, child)
            for child in group.children
        )
        return replace(group, children=tuple(children))

    return replace(problem, root=rebuilt(problem.root))


def hasty(group: Group) -> Group:
    """Stops as soon as the verdict is settled. The verdict is the same; the score may be lower.

    A grader may make a verdict out of scores, so a tree with one is left as it is.
    """
    if has_grader(group):
        return group
    children = (hasty(child) if isinstance(child, Group) else child for child in group.children)
    may_stop = group.verdict_rule is VerdictRule.FIRST_FAILURE and not group.unscored
    stop_rule = StopRule.FIRST_FAILURE if may_stop else group.stop_rule
    return replace(group, children=tuple(children), stop_rule=stop_rule)


def has_grader(group: Group) -> bool:
    below = (has_grader(child) for child in group.children if isinstance(child, Group))
    return group.grader is not None or any(below)


def homes(group: Group) -> Iterator[tuple[Group, Case]]:
    """Each case in order, with the group that holds it directly."""
    for child in group.children:
        if isinstance(child, Group):
            yield from homes(child)
        else:
            yield group, child
