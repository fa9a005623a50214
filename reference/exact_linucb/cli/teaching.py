"""The options for figures and for the true parameter, which run, lab and inequalities share."""

import click

from exact_linucb.render.figures import FIGURES


def _true_theta(
    ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]
) -> list[str] | dict[str | None, list[str]] | None:
    """One vector, or a vector for each arm's name. The numbers stay text, to be read exactly."""
    vectors: dict[str | None, list[str]] = {}
    for text in texts:
        arm, named, numbers = text.rpartition("=")
        if (key := arm.strip() if named else None) in vectors or None in vectors:
            raise click.BadParameter("give one vector, or ARM=X,Y once for each arm")
        vectors[key] = numbers.strip(" ()[]").split(",")
    return vectors[None] if list(vectors) == [None] else vectors or None


true_theta = click.option(
    "--true-theta",
    metavar="X,Y",
    multiple=True,
    callback=_true_theta,
    help="The true parameter. For disjoint, give ARM=X,Y once for each arm.",
)
plot = click.option("--plot", metavar="FILE", help="Draw the figures in a .png, .svg or .pdf file.")
figures = click.option(
    "--figure",
    "figures",
    type=click.Choice(FIGURES, case_sensitive=False),
    multiple=True,
    help="With --plot: draw only this figure. It may be repeated.",
)
