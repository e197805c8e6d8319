# Read the config, make the plan, and give the rules their helpers.

import json
import logging
import math
import os
import shlex
import sys
from pathlib import Path

from snakemake.utils import available_cpu_count

# In a clone, run the code beside the workflow, whichever copy is installed.
SOURCE = Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).parents[1] / "src"
if (SOURCE / "optgap").is_dir():
    sys.path.insert(0, str(SOURCE.resolve()))

from optgap import resources as bundled
from optgap.sweep import folder, manifest
from optgap.sweep.config import ConfigError, check, check_yaml, load
from optgap.sweep.fingerprint import code_digest, digest
from optgap.sweep.plan import Plan, check_size

# On a full disk, every line that Snakemake fails to log would print a traceback.
logging.raiseExceptions = False


configfile: bundled.DEFAULT_CONFIG


def refuse(message):
    print(message, file=sys.stderr)
    sys.exit(2)  # Snakemake would add a traceback to any other exception


def read_settings():
    if not workflow.is_main_process:
        # A cluster job reads this file too, perhaps after the YAML has been edited again.
        return load(json.loads(os.getenv("OPTGAP_CONFIG", "null")) or config)
    for path in workflow.configfiles:
        check_yaml(Path(path))
    settings = load(config)
    check_size(settings)
    check(settings)
    os.environ.update(OPTGAP_CONFIG=json.dumps(config, default=str))
    return settings


def announce():
    logger.info(PLAN.summary())
    asked, cores = workflow.resource_settings, available_cpu_count()
    if PLAN.has_timed_milps() and not asked.nodes and (asked.cores or 1) > cores:
        logger.warning(
            f"Warning: {asked.cores} jobs will share {cores} cores, so each time-limited MILP gets "
            f"less done. Use --cores {cores}, or set a work_limit."
        )


def claim_results():
    """Return the lock, which lasts as long as the caller keeps it."""
    try:
        lock = folder.claim(Path(RESULTS))
    except OSError as error:
        refuse(error)
    if others := folder.from_other_configs(Path(RESULTS), rules.all.input):
        logger.warning(f"Warning: left by an earlier config, and not updated: {', '.join(others)}")
    return lock


def drop_default_rate_limit():
    """With a limit, every finished job wakes the scheduler once a second for the rest of the run.

    That soon takes a whole core (snakemake/snakemake#3744), and no option turns the limit off.
    """
    limiter = getattr(workflow.scheduler, "job_rate_limiter", None)
    if limiter and (limiter.max_jobs, limiter.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


try:
    SETTINGS = read_settings()
    PLAN = Plan(SETTINGS)
except ConfigError as error:
    refuse(f"The config cannot run:\n{error}")
if workflow.is_main_process:
    announce()

RESULTS = PLAN.root
ENVIRONMENT = str(bundled.ROOT / "envs" / "environment.yaml")
TABLES = [f"{RESULTS}/tables/{table}.csv" for table in PLAN.tables]
PART_LISTS = {
    table: f"{RESULTS}/parts/{table}/{digest(parts)}.txt" for table, parts in PLAN.tables.items()
}
LOCKS = []

# Rules call `run_script NAME ...`, which starts in a sixth of the time that `script:` takes.
# It also keeps paths out of their commands, so moving the installation reruns nothing.
IN_CONDA = any(str(how) == "conda" for how in workflow.deployment_settings.deployment_method)
LAUNCHER = bundled.PACKAGE / "sweep" / "launch.py"
PYTHON = shlex.join(["python" if IN_CONDA else sys.executable, "-P", str(LAUNCHER)])
SCRIPTS = shlex.quote(str(bundled.SCRIPTS))
shell.prefix('set -euo pipefail; run_script() (exec {PYTHON} {SCRIPTS}/"$1".py "${{@:2}}");')


wildcard_constraints:
    study=r"\w+",
    table=r"\w+",
    figure=r"\w+",
    key=r"[\w-]+",


def job_at(*folders):
    """A rule's way to its entry in the plan, from the parts of its output folder."""
    pattern = "/".join(folders)
    return lambda wildcards: PLAN.job(f"{RESULTS}/{pattern.format(**wildcards)}")


def needs(job):
    # The folder's name already covers the inputs' content, so their dates do not matter.
    return lambda wildcards: [ancient(path) for path in job(wildcards).needs]


def order(job):
    return lambda wildcards: job(wildcards).order


def manifest_order(wildcards):
    drivers = manifest.versions(manifest.DRIVERS)
    return json.dumps(
        {"config": SETTINGS.resolved(), "checksums": PLAN.checksums, "drivers": drivers}
    )


def growing(amount):
    """Twice as much on each retry, since a cluster kills a job that outgrows its request."""
    return lambda wildcards, attempt: amount * 2 ** (attempt - 1)


def milp_minutes(wildcards, attempt):
    seconds = job_at("milps", "{study}", "{key}")(wildcards).milp_seconds
    minutes = 240 if math.isinf(seconds) else 10 + math.ceil(1.5 * seconds / 60)
    return growing(minutes)(wildcards, attempt)
