"""The commands for a model's answers."""

from typing import Any

import click

import fmdesk
from fmdesk.cli import options
from fmdesk.cli.terminal import call


@click.command()
@click.argument("cases", nargs=-1, metavar="CASE...")
@options.output(required=True, metavar="FILE.jsonl")
@click.option("--search", metavar="TEXT", help="Add the library's cases that match. '' matches all.")
@click.option("--category", metavar="NAME", help="Add the library's cases of this category.")
@click.option("--hint", multiple=True, metavar="title|root-cause|failed-approach|attempt", help="Repeatable.")
@options.together(options.force, options.as_json)
def prompts(cases: tuple[str, ...], **given: Any) -> int:
    """Write tasks for a model: the contract and the broken code, and nothing that gives the repair away."""
    return call(fmdesk.prompts, *cases, **given)


def _numbers(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> tuple[int, ...]:
    try:
        return tuple(int(one) for text in texts for one in text.split(","))
    except ValueError:
        raise click.BadParameter("give whole numbers, as in 1,10") from None


@click.command()
@click.argument("samples", type=options.PATH, metavar="SAMPLES")
@click.option("--case", metavar="CASE", help="The one case that they answer.")
@click.option(
    "--cases", type=options.PATH, metavar="PATH", help="A folder or an export. Default: the library."
)
@click.option("-k", multiple=True, callback=_numbers, metavar="1,10", help="For pass@k. Default: 1,10,100.")
@click.option("--challenge", is_flag=True, help="Attack each sample that passes, against the reference.")
@click.option("--jobs", type=int, metavar="N", help="Workers. Default: one for each core.")
@options.output(
    multiple=True, metavar="FILE", help="A .jsonl or .csv of samples, or an .html page. Repeatable."
)
@options.together(options.force, options.running, options.as_json)
def score(**given: Any) -> int:
    """Score answers in bulk. SAMPLES is JSON Lines, a folder of files, or a folder for each case.

    Exits 0 when all were scored, whatever their verdicts. After an interruption, the same command resumes.
    """
    return call(fmdesk.score, **given)
