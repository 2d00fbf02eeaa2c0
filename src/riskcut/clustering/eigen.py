"""A cluster's top eigenpairs, and bounds on how they change with one variable.

Clustering asks for thousands of eigenpairs, of matrices from 1 x 1 to thousands of rows, and never
for more than the first two of each. The starting vector is fixed, so even where eigenvalues tie,
the answer depends on the matrix alone.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from riskcut.runtime import in_kernels, kernel
from riskcut.summaries.arrays import TIE, Floats, Ints

# The residual at which an eigenpair is accepted: well below the distance at which values tie.
_RESIDUAL = 1e-12
# The margin between the second eigenvalue and its bound, so that rounding cannot reverse them.
SLACK = 1e-7
# If a member has more than this share of the eigenvector, no bound is computed from the rest.
_DOMINANT = 0.99

# Sums may be reordered, which lets the compiler use vector instructions.
_ANY_ORDER = {"reassoc", "contract"}
vector_kernel = kernel(fastmath=_ANY_ORDER)
_vector_step = partial(in_kernels, fastmath=_ANY_ORDER)


@vector_kernel
def below_diagonal(corr: Floats, members: Ints, packed: Floats) -> None:
    """Pack the lower triangle of the members' correlations, row by row, without the diagonal."""
    start = 0
    for i in range(len(members)):
        source, row = corr[members[i]], packed[start : start + i]
        for j in range(i):
            row[j] = source[np.uint64(members[j])]
        start += i


def top_eigenpair(packed: Floats, known: Floats) -> tuple[float, Floats]:
    """Find the top eigenpair orthogonal to the rows of `known`, by the Lanczos method."""
    first, size = known.shape
    basis, vector = np.empty((size + 1, size)), np.zeros(size)
    basis[:first] = known
    return _lanczos(packed, first, basis, np.empty((4, size + 1)), vector), vector


@vector_kernel
def _lanczos(packed: Floats, first: int, basis: Floats, room: Floats, vector: Floats) -> float:
    size, diagonal, off_diagonal, coefficients = len(vector), room[0], room[1], room[2]
    for i in range(size):
        # The start is irregular, so that no pattern in the correlations is orthogonal to it.
        basis[first, i] = 0.5 + math.sin((i + 1) * (i + 1) + first)
    _orthonormalize(basis, first)

    value, off_diagonal[0], steps = 0.0, 0.0, 0
    for row in range(first, size):
        _multiply(packed, basis[row], basis[row + 1])
        quotient = 0.0
        for i in range(size):
            quotient += basis[row, i] * basis[row + 1, i]
        diagonal[steps] = quotient
        above = (value if steps and value > quotient else quotient) + off_diagonal[steps]
        steps += 1
        off_diagonal[steps] = _orthonormalize(basis, row + 1)
        value = _tridiagonal_top(diagonal, off_diagonal, steps, above, room[3], coefficients)
        if off_diagonal[steps] * abs(coefficients[steps - 1]) <= _RESIDUAL * (1 + abs(value)):
            break

    for step in range(steps):
        for i in range(size):
            vector[i] += coefficients[step] * basis[first + step, i]
    return value


@vector_kernel
def _multiply(packed: Floats, vector: Floats, product: Floats) -> None:
    """Write the product of the packed matrix and `vector` to `product`."""
    start = 0
    for i in range(len(vector)):
        row, weight = packed[start : start + i], vector[i]
        total = weight
        for j in range(i):
            total += row[j] * vector[j]
            product[j] += row[j] * weight
        product[i] = total
        start += i


@_vector_step
def _orthonormalize(basis: Floats, row: int) -> float:
    """Make a row a unit vector orthogonal to those above, and return its length before scaling."""
    vector = basis[row]
    # The last two rows hold nearly all the overlap. Taking them first as well keeps rounding out.
    for step in range(row - 2 if row > 1 else 0, 2 * row):
        other = basis[step % row]
        overlap = 0.0
        for i in range(len(vector)):
            overlap += other[i] * vector[i]
        for i in range(len(vector)):
            vector[i] -= overlap * other[i]
    square = 0.0
    for i in range(len(vector)):
        square += vector[i] * vector[i]
    length = math.sqrt(square)
    for i in range(len(vector)):
        vector[i] /= length
    return length


@_vector_step
def _tridiagonal_top(
    diagonal: Floats, off_diagonal: Floats, n: int, above: float, pivots: Floats, out: Floats
) -> float:
    """The top eigenvalue of a tridiagonal matrix, with its unit eigenvector in `out`.

    `off_diagonal[i]` joins rows i - 1 and i, and is positive. `above` is at least the eigenvalue.
    """
    # The shift stays this far above the eigenvalue, so that rounding leaves the pivots positive.
    margin = 1e-13 * (1 + abs(above))
    step = math.inf
    while step > 2 * margin:
        shift = above + margin
        # Laguerre's step on the determinant, which is the product of the pivots, never overshoots.
        # `slope` and `curvature` are a pivot's first two derivatives, divided by the pivot.
        inverse = slope = curvature = first = second = 0.0
        for i in range(n):
            coupling = off_diagonal[i] * off_diagonal[i] * inverse
            pivots[i] = shift - diagonal[i] - coupling
            inverse = 1 / pivots[i]
            curvature = coupling * (curvature - 2 * slope * slope) * inverse
            slope = (1 + coupling * slope) * inverse
            first += slope
            second += slope * slope - curvature
        step = n / (first + math.sqrt(abs((n - 1) * (n * second - first * first))))
        above = shift - step
    for i in range(n):
        out[i] = 1.0
    for _ in range(2):
        # Inverse iteration, with the pivots of a shift that is almost exact.
        for i in range(1, n):
            out[i] += out[i - 1] * off_diagonal[i] / pivots[i - 1]
        carried = square = 0.0
        for i in range(n - 1, -1, -1):
            out[i] = (out[i] + carried) / pivots[i]
            carried = off_diagonal[i] * out[i]
            square += out[i] * out[i]
    for i in range(n):
        out[i] /= math.sqrt(square)
    return above


