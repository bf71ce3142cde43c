"""The events that take a client from one snapshot to the next."""

from collections.abc import Iterator
from typing import NamedTuple

from labjudge.contest.clics.snapshot import COLLECTIONS, CONFIGURATION, LIVE_DATA, Snapshot
from labjudge.contest.clics.values import encoded

_DELETED = b"null"


class Event(NamedTuple):
    kind: str
    id: str | None
    data: bytes

    def line(self, token: str | None = None) -> bytes:
        head = b'{"type":"%s","id":%s,"data":' % (self.kind.encode(), encoded(self.id))
        tail = b"}\n" if token is None else b',"token":%s}\n' % encoded(token)
        return head + self.data + tail


def events_between(before: Snapshot | None, after: Snapshot) -> Iterator[Event]:
    """After each of them, every id that is mentioned exists. A final state comes last."""
    if before is None or before.contest != after.contest:
        yield Event("contest", None, encoded(after.contest))
    for kind in CONFIGURATION:
        yield from _updates(kind, before, after)
    state = before.state if before else None
    if state is None or state["started"] != after.state["started"]:
        state = {**after.state, "finalized": None, "end_of_updates": None}
        yield Event("state", None, encoded(state))
    for kind in LIVE_DATA:
        yield from _updates(kind, before, after)
    if before:
        for kind in reversed(COLLECTIONS):
            kept = after.collections[kind]
            gone = (key for key in before.collections[kind] if key not in kept)
            yield from (Event(kind, key, _DELETED) for key in gone)
    if state != after.state:
        yield Event("state", None, encoded(after.state))


def _updates(kind: str, before: Snapshot | None, after: Snapshot) -> Iterator[Event]:
    known = before.collections[kind] if before else {}
    for key, item in after.collections[kind].items():
        old = known.get(key)
        if old is None or old.text != item.text:
            if old and kind == "judgements":
                # A finished judgement may not change, but the id of a deleted one may be reused.
                yield Event(kind, key, _DELETED)
            yield Event(kind, key, item.text)
