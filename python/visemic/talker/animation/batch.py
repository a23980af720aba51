"""Animating many lines on every core, so that a bad one costs only itself."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import PurePosixPath
from typing import Any, NamedTuple, TypeVar

from visemic.errors import VisemicError
from visemic.mouth.motion import Animation
from visemic.parallel.passes import mapping
from visemic.report import Recorder, Reporter, replay
from visemic.talker.animation.lines import Line
from visemic.talker.talker import Talker

Result = TypeVar("Result")


class _Failure(NamedTuple):
    name: str
    message: str


class _ShowingProgress(Recorder):
    """Keeps notices, but shows progress, such as that of a download, at once."""

    def __init__(self, reporter: Reporter) -> None:
        super().__init__(reporter.tracing)
        self._reporter = reporter

    def progress(self, step: str, done: int, total: int) -> None:
        self._reporter.progress(step, done, total)


def animate_each(
    talker: Talker,
    lines: Sequence[Line],
    export: Callable[[Animation, Reporter], Result],
    store: Callable[[str, Result], None],
    reporter: Reporter,
    **options: Any,
) -> None:
    """Call `store(line.name, export(animation, reporter))` for each line, in order.

    `options` are those of `Talker.animate`. `export` may run in a forked process, which holds one
    line at a time. The lines that fail are named in one error, after all the others are stored.
    """
    has_words = any(line.text is not None for line in lines)

    def made(line: Line, reporter: Reporter) -> Result:
        return export(_animated(talker, line, reporter, options, has_words), reporter)

    def attempt(line: Line) -> tuple[Result | _Failure, list[tuple[str, str]]]:
        recorder = _ShowingProgress(reporter) if line is lines[0] else Recorder(reporter.tracing)
        return _attempted(lambda: made(line, recorder), line), recorder.messages

    if len(lines) == 1:
        store(lines[0].name, made(lines[0], reporter))
        return
    said, failures = set[tuple[str, str]](), list[_Failure]()
    first = attempt(lines[0])  # the children inherit what this loads
    with mapping(attempt, lines[1:]) as others:
        for done, (result, messages) in enumerate(chain([first], others), 1):
            replay([message for message in messages if message not in said], reporter)
            said.update(messages)
            line = lines[done - 1]
            if isinstance(result, _Failure):
                failures.append(result)
            elif failure := _attempted(partial(store, line.name, result), line):
                failures.append(failure)
            reporter.progress("Animating", done, len(lines))
    if failures:
        raise VisemicError(_summary(failures, len(lines)))


def _animated(
    talker: Talker, line: Line, reporter: Reporter, options: dict[str, Any], has_words: bool
) -> Animation:
    """Animate a line with its words or, if they are of no use, from its sound alone."""
    speech, name = line.read(reporter), PurePosixPath(line.name).name
    # A dictionary that is there for other lines' words is no mistake.
    wordless = options | {"dictionary": None} if has_words and not speech.phones else options
    try:
        chosen = wordless if line.text is None else options
        animation = talker.animate(speech, text=line.text, reporter=reporter, **chosen)
    except VisemicError as error:
        is_the_dictionary = error.file and error.file == options.get("dictionary")
        if line.text is None or line.needs_text or not speech.sound or is_the_dictionary:
            raise
        animation = talker.animate(speech, reporter=reporter, **wordless)
        token = f" ('{error.token[:60]}')" if error.token else ""
        reporter.notice(f"{line.name} is animated from its sound alone: {error.cause}{token}")
    return animation._replace(name=name)


def _attempted(work: Callable[[], Result], line: Line) -> Result | _Failure:
    try:
        return work()
    except VisemicError as error:
        return _Failure(line.name, str(error))
    except Exception as error:  # even a fault of ours must not cost the other lines
        return _Failure(line.name, f"unexpected {error!r}")


def _summary(failures: list[_Failure], total: int) -> str:
    names = dict[str, list[str]]()
    for name, message in failures:
        names.setdefault(message, []).append(name)
    causes = (f"  {', '.join(group)}: {message}" for message, group in names.items())
    return "\n".join([f"{len(failures)} of {total} could not be animated:", *causes])
