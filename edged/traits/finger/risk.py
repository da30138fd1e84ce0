"""From a score to the chance that a stranger reaches it."""


def fmr(score: float, references: int) -> float:
    """An exponential tail that lies above every impostor rate measured."""
    return min(1.0, references * 10 ** max(-2 - (score - 8.0) / 5.0, -300))
