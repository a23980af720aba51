"""From videos to a corpus, a talker, and a summary of how it went."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from visemic.errors import VisemicError, listing
from visemic.footage.naming import by_name
from visemic.footage.takes import corpus as files
from visemic.footage.takes.clips import Excerpt, divided
from visemic.footage.takes.held_out import judged
from visemic.footage.takes.observing import Observed, observing, recalled, stored
from visemic.footage.takes.people import Verdict
from visemic.footage.takes.selection import Speaker, Take, speakers_in, takes_of
from visemic.footage.takes.transcripts import alignments_of, read_transcripts
from visemic.formats.files import make_folder, write_file
from visemic.formats.sphinx import model_folder
from visemic.parallel.blas import one_blas_thread
from visemic.parallel.passes import reported
from visemic.report import Reporter
from visemic.talker import training
from visemic.talker.method import method_named
from visemic.talker.speech import Speech, sound_duration
from visemic.talker.talker import Talker, load

SUMMARY, PAGE = "summary.txt", "held-out.html"
_FACES = ".faces"
"""The corpus's cache of what was seen in each video."""
_FEWEST_SECONDS = 2
_PREDICTION_FPS = 100
_IN_STEP = {"poorest_fit": 0.0, "smallest_offset": 1.0}
"""Settings that spare the takes a second, cruder comparison of their lips with their sound."""


def train_on_videos(
    paths: Sequence[Path], output: Path, same_person: bool, options: training.TrainingOptions
) -> tuple[Talker, str]:
    """Return the talker and the summary."""
    videos, corpus, reporter = by_name(paths), _corpus_folder(output), options.reporter
    _check(videos, output, bool(options.list_file or options.valid))
    plan = options.plan()
    if needs_phones := "phones" in method_named(plan.general.method).trains_on:
        model_folder()
    texts = read_transcripts(videos)
    with one_blas_thread():
        speakers = _speakers(videos, corpus, options.fresh, reporter)
        takes = takes_of(videos, speakers, same_person, reporter)
    if sum(take.seconds() for take in takes) < _FEWEST_SECONDS:
        remedy = "Give videos in which one person is seen from the front, and heard to speak."
        raise VisemicError(f"too little is usable. {_kept(takes)[:-1]}", remedy=remedy)
    excerpts = divided(takes)
    alignments = alignments_of(takes, texts, needs_phones, corpus, reporter)
    files.write_corpus(corpus, takes, excerpts, alignments, reporter)
    in_step = {k: v for k, v in _IN_STEP.items() if k not in plan.cleaning.model_fields_set}
    options = options._replace(
        list_file=corpus / files.TRAINING_LIST, changes={**options.changes, **in_step}
    )
    talker = training.train(corpus, output, options)
    return talker, _summarised(talker, takes, excerpts, corpus, reporter)


def _corpus_folder(talker: Path) -> Path:
    named = talker.resolve() if talker.name in ("", "..") else talker
    return named.with_name(f"{named.name}.corpus")


def _check(videos: Mapping[str, Path], output: Path, has_lists: bool) -> None:
    if has_lists:
        remedy = "Train on the videos without them, and then on the corpus that this makes."
        raise VisemicError("`list_file` and `valid` name the clips of a corpus", remedy=remedy)
    if any(video.resolve().is_relative_to(output.resolve()) for video in videos.values()):
        cause, remedy = "the videos are in the folder to be replaced", "Choose another output."
        raise VisemicError(cause, file=output, remedy=remedy)


def _speakers(
    videos: Mapping[str, Path], corpus: Path, fresh: bool, reporter: Reporter
) -> dict[str, list[Speaker]]:
    """Return who speaks in each video. One that cannot be read costs only itself."""
    caches = {video: corpus / _FACES / f"{name}.npz" for name, video in videos.items()}

    def look(video: Path, observe: Callable[[], Observed]) -> list[VisemicError]:
        try:
            sound_duration(video)
            observed = observe()
        except VisemicError as error:
            return [error.located(video)]  # a bare error would stop the other videos
        make_folder(corpus / _FACES)
        write_file(caches[video], stored(observed, video))
        return []

    failures = list[VisemicError]()
    if new := [video for video, cache in caches.items() if fresh or not recalled(cache, video)]:
        with observing(look, new, reporter) as results:
            failures = [error for errors in results for error in errors]
    if len(failures) == len(videos):
        raise failures[0]
    for failure in failures:
        reporter.notice(f"left out: {failure}")
    built_in, found = load(), {}
    for name, video in reported(videos.items(), "Matching lips to sound", len(videos), reporter):
        if observed := recalled(caches[video], video):
            speech = Speech(name, sound_duration(video), sound=video)
            predicted = built_in.animate(speech, fps=_PREDICTION_FPS, reporter=reporter).motion
            found[name] = speakers_in(observed, predicted)
    return found


def _summarised(
    talker: Talker,
    takes: Sequence[Take],
    excerpts: Sequence[Excerpt],
    corpus: Path,
    reporter: Reporter,
) -> str:
    """Judge the talker, and write the summary and the page into the corpus."""
    lines, page = [_kept(takes), *_shifts(takes), f"The corpus is in {corpus}."], {}
    if held_out := [excerpt for excerpt in excerpts if excerpt.is_held_out]:
        talkers = {"This talker": talker, "The built-in talker": load()}
        scores, page[PAGE] = judged(talkers, held_out, corpus.stem, reporter)
        seconds = sum(excerpt.seconds() for excerpt in held_out)
        lines.append(f"Correlation with the filmed mouth, on {seconds:.0f} s that were held out:")
        lines += [f"  {f'{label}:':21}{score}" for label, score in scores.items()]
        lines.append(f"Watch them in {corpus / PAGE}.")
    else:
        lines.append("The footage is too short to hold any out and test the talker on it.")
    summary = "".join(f"{line}\n" for line in lines)
    shared = summary.replace(str(corpus), corpus.name)
    files.write_own(corpus, {**page, SUMMARY: shared}.items(), reporter)
    return summary


def _kept(takes: Sequence[Take]) -> str:
    seconds = {verdict: sum(take.seconds(verdict) for take in takes) for verdict in Verdict}
    whole, kept = sum(seconds.values()), seconds.pop(Verdict.KEPT)
    lost = [f"{verdict.label} {length:.1f} s" for verdict, length in seconds.items() if length]
    left_out = f" Left out: {', '.join(lost)}." if lost else ""
    return f"Kept {kept:.1f} s of {whole:.1f} s.{left_out}"


def _shifts(takes: Sequence[Take]) -> list[str]:
    lags = [
        f"{take.name} ({abs(take.lag) * 1000:.0f} ms {'late' if take.lag > 0 else 'early'})"
        for take in takes
        if take.lag and take.seconds()
    ]
    return [f"Put the lips in step with the sound in {listing(lags, 5)}."] if lags else []
