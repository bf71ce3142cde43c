from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labjudge.authoring.regen.record import Written, parse_record, record_bytes
from labjudge.model.errors import InputError

PATH = Path("generated.json")
RECORDS = st.dictionaries(st.text(), st.builds(Written, st.text(), st.text()), min_size=1)


@given(RECORDS)
def test_a_record_reads_back_and_has_a_line_for_each_case_in_one_order(record):
    content = record_bytes(record)
    assert parse_record(content, PATH) == record
    assert content.count(b"\n") == len(record) + 2
    assert record_bytes(dict(reversed(record.items()))) == content


@given(RECORDS, st.data())
def test_a_record_that_is_cut_short_is_damaged(record, data):
    content = record_bytes(record)
    assert parse_record(content[: data.draw(st.integers(0, len(content) - 2))], PATH) is None


@pytest.mark.parametrize(
    "content",
    [
        *(b"[]", b"\xff", b'{"cases": {}}', b'{"format": 1, "cases": []}'),
        b'{"format": 1, "cases": {"a": {"call": "x", "sha256": null}}}',
        pytest.param(b"[" * 100_000, id="deep"),
    ],
)
def test_other_content_is_damaged(content):
    assert parse_record(content, PATH) is None


def test_a_newer_format_is_not_taken_for_damage():
    with pytest.raises(InputError, match="reads format 1, not 2"):
        parse_record(b'{"format": 2}', PATH)
