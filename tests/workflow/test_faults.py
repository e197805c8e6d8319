"""After any fault, the same command again gives the tables of an unbroken run."""

import os
import resource
import shlex
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
from running import command, copy_of_project, finished, rows, snakemake

TABLE = "results/t/tables/multiclass.csv"
CONFIG = {
    "name": "t",
    "studies": "multiclass",
    "multiclass": {"methods": "ls", "n": [20, 4000], "instances": 2, "test_size": 200},
}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    snakemake(folder, CONFIG, TABLE)
    return rows(folder / TABLE, without=["seconds"])


@contextmanager
def in_its_second_fit(folder, **options):
    """Start a run in a process group of its own, and give it with its second fit frozen."""
    log = folder / "interrupted.log"
    with log.open("w") as output:
        run = subprocess.Popen(
            command(folder, CONFIG, TABLE, **options),
            cwd=folder,
            stdout=output,
            stderr=output,
            start_new_session=True,
            # Tests that run in the background inherit an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    try:
        while not (finished(log.read_text())["fit_and_score"] and (job := fitting_job(run))):
            assert run.poll() is None, log.read_text()
            time.sleep(0.02)
        job.suspend()
        yield run, job
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
        run.wait()


def fitting_job(run):
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(run.pid).children(recursive=True):
            if any(word.endswith("fit_and_score.py") for word in child.cmdline()):
                return child
    return None


def assert_resumes(folder, unbroken):
    assert not (folder / TABLE).exists()
    assert finished(snakemake(folder, CONFIG, TABLE))["fit_and_score"] == 1
    assert rows(folder / TABLE, without=["seconds"]) == unbroken
    assert not list(folder.glob("results/**/.partial-*"))


def test_ctrl_c(tmp_path, unbroken):
    with in_its_second_fit(tmp_path) as (run, job):
        os.killpg(run.pid, signal.SIGINT)
        with suppress(psutil.NoSuchProcess):
            job.resume()
        assert run.wait(timeout=120) != 0
    assert_resumes(tmp_path, unbroken)


def test_a_killed_job(tmp_path, unbroken):
    with in_its_second_fit(tmp_path) as (run, job):
        job.kill()
        assert run.wait(timeout=120) != 0
    leftover = tmp_path / "results/t/fits/multiclass/.partial-killed/ls"
    leftover.mkdir(parents=True)
    (leftover / "multiclass.csv").write_text("m,k\n4,")
    assert_resumes(tmp_path, unbroken)


def test_a_live_run_keeps_its_folder_and_a_killed_one_does_not(tmp_path, unbroken):
    with in_its_second_fit(tmp_path) as (run, job):
        refusal = snakemake(tmp_path, CONFIG, TABLE, succeeds=False)
        assert "Another run is writing to results/t" in refusal
        assert "Traceback" not in refusal
        assert not finished(refusal)

        run.kill()
        run.wait()
        assert_resumes(tmp_path, unbroken)

        # The job has outlived its Snakemake, and must do no harm when it ends.
        job.resume()
        while job.is_running() and job.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)
    snakemake(tmp_path, CONFIG, TABLE, "--forcerun", "join_table")
    assert rows(tmp_path / TABLE, without=["seconds"]) == unbroken


def test_no_room_to_write(tmp_path, unbroken):
    # A limit on the size of a file stops a write halfway as a full disk does, and needs no root.
    full = subprocess.run(
        command(tmp_path, CONFIG, TABLE, "--keep-going"),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
    )
    assert full.returncode != 0
    assert "No room to write the results" in full.stdout
    assert "Traceback" not in full.stdout
    assert_resumes(tmp_path, unbroken)


def test_code_edited_during_a_run_is_not_stored_as_the_old_code(tmp_path):
    root = copy_of_project(tmp_path / "project")
    with in_its_second_fit(tmp_path, root=root) as (run, job):
        with (root / "src/optgap/studies/multiclass.py").open("a") as code:
            code.write("TIE = 1e9\n")
        job.resume()
        assert run.wait(timeout=120) != 0
    assert "The code has changed" in (tmp_path / "interrupted.log").read_text()
    assert len(list(tmp_path.glob("results/t/fits/multiclass/*"))) == 1


def test_a_failed_fit_says_where_and_how_to_run_it_alone(tmp_path):
    root = copy_of_project(tmp_path / "my project")
    with (root / "src/optgap/studies/multiclass.py").open("a") as code:
        code.write(
            "def fail_once(case, drawn, method, run=STUDY.run):\n"
            "    assert case.streams.instance != 1, 'planted fault'\n"
            "    return run(case, drawn, method)\n"
            "STUDY.run = staticmethod(fail_once)\n"
        )
    config = CONFIG | {"multiclass": CONFIG["multiclass"] | {"n": 20}}
    output = snakemake(tmp_path, config, TABLE, root=root, succeeds=False)
    cell = "m=4, k=4, intercept=False, n=20, test_size=200"
    assert f"ls fit failed in study multiclass, cell {cell}, instance 1: planted fault" in output
    assert not list(tmp_path.glob("results/t/fits/*/*"))

    alone = shlex.split(output.split("with a traceback:\n")[1].splitlines()[0])
    rerun = subprocess.run(alone, cwd=tmp_path, capture_output=True, text=True)
    assert "in fail_once" in rerun.stderr
    assert "AssertionError: planted fault" in rerun.stderr
