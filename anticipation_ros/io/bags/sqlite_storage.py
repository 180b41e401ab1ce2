"""sqlite3 storage files. The columns read here are the same in every version of the schema."""

from __future__ import annotations

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path

from anticipation_ros.io.bags.cdr import Message

# SQLite's complaint quotes a damaged schema, whose bytes Python then fails to decode.
DAMAGE = (sqlite3.DatabaseError, UnicodeDecodeError)


def indexed_counts(file: Path) -> Counter[tuple[str, str]] | None:
    """Return the number of messages by topic and type, or None if the file is damaged."""
    with suppress(*DAMAGE), closing(_connect(file)) as database:
        by_id = dict(database.execute("SELECT topic_id, count(*) FROM messages GROUP BY topic_id"))
        counts: Counter[tuple[str, str]] = Counter()
        for key, kind in _kinds(database).items():
            counts[kind] += by_id.get(key, 0)
        return counts
    return None


def messages(file: Path, topics: Collection[str] | None, *, indexed: bool) -> Iterator[Message]:
    """Yield what can be read, then raise one of `DAMAGE` if that was not all."""
    with closing(_connect(file)) as database:
        if not indexed:
            # Lets SQLite open a file that is shorter than its header says. Nothing is written.
            database.execute("PRAGMA writable_schema = ON")
        kinds = _kinds(database)
        keys = {key for key, (topic, _) in kinds.items() if topics is None or topic in topics}
        query = "SELECT topic_id, timestamp, data FROM messages"
        if indexed:
            query += f" WHERE topic_id IN ({','.join(map(str, keys))}) ORDER BY timestamp"
        for key, receive_ns, data in database.execute(query):
            # A column's declared type binds no damaged row, such as in the missing half of a page.
            if key is None or not (isinstance(receive_ns, int) and isinstance(data, bytes)):
                raise sqlite3.DatabaseError("a row is empty")
            if key in keys:
                yield Message(*kinds[key], receive_ns, data)
        if not indexed:
            raise sqlite3.DatabaseError("the messages could not be counted")


def _kinds(database: sqlite3.Connection) -> dict[int, tuple[str, str]]:
    rows = database.execute("SELECT id, name, type FROM topics").fetchall()
    if any(tuple(map(type, row)) != (int, str, str) for row in rows):
        raise sqlite3.DatabaseError("a topic is empty")
    return {key: (topic, type_name) for key, topic, type_name in rows}


def _connect(file: Path) -> sqlite3.Connection:
    # `immutable` leaves no lock files behind, but would miss the log that a crash left unmerged.
    log = file.with_name(f"{file.name}-wal")
    mode = "mode=ro" if log.is_file() and log.stat().st_size else "immutable=1"
    return sqlite3.connect(f"{file.resolve().as_uri()}?{mode}", uri=True, check_same_thread=False)
