"""The names of the files that an hmm talker keeps."""

from visemic.talker.hmm.settings import HmmSettings

BIGRAM = "bigram"
TREES = ("audio.trees", "lips.trees")


def mixture_steps(settings: HmmSettings) -> list[int]:
    """Return the sizes that mixtures pass through as they double."""
    most = max(settings.audio_mixtures, settings.lip_mixtures)
    return [min(2 << step, most) for step in range((most - 1).bit_length())]


def stage_names(settings: HmmSettings) -> list[str]:
    names = ["flat", "phones", "cloned", "triphones", "audio-tied", "lips-tied", "retrained"]
    for count in mixture_steps(settings):
        names += [f"split-{count}", f"mixtures-{count}"]
    return [f"{number:02d}-{name}" for number, name in enumerate([*names, "complete"], 1)]
