"""A command for each side job."""

from argparse import Namespace

from crawler_lib.cli.command import Command
from crawler_lib.cli.flags import ROOT
from crawler_lib.crawl import Crawl
from crawler_lib.tables.declarations import Job, JobResult
from crawler_lib.tables.jobs import JOBS


def _command_for(job: Job[JobResult]) -> Command:
    def run(given: Namespace) -> None:
        options = {name: value for name, value in vars(given).items() if name not in ("root", "verbose", "function")}
        print(Crawl(given.root)._run_job(job, **options).describe())

    flags = (ROOT, job.add_flags) if job.add_flags else (ROOT,)
    return Command(job.name, job.summary, run, flags, job.more_help)


COMMANDS = tuple(map(_command_for, JOBS))
