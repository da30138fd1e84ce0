"""From a score to the chance that a stranger reaches it."""

# Strangers are most alike at the tips. On the worst set of the tuning fingers, cut to their tips, one in ten
# scores 2.4 and one in a hundred 4.8, and each further 2 points are ten times rarer. Beyond that the
# line falls more slowly, for people and sensors unseen. `edged measure finger fit` checks it.
_ONE_IN_A_HUNDRED = 5.0
_PER_DECADE_BELOW, _PER_DECADE_ABOVE = 2.0, 3.0
_MOST_DECADES = 300  # a float ends soon after


def fmr(score: float, references: int) -> float:
    """For the best of a key's references and their mosaic. Adding their chances is safe however alike."""
    excess = score - _ONE_IN_A_HUNDRED
    decades = min(2 + excess / (_PER_DECADE_ABOVE if excess > 0 else _PER_DECADE_BELOW), _MOST_DECADES)
    chances = references + 1 if references > 1 else 1
    return min(1.0, chances * float(10 ** -max(decades, 0)))
