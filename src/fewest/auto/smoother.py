"""Penalised least squares whose held-out residuals come from one fit, in single precision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import blas, lapack

from fewest.core.arrays import Array, Floats, Ints

_JITTER = 1e-4
"""Of the mean diagonal of the kernel's terms. It covers their rounding."""


@dataclass(frozen=True)
class Smoother:
    """A fit of ``responses`` by ``terms``. Both have each row multiplied by its weight's root."""

    basis: Array
    """``(terms, rows)``, such that the hat matrix is ``basis.T @ basis``."""
    residuals: Array
    coefficients: Array

    @classmethod
    def of(cls, terms: Array, penalty: Floats, responses: Array) -> Self:
        factor = lapack.dpotrf(terms.T @ terms + penalty, lower=1, clean=1)[0]
        inverse = lapack.dtrtri(factor, lower=1)[0].astype(np.float32)
        basis = blas.strmm(1, inverse, terms.T, lower=1)
        scores = basis @ responses
        return cls(basis, responses - basis.T @ scores, inverse.T @ scores)

    def held_out(self, blocks: Sequence[Ints]) -> Array:
        return held_out_residuals(self.basis, self.residuals, blocks)


def held_out_residuals(basis: Array, residuals: Array, blocks: Sequence[Ints]) -> Array:
    """The residuals that refitting would give without each block, and without each other row."""
    rounding = 500 * np.finfo(basis.dtype).eps
    found = residuals / np.maximum(1 - np.einsum("ij,ij->j", basis, basis), rounding)[:, None]
    for block in blocks:
        part, own = basis[:, block], residuals[block]
        if len(block) <= len(part):
            found[block] = np.linalg.solve((1 + rounding) * np.eye(len(block)) - part.T @ part, own)
        else:
            rest = (1 + rounding) * np.eye(len(part)) - part @ part.T
            found[block] = own + part.T @ np.linalg.solve(rest, part @ own)
    return found


def gaussian_kernel(X: Array, landmarks: Ints, gamma: float) -> Array:
    """Between centred rows and some of them. ``gamma`` is relative to the mean squared distance."""
    from fewest.models.similarity_kernels import rough_gaussian

    lengths = np.einsum("ij,ij->i", X, X)
    scale = np.float32(gamma / (2 * lengths.mean() + 1e-9))
    lengths *= scale
    kernel = X @ (2 * scale * X[landmarks].T)
    rough_gaussian(kernel, lengths, lengths[landmarks])
    return kernel


def kernel_penalty(kernel: Array, landmarks: Ints, strength: float) -> Floats:
    penalty = strength * kernel[landmarks].astype(np.float64)
    size = np.vdot(kernel, kernel) / len(landmarks)
    penalty.flat[:: len(landmarks) + 1] += _JITTER * size
    return penalty
