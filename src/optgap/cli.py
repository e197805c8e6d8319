"""The `optgap` command, which runs the workflow that came with the package, in any folder."""

import argparse
import os
import sys
from importlib import metadata
from pathlib import Path

from optgap.resources import ROOT

OWN_CONFIG = Path("optgap.yaml")
RUN_HELP = f"""\
Run the workflow, and write to results/ in this folder. The config is {OWN_CONFIG} if it is here,
and otherwise the default. All arguments go on to Snakemake, for example:

  optgap run --cores 8
  optgap run --dry-run
  optgap run --configfile config/smoke.yaml
  optgap run --config 'knapsack={{n: [50, 100]}}'
  optgap run --profile workflow/profiles/slurm

Paths under config/ and workflow/ that are not in this folder mean the ones that optgap came with.
"""


def main() -> None:
    parser = argparse.ArgumentParser(prog="optgap", description="Compare losses by decisions.")
    parser.add_argument("--version", action="version", version=metadata.version("optgap"))
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser(
        "run",
        help="run the workflow",
        usage="optgap run [Snakemake's arguments]",
        description=RUN_HELP,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    init = commands.add_parser("init", help="write a commented config to edit")
    init.add_argument("file", nargs="?", type=Path, default=OWN_CONFIG, help="default: %(default)s")
    arguments, rest = parser.parse_known_args()
    if arguments.command == "run":
        _run(rest)
    else:
        _init(parser.parse_args().file)


def _init(path: Path) -> None:
    from optgap.files import whole
    from optgap.sweep.reference import commented_config

    if path.exists():
        sys.exit(f"{path} is already there. Give another name: optgap init FILE")
    try:
        with whole(path) as draft:
            draft.write_text(commented_config(), encoding="utf-8")
    except OSError as error:
        sys.exit(f"Cannot write {path}: {error.strerror}")
    option = "" if path == OWN_CONFIG else f" --configfile {path}"
    print(f"Wrote {path}. Edit it, then: optgap run{option}")


def _run(arguments: list[str]) -> None:
    from optgap.sweep.config import ConfigError
    from optgap.sweep.config_files import check_yaml

    arguments = [_here_or_bundled(argument) for argument in arguments]
    peek = argparse.ArgumentParser(prog="optgap run", add_help=False, allow_abbrev=False)
    peek.add_argument("--configfile", "--configfiles", nargs="+", type=Path, default=[])
    peek.add_argument("--cores", "-c", "--jobs", "-j", "--profile", nargs="?", const="given")
    given, _ = peek.parse_known_args(arguments)
    defaults = [] if given.cores else ["--cores", "all"]
    if not given.configfile and OWN_CONFIG.is_file():
        print(f"Using {OWN_CONFIG}", file=sys.stderr)
        given.configfile = [OWN_CONFIG]
        defaults += ["--configfile", str(OWN_CONFIG)]
    try:
        for path in given.configfile:
            check_yaml(path)  # Snakemake would stop first, and name no line
    except ConfigError as error:
        sys.exit(f"The config cannot run:\n{error}")
    # Snakemake replaces this process, so that signals reach it directly.
    snakemake = [sys.executable, "-P", "-m", "snakemake", *defaults]
    os.execv(sys.executable, [*snakemake, "-s", str(ROOT / "workflow" / "Snakefile"), *arguments])


def _here_or_bundled(argument: str) -> str:
    option, equals, path = argument.rpartition("=") if argument[:2] == "--" else ("", "", argument)
    missing = path.startswith(("config/", "workflow/")) and not Path(path).exists()
    return f"{option}{equals}{ROOT / path}" if missing and (ROOT / path).exists() else argument
