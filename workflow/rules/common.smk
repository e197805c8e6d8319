# Read the config, make the plan, and give the rules their helpers.

import json
import os
import shlex
import sys
from pathlib import Path

# Relative paths resolve against the working directory, which may be anywhere.
ROOT = Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).resolve().parents[1]
if (ROOT / "src").is_dir():
    # In a clone, run the code beside the workflow, whichever copy is installed.
    sys.path.insert(0, str(ROOT / "src"))
    os.environ["PYTHONPATH"] = os.pathsep.join(
        filter(None, [str(ROOT / "src"), os.environ.get("PYTHONPATH")])
    )

from optgap.sweep.config import ConfigError, check, load
from optgap.sweep.fingerprint import code_digest, digest
from optgap.sweep.plan import Plan


configfile: ROOT / "config" / "config.yaml"


try:
    SETTINGS = load(config)
    if workflow.is_main_process:
        check(SETTINGS)
    PLAN = Plan(SETTINGS)
except ConfigError as error:
    print(f"The config cannot run:\n{error}", file=sys.stderr, flush=True)
    os._exit(2)  # Snakemake would add a traceback to any exception
logger.info(PLAN.summary())

RESULTS = PLAN.root
ENVIRONMENT = str(ROOT / "envs" / "environment.yaml")
# Scripts run through `shell`, which starts in a sixth of the time that `script` takes.
PYTHON = shlex.quote(sys.executable)
SCRIPTS = shlex.quote(str(ROOT / "scripts"))


wildcard_constraints:
    study=r"\w+",
    table=r"\w+",
    figure=r"\w+",
    key=r"[\w-]+",


def job_at(*folders):
    """A rule's way to its entry in the plan, from the parts of its output folder."""
    pattern = "/".join(folders)
    return lambda wildcards: PLAN.jobs[f"{RESULTS}/{pattern.format(**wildcards)}"]


def needs(job):
    # The folder's name already covers the inputs' content, so their dates do not matter.
    return lambda wildcards: [ancient(path) for path in job(wildcards).needs]


def order(job):
    return lambda wildcards: job(wildcards).order
