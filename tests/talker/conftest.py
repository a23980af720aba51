import shutil

import pytest

from visemic.talker.demo.synthetic import make_corpus


@pytest.fixture(scope="session")
def synthetic_corpus(tmp_path_factory):
    """24 clean synthetic clips with audio, s000 to s023. Do not change it: use `corpus`."""
    folder = tmp_path_factory.mktemp("synthetic")
    make_corpus(folder, count=24, sound=True)
    return folder


@pytest.fixture
def corpus(synthetic_corpus, tmp_path):
    return shutil.copytree(synthetic_corpus, tmp_path / "corpus")
