"""An application that makes its own IDs on a leased node. It connects as the PG* variables say."""

import itertools
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import psycopg
from psycopg.rows import class_row

TWITTER_EPOCH_MS = 1288834974657
LAST_SEQUENCE = 4095


class Lease(NamedTuple):
    datacenter_id: int
    worker_id: int
    granted_until_ms: int
    granted_from_ms: int
    layout: str


def request_lease(from_ms: int, until_ms: int, held: Lease | None) -> Lease:
    """Extends `held`, or else gets another node."""
    notices: list[str | None] = []
    with psycopg.connect(autocommit=True, connect_timeout=5, row_factory=class_row(Lease)) as db:
        db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
        to_extend = held[:3] if held else (None, None, None)
        [lease] = db.execute(
            "CALL snowflake_registry.lease(%s, %s, %s, NULL, %s, %s, %s)",
            (socket.gethostname(), from_ms, until_ms, *to_extend),
        )
    if notices:
        raise RuntimeError(f"the registry may forget this grant: {notices}")
    if lease.layout.strip().lower() != "twitter":
        raise RuntimeError(f"the fleet's layout is {lease.layout!r}, not 'twitter'")
    return lease


class Generator:
    """Make one for each thread, and after any fork: a copy would repeat its IDs."""

    def __init__(self, clock: Callable[[], float] = time.time, lease_ms: int = 60_000) -> None:
        self.clock, self.lease_ms = clock, lease_ms
        self.lease: Lease | None = None
        self.last_ms = self.sequence = 0

    def next_id(self) -> int:
        ms = max(int(self.clock() * 1000), self.last_ms + (self.sequence == LAST_SEQUENCE))
        # It is the ID's own time that must lie inside the lease, whatever the clock says.
        if self.lease is None or ms > self.lease.granted_until_ms:
            self.lease = request_lease(ms, ms + self.lease_ms, self.lease)
            ms = max(ms, self.lease.granted_from_ms)
        self.sequence = self.sequence + 1 if ms == self.last_ms else 0
        self.last_ms = ms
        node = self.lease.datacenter_id << 5 | self.lease.worker_id
        return (ms - TWITTER_EPOCH_MS) << 22 | node << 12 | self.sequence


def run_pod(start: float) -> list[int]:
    # A simulated clock and short leases make the pods want the same nodes at the same times.
    generator = Generator(itertools.count(start, 0.000002).__next__, lease_ms=20)
    ids = [generator.next_id() for _ in range(50_000)]
    assert ids == sorted(ids)
    return ids


def main() -> None:
    now = time.time()
    with ThreadPoolExecutor(4) as pods:
        ids = [id_ for pod in pods.map(run_pod, [now - 60, now - 300] * 6) for id_ in pod]
    assert len(set(ids)) == len(ids)

    with psycopg.connect() as db:
        [(granted,)] = db.execute(
            """SELECT count(*) FROM unnest(%s::bigint[]) id, ids.snowflake_decode(id) part
               JOIN snowflake_registry.nodes USING (datacenter_id, worker_id)
               WHERE ids.snowflake_time(id) BETWEEN now() - interval '1 hour' AND granted_until""",
            [ids[::1000]],
        )
    assert granted == len(ids[::1000])
    print(f"Leasing: {len(ids)} distinct IDs from 12 generators, from {min(ids)}")


if __name__ == "__main__":
    main()
