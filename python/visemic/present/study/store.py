"""A study is one SQLite file: its clips, its trials, and every viewer's progress."""

from __future__ import annotations

import json
import random
import secrets
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

from visemic.errors import StrPath, VisemicError

SCHEMA_VERSION = 1
SIDES = ("left", "right")

_APPLICATION = int.from_bytes(b"vsmc")
_CLOCK_ALLOWANCE = 0.95
"""A sound card's clock and the server's do not run at quite the same rate."""

_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {SCHEMA_VERSION};
CREATE TABLE sentences (name TEXT PRIMARY KEY, seconds REAL NOT NULL, sound TEXT NOT NULL);
CREATE TABLE clips (
    sentence TEXT REFERENCES sentences, version TEXT, mouth TEXT NOT NULL,
    PRIMARY KEY (sentence, version));
CREATE TABLE trials (
    id INTEGER PRIMARY KEY, sentence TEXT NOT NULL REFERENCES sentences,
    left_version TEXT NOT NULL, right_version TEXT NOT NULL);
CREATE TABLE viewers (id INTEGER PRIMARY KEY, token TEXT NOT NULL UNIQUE, began REAL NOT NULL);
CREATE TABLE showings (
    viewer INTEGER REFERENCES viewers, position INTEGER, trial INTEGER NOT NULL REFERENCES trials,
    playing TEXT, playing_since REAL,
    left_viewings INTEGER NOT NULL DEFAULT 0, right_viewings INTEGER NOT NULL DEFAULT 0,
    choice TEXT CHECK (choice IN ('left', 'right')), chosen_at REAL,
    PRIMARY KEY (viewer, position));
CREATE VIEW answers AS
    SELECT viewer, position, sentence, left_version, right_version, choice
    FROM showings JOIN trials ON trials.id = trial WHERE choice IS NOT NULL;
"""


class Stimulus(NamedTuple):
    """One sentence in every version."""

    name: str
    seconds: float
    sound: str
    mouths: Mapping[str, Any]


class Answer(NamedTuple):
    viewer: int
    position: int
    sentence: str
    left: str
    right: str
    choice: str

    @property
    def preferred(self) -> str:
        return self.left if self.choice == "left" else self.right


class OutOfTurnError(Exception):
    """A viewer's page asked for a step that is not the next one."""


def study_file(stimuli: Sequence[Stimulus]) -> bytes:
    """Return a new study, in which each sentence has every pair of versions in both orders."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.executescript(_SCHEMA)
        for name, seconds, sound, mouths in stimuli:
            clips = [(name, version, json.dumps(mouth)) for version, mouth in mouths.items()]
            trials = [(name, *pair) for pair in permutations(mouths, 2)]
            database.execute("INSERT INTO sentences VALUES (?, ?, ?)", (name, seconds, sound))
            database.executemany("INSERT INTO clips VALUES (?, ?, ?)", clips)
            database.executemany("INSERT INTO trials VALUES (NULL, ?, ?, ?)", trials)
        return database.serialize()


@contextmanager
def opened(path: StrPath, writing: bool = False) -> Iterator[Store]:
    """Give the study for one transaction, which is on the disk when the block ends."""
    try:
        uri = f"{Path(path).resolve().as_uri()}?mode=rw"
        with closing(sqlite3.connect(uri, uri=True, timeout=30)) as database, database:
            database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            _check_schema(database, path)
            database.row_factory = sqlite3.Row
            yield Store(database)
    except sqlite3.Error as error:
        remedy = "Name a file that visemic study create made, in a writable folder."
        raise VisemicError(f"cannot use the study: {error}", file=path, remedy=remedy) from None


def _check_schema(database: sqlite3.Connection, path: StrPath) -> None:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
        remedy = "visemic study create makes one."
        raise VisemicError("this is not a study", file=path, remedy=remedy)
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) != SCHEMA_VERSION:
        cause = f"the study has schema {version}, and this version reads {SCHEMA_VERSION}"
        raise VisemicError(cause, file=path, remedy="Use the visemic that made it.")


class Store:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def _column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self._database.execute(query, values)]

    def versions(self) -> list[str]:
        return self._column("SELECT version FROM clips GROUP BY version ORDER BY min(rowid)")

    def trials(self) -> list[int]:
        return self._column("SELECT id FROM trials")

    def answers(self) -> list[Answer]:
        rows = self._database.execute("SELECT * FROM answers ORDER BY viewer, position")
        return [Answer(*row) for row in rows]

    def add_viewer(self) -> str:
        """Deal the trials in a fresh order, and return the viewer's secret."""
        token, trials = secrets.token_urlsafe(16), self.trials()
        random.SystemRandom().shuffle(trials)
        added = self._database.execute(
            "INSERT INTO viewers VALUES (NULL, ?, ?)", (token, time.time())
        )
        self._database.executemany(
            "INSERT INTO showings (viewer, position, trial) VALUES (?, ?, ?)",
            [(added.lastrowid, position, trial) for position, trial in enumerate(trials, 1)],
        )
        return token

    def knows(self, token: str) -> bool:
        return bool(self._column("SELECT id FROM viewers WHERE token = ?", token))

    def showing(self, token: str) -> Showing | None:
        """Return the viewer's first unanswered trial."""
        row = self._database.execute(
            """SELECT showings.*, trials.*, seconds, sound FROM showings
            JOIN viewers ON viewers.id = viewer JOIN trials ON trials.id = trial
            JOIN sentences ON name = sentence
            WHERE token = ? AND choice IS NULL ORDER BY position LIMIT 1""",
            (token,),
        ).fetchone()
        return Showing(self._database, row) if row else None


class Showing:
    """One trial in front of one viewer. Nothing that it gives out names a version."""

    def __init__(self, database: sqlite3.Connection, row: sqlite3.Row) -> None:
        self._database, self._row = database, row
        self.position: int = row["position"]
        self.watched = {side: row[f"{side}_viewings"] > 0 for side in SIDES}

    def content(self) -> dict[str, Any]:
        query = "SELECT mouth FROM clips WHERE sentence = ? AND version = ?"
        keys = {side: (self._row["sentence"], self._row[f"{side}_version"]) for side in SIDES}
        mouths = {
            side: json.loads(self._database.execute(query, key).fetchone()[0])
            for side, key in keys.items()
        }
        sound = self._row["sound"]
        return {"position": self.position, "watched": self.watched, "sound": sound, **mouths}

    def start(self, side: str) -> None:
        self._update(playing=side, playing_since=time.time())

    def finish(self, side: str) -> None:
        row = self._row
        least = _CLOCK_ALLOWANCE * row["seconds"]
        if row["playing"] != side or time.time() - row["playing_since"] < least:
            raise OutOfTurnError("The clip has not been played in full.")
        self._update(playing=None, **{f"{side}_viewings": row[f"{side}_viewings"] + 1})

    def choose(self, side: str) -> None:
        if not all(self.watched.values()):
            raise OutOfTurnError("Watch both clips in full first.")
        self._update(choice=side, chosen_at=time.time())

    def _update(self, **columns: object) -> None:
        changes = ", ".join(f"{name} = ?" for name in columns)
        self._database.execute(
            f"UPDATE showings SET {changes} WHERE viewer = ? AND position = ?",
            (*columns.values(), self._row["viewer"], self.position),
        )
