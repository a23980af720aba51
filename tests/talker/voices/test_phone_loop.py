from itertools import product

import numpy as np

from visemic.talker.voices.phone_loop import PhoneLoop
from visemic.talker.voices.recogniser import Recognition


def test_occupancies_match_a_dense_forward_backward():
    random, shape = np.random.default_rng(0), (3, 3, 3)
    staying, trigrams = random.uniform(0.2, 0.8, (3, 3, 1)), random.dirichlet([1] * 3, (3, 3))
    scores = random.uniform(0.1, 1, (12, *shape))
    moves = np.zeros(shape + shape)
    for state, phone, other in product(range(3), repeat=3):
        row, stay = moves[state, phone, other], staying[state, phone, 0]
        row[state, phone, other] = stay
        if state == 1:
            row[2, phone] = (1 - stay) * trigrams[phone, other]
        else:
            row[(0, other, phone) if state else (1, phone, other)] = 1 - stay
    moves, flat = moves.reshape(27, 27), scores.reshape(12, 27)
    start = np.full(shape, 1e-4)
    start[0, 2] = 1
    alphas, betas = [start.ravel()], [np.ones(27)]
    for early, late in zip(flat, flat[::-1], strict=True):
        alphas.append(alphas[-1] @ moves * early)
        betas.append(moves @ (late * betas[-1]))
    expected = np.array(alphas[1:]) * betas[-2::-1]
    found = PhoneLoop(["A", "B", "SIL"], None, None, staying, trigrams).occupancies(scores)
    np.testing.assert_allclose(
        found.reshape(12, 27), expected / expected.sum(1)[:, None], atol=1e-6
    )


def test_the_likeliest_phones_are_kept_and_clicks_are_not():
    names = ["sil", "t", "aa", "m"]
    sil, t, aa, _ = np.eye(4)
    stretches = [sil, t, sil, aa, [0, 0.8, 0, 0.2], aa, sil]
    heard = Recognition(np.repeat(stretches, 10, axis=0), names, 0.7)
    assert [p.name for p in heard.phones()] == ["sil", "aa", "t", "aa", "sil"]
    assert heard.phones()[2] == ("t", 0.4, 0.5)
