"""What a configuration says about the transforms that are to be estimated."""

from __future__ import annotations

from typing import cast

from visemic.formats.config import Config
from visemic.formats.config_vectors import integer_vectors, number_vector
from visemic.hmm.adaptation.estimating import EstimationOptions
from visemic.hmm.adaptation.semi_tied import SemiTiedOptions
from visemic.hmm.adaptation.transforms import TransformKind
from visemic.hmm.adaptation.tying import TyingOptions
from visemic.jobs.adapt import NewTransforms
from visemic.jobs.models import Destination
from visemic.jobs.semi_tied import SemiTying
from visemic.jobs.speakers import Naming

MAX_ITERATIONS = 100_000


def new_transforms(
    config: Config,
    naming: Naming,
    destination: Destination,
    one_file: str = "TMF",
    prefix: str = "",
) -> NewTransforms:
    """Read the variables that begin with `prefix`, which is DUR for duration models."""
    kind = _choice(config, f"{prefix}TRANSKIND", "MLLRMEAN", "MLLRCOV", "CMLLR")
    from_tree = _choice(config, f"{prefix}ADAPTKIND", "BASE", "TREE") == "TREE"
    if from_tree and f"{prefix}REGTREE" not in config:
        raise config[f"{prefix}ADAPTKIND"].error("there is no tree", f"Set {prefix}REGTREE.")
    options = EstimationOptions(
        cast(TransformKind, kind),
        _has_bias(config, kind, f"{prefix}USEBIAS"),
        config.within("MAXXFORMITER", 10, 1, MAX_ITERATIONS),
        config.flag("MLLRDIAGCOV", False),
    )
    return _common(config, naming, destination, prefix)._replace(
        options=options,
        from_tree=from_tree,
        classes=config.text(prefix + ("REGTREE" if from_tree else "BASECLASS"), "global"),
        one_file=None if config.flag("KEEPXFORMDISTINCT", True) else one_file,
        adapted_models=destination if config.flag("SAVESPKRMODELS", False) else None,
    )


def semi_tying(config: Config, naming: Naming, destination: Destination) -> SemiTying:
    _has_bias(config, _choice(config, "TRANSKIND", "SEMIT"), "USEBIAS")
    _choice(config, "ADAPTKIND", "BASE")
    options = SemiTiedOptions(
        config.within("MAXSEMITIEDITER", 10, 1, MAX_ITERATIONS),
        config.within("MAXXFORMITER", 10, 1, MAX_ITERATIONS),
        config.within("NUMNUISANCEDIM", 0, 0, MAX_ITERATIONS),
        config.flag("INITNUISANCEFR", True),
    )
    new = _common(config, naming, destination, "")
    tying = new.tying._replace(thresholds=[0])  # as in HTK, any data will do
    return SemiTying(
        new._replace(classes=config.text("BASECLASS", "global"), tying=tying),
        options,
        config.text("SEMITIEDMACRO", "SEMITIED"),
        config.flag("SEMITIED2INPUTXFORM", False),
    )


def _common(config: Config, naming: Naming, destination: Destination, prefix: str) -> NewTransforms:
    for name in ("USEMAPLR", "USEVBLR", "USESTRUCTURALPRIOR"):
        config.refuse(name, "priors on transforms")
    threshold = f"{prefix}SPLITTHRESH"
    is_list = config.text(threshold, "Vector").lower().startswith("vector")
    tying = TyingOptions(
        number_vector(config, threshold) if is_list else [config.number(threshold, 0)],
        integer_vectors(config, f"{prefix}BLOCKSIZE"),
        integer_vectors(config, f"{prefix}BANDWIDTH"),
    )
    # As in HTK, -B is for models alone.
    style = destination.style._replace(binary=config.flag("SAVEBINARY", False))
    full = config.flag("SAVEFULLC", False)
    return NewTransforms(tying=tying, naming=naming, style=style, full_covariance=full)


def _choice(config: Config, name: str, *choices: str) -> str:
    """Return a setting that must be one of the choices. The first is the default."""
    if (value := config.text(name, choices[0]).upper()) not in choices:
        raise config[name].error(f"{name} does not suit `parts`", f"Use {' or '.join(choices)}.")
    return value


def _has_bias(config: Config, kind: str, name: str) -> bool:
    can_have = kind in ("MLLRMEAN", "CMLLR")
    if config.flag(name, False) and not can_have:
        raise config[name].error(f"{kind} cannot have a bias", f"Set {name} = F.")
    return config.flag(name, can_have)
