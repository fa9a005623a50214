"""exact-linucb lab"""

import click

from exact_linucb.cli import options, teaching
from exact_linucb.cli.output import print_lines


@click.command("lab")
@click.option("--world", metavar="NAME", help="steady-families, drifting-signal or delayed-credit.")
@click.option("--seed", type=int, metavar="N", help="The seed of the rewards.  [default: 7]")
@click.option("--steps", type=int, metavar="N", help="[default: 120; delayed-credit: 60]")
@click.option("--drift-at", type=int, metavar="N", help="[default: 60 in drifting-signal]")
@click.option("--alpha", metavar="NUMBER", default="1/2", show_default=True, help="LinUCB's width.")
@click.option("--out", metavar="FILE", help="Also write the JSON to a file.")
@teaching.plot
@teaching.figures
@options.as_json
def command(
    world: str | None,
    seed: int | None,
    steps: int | None,
    drift_at: int | None,
    alpha: str,
    out: str | None,
    plot: str | None,
    figures: tuple[str, ...],
    as_json: bool,
) -> None:
    """Compare LinUCB with the lesson's two baselines.

    With no --world, play the lesson's eight-step trace.
    """
    from exact_linucb.files import write_whole
    from exact_linucb.lesson.contract import schema
    from exact_linucb.render.figures import Picture
    from exact_linucb.render.lab import lab

    if figures and plot is None:
        raise click.UsageError("--figure needs --plot")
    picture = None if plot is None else Picture(plot)
    if picture:
        features = schema("toy-v1" if world is None else "features-v1")
        picture.choose(figures, len(features), with_theta=False)
    artifact = lab(world, seed=seed, steps=steps, drift_at=drift_at, alpha=alpha)
    if out is not None:
        write_whole(out, artifact.json_text() + "\n")
    if picture:
        from exact_linucb.render.chart import lab_chart

        picture.save(lab_chart(artifact))
    print_lines([artifact.json_text() if as_json else artifact.text()])
