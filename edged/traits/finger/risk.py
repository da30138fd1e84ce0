"""From a score to the chance that a stranger reaches it."""

# On the worst sets (faint, wet or small prints) one stranger in a hundred scores 3.5, and each further 2.5
# points are ten times rarer. The line starts higher and falls more slowly, for people and sensors unseen.
_ONE_IN_A_HUNDRED, _PER_DECADE = 5.0, 3.0
_MOST_DECADES = 300  # a float ends soon after


def fmr(score: float, references: int) -> float:
    """For the best of a key's references. Adding their chances is safe however alike they are."""
    decades = min(2 + (score - _ONE_IN_A_HUNDRED) / _PER_DECADE, _MOST_DECADES)
    return min(1.0, references * float(10 ** -max(decades, 0)))
