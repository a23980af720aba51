"""From clips to tied trisemes."""

from functools import partial
from pathlib import Path

from visemic.formats.files import Outputs, read_text
from visemic.formats.visemes import read_visemes
from visemic.mouth.visemes import ARB_TABLE, trisemes
from visemic.parallel.spill import Lazy
from visemic.report import Reporter
from visemic.talker.htk.hed_scripts import cloning, completing, lines, prototype
from visemic.talker.htk.own_questions import announce_idle_questions, read_question_file
from visemic.talker.htk.parameter_files import ParameterFiles
from visemic.talker.htk.recipe import QUESTIONS, Recipe
from visemic.talker.htk.trained import FULL_LIST
from visemic.talker.htk.units import timed_units
from visemic.talker.method import TrainingCorpus
from visemic.talker.shapes.coding import CODING, Coding
from visemic.talker.stand_ins import StandIns
from visemic.talker.triseme.scripts import every_triseme, question_file, tying
from visemic.talker.triseme.settings import AFTER_FEATURES, SEEN, STAGES, TABLE, TrisemeSettings
from visemic.talker.work import settings_but

_CONFIG = "DELTAWINDOW = 1\nACCWINDOW = 1\nPREFERHTK = T\n"


def train(
    data: TrainingCorpus, settings: TrisemeSettings, folder: Path, reporter: Reporter
) -> None:
    questions = settings.questions and read_question_file(settings.questions)
    inputs = settings_but(settings, AFTER_FEATURES)
    data.work.stage("features", inputs, partial(_write_data, data, settings, folder), reporter)
    kind = "USER_D_A" if settings.accelerations else "USER_D"
    recipe = Recipe(STAGES, f"TARGETKIND = {kind}\n{_CONFIG}", data.work, reporter)
    visemes = recipe.names("visemes")
    if questions:
        announce_idle_questions(settings.questions, recipe.names("trisemes"), reporter)
    questions = questions or question_file(read_visemes(folder / TABLE), set(visemes))
    recipe.write(QUESTIONS, questions)
    rules = (settings.states, settings.threshold, settings.least_occupancy, questions)

    shape = prototype(kind, [recipe.frame_size], [settings.alignment_weight], settings.states)
    recipe.flat_start("visemes", shape, settings.variance_floor)
    recipe.reestimate("visemes", settings.passes, confined=True)
    recipe.edit("clone.hed", "visemes", partial(cloning, visemes, "trisemes.list"))
    recipe.reestimate("trisemes", settings.passes, confined=settings.follow_labels, statistics=True)
    recipe.edit("tie.hed", "trisemes", partial(tying, visemes, *rules))
    recipe.reestimate("trisemes", settings.passes, confined=settings.follow_labels)
    recipe.edit("complete.hed", "trisemes", partial(completing, ["trees"]))
    recipe.finish()


def _write_data(
    data: TrainingCorpus, settings: TrisemeSettings, folder: Path, reporter: Reporter
) -> None:
    """Write the static features, and the labels and lists."""
    table = read_visemes(settings.visemes or ARB_TABLE)
    clips = data.clips
    spoken = Lazy(lambda speech: [phone.name for phone in speech.phones], clips.speeches)
    known = set(table.visemes({name for names in spoken for name in names}))
    StandIns(table).visemes(table.stand_ins, known, reporter)
    seen = {name for names in spoken for name in trisemes(table.visemes(names))}
    rate = data.frame_rate * (settings.upsampling or max(1, round(100 / data.frame_rate)))
    coding = Coding.learn(clips, rate, settings.components)
    phones, ends = timed_units(clips.speeches, rate, settings.states, settings.silence_edge)
    sentences = list(map(table.visemes, phones))
    with Outputs() as outputs:
        files = ParameterFiles(clips.speeches, rate, folder, outputs)
        files.write_features(coding.frames(clips), "Measuring lips", reporter)
        visemes = files.write_units("visemes", sentences, ends).names
        files.write_units("trisemes", map(trisemes, sentences), ends)
        outputs.write(folder / FULL_LIST, lines(every_triseme(sorted(visemes))))
        outputs.write(folder / TABLE, read_text(settings.visemes or ARB_TABLE))
        outputs.write(folder / SEEN, lines(sorted(seen)))
        outputs.write(folder / CODING, coding.archive())
