"""Fill a folder of photos. Run the same command again to resume."""

import argparse

from daftgan_core.cli import common
from daftgan_core.cli.common import add_fill_options, printable, require_work, say, whole_number

ANCHORS = ("upright", "sensor", "top-left", "top-right", "bottom-left", "bottom-right", "centre")


def _anchor(text: str) -> str:
    return "-".join(text.lower().replace("_", " ").replace("center", "centre").split())


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--image", type=common.path, required=True, metavar="DIR", help="the photos")
    add("--mask", type=common.path, metavar="DIR|FILE", help="masks named after the photos, or one for all")
    add("--output", type=common.path, required=True, metavar="DIR")
    add("--prompts", type=common.path, metavar="CSV", help="columns file, prompt and optionally seed")
    add("--anchor", type=_anchor, choices=ANCHORS, help="what one mask for all is fixed to")
    add(
        "--scale-mask",
        nargs="?",
        const="short",
        choices=("short", "long", "width"),
        help="with a corner or the centre as anchor: scale it with that side of each photo (default: short)",
    )
    add("--format", metavar="EXT", help="write this format in place of each photo's own")
    add("--recursive", action="store_true", help="mirror subfolders")
    add("--dry-run", action="store_true", help="show the plan and write nothing")
    add("--overwrite", action="store_true", help="replace files that the batch did not write")
    add("--report", type=common.path, metavar="FILE", help="a .csv, .json or .html report")
    add("--workers", type=whole_number(1, 256), metavar="N", help="processes (default: one a core, up to 4)")
    add("--scheduler", metavar="ADDRESS", help="send the photos to this Dask scheduler")
    add("--config", type=common.path, metavar="JSON", help="IOPaint's settings: its prompts, steps, guidance and seed")
    add("--concat", action="store_true", help="write the photo, the mask and the result side by side")
    add_fill_options(parser)
    parser.set_defaults(seed=None)


def run(options: argparse.Namespace) -> int:
    from tqdm import tqdm

    from daftgan_core.batch import report
    from daftgan_core.batch.checks import check_files
    from daftgan_core.batch.jobs import Result, Status
    from daftgan_core.batch.plan import BatchRequest, make_plan
    from daftgan_core.batch.run import run_plan
    from daftgan_core.cli.iopaint import apply_config
    from daftgan_core.cli.models import keep_path, settings_for

    if options.config:
        apply_config(options.config, options)
    require_work(options)
    request = BatchRequest(
        options.image,
        options.mask,
        options.output,
        prompt=options.prompt,
        seed=options.seed or 0,
        table=options.prompts,
        format=options.format,
        recursive=options.recursive,
        overwrite=options.overwrite,
        settings=settings_for(options),
        keep=keep_path(options),
    )
    plan = make_plan(request)

    def tell(result: Result) -> None:
        if result.status == Status.NO_MASK or report.remarks(result):
            say(": ".join(filter(None, [result.item.name, result.status, report.remarks(result)])))

    if options.dry_run:
        check_files(plan)
    for note in plan.notes:
        say(note)
    for result in plan.results:
        tell(result)
    if options.dry_run:
        for item in plan.waiting:
            prompt = f' "{item.prompt}" (from {item.prompt_from})' if item.prompt_from else ""
            hole = " + ".join(filter(None, [item.mask, options.remove and f'"{options.remove}"']))
            print(printable(f"{item.name} + {hole} -> {item.output}{prompt}"))
    else:
        if options.report:
            report.check_report(options.report, plan)
        try:
            with tqdm(total=len(plan.waiting), unit="photo", smoothing=0.05, disable=None) as bar:

                def advance(result: Result) -> None:
                    bar.clear()
                    tell(result)
                    bar.update()

                run_plan(plan, advance, workers=options.workers, scheduler=options.scheduler)
        except KeyboardInterrupt:
            print(f"{report.summary(plan)}; run the same command again to resume")
            raise
        if options.report:
            report.write_report(options.report, plan)
    print(report.summary(plan))
    statuses = {result.status for result in plan.results}
    return int(Status.FAILED in statuses or statuses == {Status.NO_MASK})
