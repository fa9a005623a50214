"""The inputs of the lesson's eight-step trace."""

ALPHA = "1/2"
FAMILIES = ("fam-a", "fam-b")
SIGNALS = (0, 0, 0, 0, 1, 1, 1, 1)  # x = (1, signal) at each step


def payouts(signal: int) -> dict[str, int]:
    """What each family would pay: fam-a while the signal is 0, and fam-b once it is 1."""
    return dict(zip(FAMILIES, (1 - signal, signal), strict=True))


def scenario() -> list[dict[str, object]]:
    """The same eight steps as `run` takes them, settings first."""
    settings: dict[str, object] = {
        "algorithm": "disjoint",
        "alpha": ALPHA,
        "lambda": 1,
        "arms": list(FAMILIES),
    }
    rounds: list[dict[str, object]] = [
        {"context": [1, signal], "rewards": payouts(signal)} for signal in SIGNALS
    ]
    return [settings, *rounds]
