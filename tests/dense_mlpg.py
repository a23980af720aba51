"""The dense solve that every trajectory is checked against."""

import numpy as np

STANDARD = [[1.0], [-0.5, 0.0, 0.5], [1.0, -2.0, 1.0]]


def dense_fit(means, variances, windows, before=(), after=()):
    """Return the likeliest trajectory and the log density of the features that count."""
    frames, width = np.shape(means)
    size = width // len(windows)
    known = np.concatenate([np.ravel(before), np.zeros(frames * size), np.ravel(after)])
    free = slice(len(before) * size, (len(before) + frames) * size)
    design, target, log_determinant = [], [], 0.0
    for t, (mean, variance) in enumerate(zip(means, variances, strict=True)):
        rows, kept = [], []
        for w, taps in enumerate(windows):
            first = len(before) + t - len(taps) // 2
            if first >= 0 and t + len(taps) // 2 < frames + len(after):
                row = np.zeros(len(known) // size)
                row[first : first + len(taps)] = taps
                rows.append(np.kron(row, np.eye(size)))
                kept += range(w * size, (w + 1) * size)
        covariance = np.diag(variance) if np.ndim(variance) == 1 else np.asarray(variance)
        root = np.linalg.cholesky(covariance[np.ix_(kept, kept)].astype(float))
        window = np.concatenate(rows)
        design.append(np.linalg.solve(root, window[:, free]))
        target.append(np.linalg.solve(root, np.asarray(mean)[kept] - window @ known))
        log_determinant += 2 * np.log(np.diag(root)).sum()
    design, target = np.concatenate(design), np.concatenate(target)
    trajectory = np.linalg.solve(design.T @ design, design.T @ target)
    distance = np.sum((design @ trajectory - target) ** 2)
    score = -(distance + log_determinant + len(target) * np.log(2 * np.pi)) / 2
    return trajectory.reshape(frames, size), score


def dense_mlpg(*arguments, **neighbours):
    return dense_fit(*arguments, **neighbours)[0]


def random_covariances(rng, count, width):
    roots = rng.normal(size=(count, width, width + 2))
    return roots @ roots.transpose(0, 2, 1) / width + 0.1 * np.eye(width)
