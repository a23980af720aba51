"""Animating many utterances, on every core."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from visemic.mouth.motion import Animation
from visemic.parallel.passes import mapping
from visemic.report import Recorder, Reporter, replay
from visemic.talker.speech import Speech
from visemic.talker.talker import Talker


def animate_each(
    talker: Talker, speeches: Sequence[Speech], reporter: Reporter, **options: Any
) -> Iterator[Animation]:
    """Yield `talker.animate(speech, **options)` for each, in order."""

    def animate(speech: Speech) -> tuple[Animation, list[tuple[str, str]]]:
        recorder = Recorder(reporter.tracing)
        return talker.animate(speech, reporter=recorder, **options), recorder.messages

    said = set[tuple[str, str]]()
    first = [animate(speech) for speech in speeches[:1]]  # the children inherit what this loads
    with mapping(animate, speeches[1:]) as others:
        for done, (animation, messages) in enumerate(chain(first, others), 1):
            replay([message for message in messages if message not in said], reporter)
            said.update(messages)
            yield animation
            reporter.progress("Animating", done, len(speeches))
