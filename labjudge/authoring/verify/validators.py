"""Checks that the validators, between them, refuse junk."""

from collections.abc import Iterator, Sequence

from labjudge.authoring.verify.findings import Finding, Kind, Level, name_in
from labjudge.authoring.verify.inputs import input_of
from labjudge.authoring.verify.junk import junk_inputs
from labjudge.judging.judge import Judge
from labjudge.judging.trials import held, validate
from labjudge.model.kit import Kit
from labjudge.model.problem import Case, Problem
from labjudge.model.verdict import Verdict


def check_validators(
    judge: Judge, problem: Problem, kit: Kit, valid: Sequence[Case]
) -> Iterator[Finding]:
    """Any bytes may be a binary input, and a problem with only empty inputs need not read them."""
    store = judge.files
    sizes = {case.name: input_of(case, store).size_bytes for case in valid if case.is_text}
    usable = [case for case in valid if sizes.get(case.name)]
    if not kit.validators or not usable:
        return
    model = min(usable, key=lambda case: sizes[case.name])
    junk = junk_inputs(store.read(input_of(model, store)))
    probes = [held(model, one.name, store.add_bytes(one.content)) for one in junk]

    accepted = []
    for one, objection in zip(junk, validate(judge, kit.validators, probes), strict=True):
        if objection is None:
            accepted.append(one.name)
        elif objection.verdict is Verdict.JE:
            yield Finding(Level.FAILURE, Kind.JUDGE, objection.message)
        elif not objection.is_about_input:
            text = f"gets {objection.verdict} on {one.name}: {objection.message}"
            yield Finding(Level.ERROR, Kind.VALIDATOR, text, name_in(problem, objection.validator))
    if accepted:
        for validator in kit.validators:
            text = f"accepts junk: {'; '.join(accepted)}"
            yield Finding(Level.ERROR, Kind.VALIDATOR, text, name_in(problem, validator.path))