@vector_kernel
def project(corr: Floats, members: Ints, vector: Floats, along: Floats, squares: Floats) -> None:
    """Add up `vector` · b and b · b, where b is each variable's correlations with the members."""
    for i in range(len(members)):
        row, weight = corr[members[i]], vector[i]
        for j in range(len(row)):
            along[j] += weight * row[j]
            squares[j] += row[j] * row[j]


@_vector_step
def _positive_root(gap: float, square: float) -> float:
    """The positive root x of x (x + gap) = square."""
    return (math.sqrt(gap * gap + 4 * square) - gap) / 2


@vector_kernel
def gain_bounds(
    members: Ints,
    vector: Floats,
    first: float,
    second: float,
    along: Floats,
    squares: Floats,
    gain: Floats,
) -> None:
    """Write the most each outsider could add to the first eigenvalue, and the least a member adds.

    Let a cluster have eigenvalues λ[i] and unit eigenvectors v[i], largest first. With a new
    variable whose correlations with the members are b, its first eigenvalue becomes the top root μ
    of

        μ - 1 = sum of (v[i] · b)² / (μ - λ[i]),

    and without its member j, the top root of

        0 = sum of v[i][j]² / (μ - λ[i]).

    The first term of each sum is known, and the others are bounded through the second eigenvalue.
    """
    for j in range(len(along)):
        # The other terms are largest if all their weight lies on the second eigenvalue. Where that
        # is close to the first, it is better to suppose that all of it lies on the first.
        known = along[j] * along[j]
        least = _positive_root(first - 1, known)
        others = abs(squares[j] - known) / (first + least - second)
        tight, loose = (
            _positive_root(first - 1 - others, known),
            _positive_root(first - 1, squares[j]),
        )
        gain[j] = tight if tight < loose and first > second else loose
    for i in range(len(members)):
        j, share = members[i], vector[i] * vector[i]
        # The other terms' weights have a known mean and variance over the eigenvalues. Of all such
        # weights, those on two points, of which one is the second eigenvalue, give the largest sum.
        mean = (1 - first * share) / (1 - share)
        variance = abs((squares[j] - first * first * share) / (1 - share) - mean * mean)
        most = share * (first - mean)
        pole = second - variance / (second - mean)
        least = most - _positive_root(first - pole - most, share * variance)
        gain[j] = least if least > 0 and share < _DOMINANT else 0.0


@dataclass(frozen=True)
class EigenvalueBounds:
    """Tighter bounds than `gain_bounds` gives, from the same equations, one variable at a time.

    Each costs a few products with the packed correlations: far less than an eigenpair.
    """

    packed: Floats
    first: float
    vector: Floats
    second: float
    """An upper bound on the second eigenvalue."""

    def most_gain(self, correlations: Floats) -> float:
        """The most that a variable with these correlations could add to the first eigenvalue."""
        known = float(correlations @ self.vector) ** 2
        lowest_root = self.first + _positive_root(self.first - 1, known)
        if lowest_root < self.second + SLACK:
            return math.inf
        return _positive_root(self.first - 1 - self._other_terms(correlations, lowest_root), known)

    def least_loss(self, member: int) -> float:
        """The least that the first eigenvalue falls without the member at this position."""
        share = float(self.vector[member]) ** 2
        if share > _DOMINANT:
            return 0.0
        lowest_root = self.first - share * (self.first - 1) / (1 - share)
        if lowest_root < self.second + SLACK:
            return 0.0
        unit = np.zeros(len(self.vector))
        unit[member] = 1
        return share / self._other_terms(unit, lowest_root)

    def second_with(self, correlations: Floats) -> float | None:
        """Bound the second eigenvalue with one more variable; None if no tight bound is proved."""
        step = (self.first - self.second) / 50
        if step < SLACK:
            return None
        # The equation has one root between the first two eigenvalues, and changes sign there.
        guess = self.second + step
        known = float(correlations @ self.vector) ** 2 / (guess - self.first)
        proved = guess - 1 > known + self._other_terms(correlations, guess, steps=8)
        return guess if proved else None

    def _other_terms(self, b: Floats, root: float, steps: int = 4) -> float:
        """Bound from above the sum of (v[i] · b)² / (root - λ[i]), without its first term.

        Conjugate gradients approach the sum from below, and the Gauss-Radau rule bounds the rest.
        """
        residual = direction = b - (b @ self.vector) * self.vector
        product, gap = np.empty(len(b)), root - self.second
        total, square, radau = 0.0, float(residual @ residual), 1 / gap
        for _ in range(steps):
            if square * radau < TIE / 100:
                break
            _multiply(self.packed, direction, product)
            image = root * direction - product
            # Rounding lets a trace of the first eigenvector back in, which would grow.
            image -= (image @ self.vector) * self.vector
            length = square / float(direction @ image)
            total += length * square
            residual = residual - length * image
            shrink = float(residual @ residual) / square
            direction = residual + shrink * direction
            square *= shrink
            radau = (radau - length) / (gap * (radau - length) + shrink)
        return total + radau * square
