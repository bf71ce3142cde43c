"""However notes are doubled, dropped or late, each case is reported once and in order."""

from hypothesis import given
from hypothesis import strategies as st

from labjudge.cache.files import FileStore
from labjudge.cluster.lanes import Lane
from labjudge.cluster.ledger import Delivery, Ledger
from labjudge.cluster.post import Note
from labjudge.fileio.plain_data import from_json, to_json
from labjudge.model.job import Built, CaseDone, Finished, Job, Program, Task
from labjudge.model.limits import Limits
from labjudge.model.result import Outcome
from labjudge.model.verdict import Verdict


def notes_on(order, delivery, files):
    news = [{}, {"built": Built("j", None, "", "", "", "w")}]
    for task in order.job.tasks:
        output = task.case.encode() * 2
        news += [{"output_piece": output[:1]}, {"output_piece": output[1:]}]
        news.append({"outcome": Outcome(task.case, Verdict.AC, output=files.add_bytes(output))})
    return [from_json(Note, to_json(Note(delivery, "w", n, **one))) for n, one in enumerate(news)]


@given(st.integers(0, 5), st.lists(st.sampled_from([1, 1, 1, 0, 2]), max_size=60))
def test_each_case_counts_once(case_count, copies):
    ours, theirs, events, copies = FileStore(), FileStore(), [], iter(copies)
    tasks = tuple(Task(str(n), ours.add_bytes(b""), Limits(), None) for n in range(case_count))
    ledger = Ledger(ours)
    ledger.open(Job("j", Program("c", (), "", (), ()), tasks), events.append)
    late, number = [], 0
    while order := ledger.orders.get("j"):
        number += 1
        ledger.take_back(order)
        ledger.sent(order, Delivery(str(number), number, Lane("q", 0), 0, None))
        fresh = notes_on(order, str(number), theirs)
        for note in (*late, *fresh):
            for _ in range(next(copies, 1)):
                ledger.hear(note, 0)
        late = fresh
    outcomes = [event.outcome for event in events if isinstance(event, CaseDone)]
    assert [ours.read(outcome.output) for outcome in outcomes] == [
        b"%d%d" % (n, n) for n in range(case_count)
    ]
    assert [event for event in events if isinstance(event, Finished)] == events[-1:]
    assert (ledger.unsent, ledger.delivered) == ({}, {})
