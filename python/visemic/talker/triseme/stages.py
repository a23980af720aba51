"""From clips to tied trisemes."""

from functools import partial
from pathlib import Path

from visemic.formats.files import read_text, write_file
from visemic.formats.visemes import read_visemes
from visemic.mouth.motion import frame_times
from visemic.mouth.visemes import ARB_TABLE, trisemes
from visemic.report import Reporter
from visemic.talker.coding import CODING, Coding
from visemic.talker.hed_scripts import cloning, completing, lines, prototype, read_question_file
from visemic.talker.method import TrainingData
from visemic.talker.parameter_files import write_features
from visemic.talker.recipe import QUESTIONS, Recipe, write_labels
from visemic.talker.triseme.questions import question_file
from visemic.talker.triseme.scripts import every_triseme, tying
from visemic.talker.triseme.settings import AFTER_FEATURES, SEEN, TABLE, TrisemeSettings
from visemic.talker.triseme.units import announce_stand_ins, frame_ends, with_silence_edges
from visemic.talker.work import settings_but

STAGES = ("1-flat", "2-visemes", "3-cloned", "4-trisemes", "5-tied", "6-retrained", "7-complete")


def train(data: TrainingData, settings: TrisemeSettings, folder: Path, reporter: Reporter) -> None:
    questions = settings.questions and read_question_file(settings.questions)
    inputs = settings_but(settings, AFTER_FEATURES)
    data.work.stage("features", inputs, partial(_write_data, data, settings, folder), reporter)
    recipe = Recipe(folder, STAGES, data.work, reporter)
    visemes = recipe.names("visemes")
    questions = questions or question_file(read_visemes(folder / TABLE), set(visemes))
    recipe.write(QUESTIONS, questions)
    kind = "USER_D_A" if settings.accelerations else "USER_D"
    size = recipe.load_features(f"TARGETKIND = {kind}\nDELTAWINDOW = 1\nACCWINDOW = 1\n")
    rules = (settings.states, settings.threshold, settings.least_occupancy, questions)

    shape = prototype(kind, [size], [settings.alignment_weight], settings.states)
    recipe.flat_start("visemes", shape, settings.variance_floor)
    recipe.reestimate("visemes", settings.passes, confined=True)
    recipe.edit("clone.hed", "visemes", partial(cloning, visemes, "trisemes.list"))
    recipe.reestimate("trisemes", settings.passes, confined=settings.follow_labels, statistics=True)
    recipe.edit("tie.hed", "trisemes", partial(tying, visemes, *rules))
    recipe.reestimate("trisemes", settings.passes, confined=settings.follow_labels)
    recipe.edit("complete.hed", "trisemes", partial(completing, ["trees"]))
    recipe.finish()


def _write_data(
    data: TrainingData, settings: TrisemeSettings, folder: Path, reporter: Reporter
) -> None:
    """Write the static features, and the labels and lists."""
    table = read_visemes(settings.visemes or ARB_TABLE)
    spoken = [[phone.name for phone in speech.phones] for speech in data.clips.speeches]
    known = set(table.visemes(name for names in spoken for name in names))
    announce_stand_ins(table, table.stand_ins, known, reporter)
    write_file(folder / TABLE, read_text(settings.visemes or ARB_TABLE, 0))
    seen = {name for names in spoken for name in trisemes(table.visemes(names))}
    write_file(folder / SEEN, lines(sorted(seen)))

    rate = data.frame_rate * (settings.upsampling or max(1, round(100 / data.frame_rate)))
    coding = Coding.learn(data.clips, rate, settings.components)
    write_file(folder / CODING, coding.archive())
    write_features(((clip.speech.name, coding.frames(clip)) for clip in data.clips), rate, folder)
    transcripts = {}
    for speech in data.clips.speeches:
        phones = with_silence_edges(speech.phones, settings.silence_edge)
        ends = frame_ends(phones, rate, len(frame_times(speech.duration, rate)), settings.states)
        transcripts[speech.name] = table.visemes(phone.name for phone in phones), ends
    visemes = write_labels(folder, "visemes", transcripts, rate)
    in_context = {name: (trisemes(names), ends) for name, (names, ends) in transcripts.items()}
    write_labels(folder, "trisemes", in_context, rate)
    write_file(folder / "all.list", lines(every_triseme(visemes)))
