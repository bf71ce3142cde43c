import pytest

from labjudge.fileio.settings import suggest


@pytest.mark.parametrize(
    ("word", "choices", "advice"),
    [
        ("Time-Limit", ["memory_limit", "time_limit"], "did you mean time_limit?"),
        ("mem", ["time_limit", "memory_limit"], "did you mean memory_limit?"),
        ("b", ["A", "B"], "did you mean B?"),
        ("zzz", ["a", "b"], "choose from a, b"),
        ("zzz", [], "there are none"),
    ],
)
def test_the_nearest_choice_is_suggested_as_it_is_spelt(word, choices, advice):
    assert suggest(word, choices) == advice
