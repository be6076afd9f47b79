"""scripts/scale, as its users run it. PROGRAMS names the folder of the built programs."""

import csv
import os
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from unittest.mock import patch

from scaling import PROJECT
from scaling.placement import read_placement
from scaling.slurm import allocated_ranks, plugin_options

AWKWARD = "=a b'c\"d $(touch ran) `touch ran`\n#SBATCH --x %j,\\é"
HALO = ("--programs", "halo", "--halo-size", "8x8x8")
SMALL = ("--halo-size", "8x8x8", "--latqcd-size", "4x4x4x8", "--latflow-size", "12")


class Case(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)
        self.folder = self.scratch / AWKWARD
        programs = self.scratch / f"#{AWKWARD}"
        programs.mkdir()
        for name in ("latbench", "latqcd", "latflow"):
            (programs / name).symlink_to(Path(os.environ["PROGRAMS"]) / name)
        self.programs = ["--bin", str(programs)]

    def tearDown(self) -> None:
        self.assertEqual(list(self.scratch.rglob("ran")), [])

    def scale(self, *words: str, status: int = 0, under: tuple[str, ...] = (),
              **variables: str) -> str:
        variables.update(LAUNCHES=str(self.scratch / "launches"),
                         PATH=f"{PROJECT}/tests/scale/faulty:{os.environ['PATH']}")
        done = subprocess.run([*under, str(PROJECT / "scripts/scale"), str(self.folder),
                               *self.programs, *words],
                              cwd=self.scratch, env={**os.environ, **variables},
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.assertEqual(done.returncode, status, done.stdout)
        self.assertNotIn("Traceback", done.stdout)
        return done.stdout

    def column(self, name: str, comm: str = "latcomm") -> list[str]:
        with (self.folder / "scaling.csv").open(newline="", encoding="utf-8") as table:
            return [row[name] for row in csv.DictReader(table) if row["comm"] == comm]

    def numbers(self, name: str) -> list[float]:
        return [float(text) for text in self.column(name)]

    def launches(self) -> list[str]:
        return (self.scratch / "launches").read_text().splitlines()


class Sweeps(Case):
    def test_all_programs_by_mpirun_keep_the_label_as_text(self) -> None:
        self.scale(*SMALL, "--ranks", "2", "--label", AWKWARD)
        for comm in ("latcomm", "mpi"):
            self.assertEqual(self.column("program", comm), ["halo", "latqcd", "latflow"])
        self.assertEqual(set(self.column("label")), {f"'{AWKWARD}"})
        self.assertEqual(set(self.column("version")), {"1"})
        self.assertIn(os.uname().nodename, self.column("machine")[0])
        self.assertIn("MPI", self.column("mpi")[0])
        self.assertEqual((self.folder / "scaling.png").read_bytes()[:4], b"\x89PNG")

    def test_an_interrupted_sweep_resumes_and_marks_ranks_that_share_a_cpu(self) -> None:
        cpus = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, cpus)
        os.sched_setaffinity(0, {min(cpus)})
        words = (*HALO, "--weak", "--ranks", "2,1")
        self.assertIn("resumes", self.scale(*words, status=130, INTERRUPT_AT="2"))
        self.assertEqual(self.column("ranks"), ["1"])
        self.assertIn("does not hold a time", self.scale(*words, status=1, SILENT_AT="2"))
        self.assertIn("OVERSUBSCRIBED", self.scale(*words))
        self.assertEqual(self.launches(), ["1", "2", "2", "2"])
        self.assertEqual(self.column("lattice"), ["8x8x8", "8x8x16"])
        self.assertEqual(self.column("oversubscribed"), ["0", "1"])
        one, two = self.numbers("seconds")
        base = min(one, float(self.column("seconds", "mpi")[0]))
        self.assertAlmostEqual(self.numbers("efficiency")[1] * two / base, 1, places=4)

        self.assertIn('--halo-size "8x8x8"', self.scale(*words, "--halo-size", "9", status=1))
        self.assertIn("--weak true", self.scale(*HALO, status=1))

    def test_a_folder_of_release_0_1_0_resumes(self) -> None:
        shutil.copytree(PROJECT / "tests/scale/sweep-0.1.0", self.folder)
        before = self.undated_rows()
        self.scale(*SMALL, "--ranks", "1")
        self.assertEqual(self.undated_rows(), before)
        self.assertIn('--halo-size "8x8x8"', self.scale("--ranks", "1", status=1))
        self.scale(*HALO, "--ranks", "1,2")
        self.assertEqual(self.launches(), ["2"])
        self.assertEqual([row for row in self.undated_rows() if row[5] != "2"], before)

    def undated_rows(self) -> list[list[str]]:
        with (self.folder / "scaling.csv").open(newline="", encoding="utf-8") as table:
            return [row[:-1] for row in csv.reader(table)]


class Slurm(Case):
    """Needs with-slurm, whose node has 4 CPUs."""

    def slurm(self, *words: str) -> str:
        return subprocess.check_output(words, cwd=self.scratch, text=True)

    def await_jobs(self) -> None:
        while self.slurm("squeue", "--noheader"):
            time.sleep(0.1)

    def test_srun_takes_its_rank_counts_from_the_allocation(self) -> None:
        self.scale(*HALO, "--weak", "--launcher", "srun", under=("salloc", "-N1", "--exclusive"))
        self.assertEqual(self.column("ranks"), ["1", "2", "4"])
        self.assertEqual(self.column("grid"), ["1x1x1", "1x1x2", "1x2x2"])

    def test_jobs_run_once_and_a_longer_time_limit_is_taken(self) -> None:
        comment = "a \"b\" 'c' #1 \\"
        words = (*HALO, "--launcher", "sbatch", "--ranks-per-node", "2", "--label", AWKWARD,
                 f"--sbatch-option=--comment={comment}")
        self.scale(*words, "--ranks", "1", "--sbatch-option=--time=1", "--submit")
        self.await_jobs()
        self.scale(*words, "--ranks", "1,2", "--sbatch-option=--time=10")
        job = self.slurm("sbatch", "--parsable", "--hold", str(self.folder / "jobs/2.sh")).strip()
        self.assertEqual(self.slurm("squeue", "--noheader", "--format=%l|%k"), f"10:00|{comment}\n")
        self.slurm("scontrol", "release", job)
        self.await_jobs()
        self.assertNotIn("Submitted", self.scale(*words, "--ranks", "1,2", "--submit"))
        self.assertEqual(self.column("ranks"), ["1", "2"])
        self.assertEqual(self.column("label"), [f"'{AWKWARD}"] * 2)
        self.assertIn("has --sbatch-option",
                      self.scale(*words, "--ranks", "2", "--sbatch-option=--hint=x", status=1))

    def test_options_change_until_a_job_finishes_and_older_jobs_keep_nothing(self) -> None:
        words = ("--programs", "halo", "--ranks", "1", "--launcher", "sbatch")
        self.scale(*words, "--halo-size", "4x4", "--submit", "--sbatch-option=--hold")
        stale = self.slurm("squeue", "--noheader", "--format=%i").strip()
        self.scale(*words, "--halo-size", "8x8x8", "--launcher-options=--mpi=missing", "--submit")
        self.slurm("scontrol", "release", stale)
        self.await_jobs()
        self.assertIn("have changed", (self.folder / f"jobs/slurm-{stale}.out").read_text())
        self.assertIn("missing", (self.folder / "runs/halo-1.log").read_text())
        self.scale(*words, "--halo-size", "8x8x8", "--submit")
        self.await_jobs()
        self.scale(*words, "--halo-size", "8x8x8")
        self.assertEqual(self.column("grid"), ["1x1x1"])

    def test_the_plugin_suits_the_mpi_unless_the_user_names_one(self) -> None:
        self.assertEqual(plugin_options("MPICH Version:\t4.0.2", []), ["--mpi=pmi2"])
        self.assertEqual(plugin_options("Open MPI v4.1.4", ["--mpi", "pmi2"]), [])
        with patch.dict(os.environ, SLURM_MPI_TYPE="pmi2"):
            self.assertEqual(plugin_options("Open MPI v4.1.4", []), [])


class Refusals(Case):
    def test_bad_options_are_named_before_anything_is_made(self) -> None:
        for words in (["--ranks", "0"], ["--ranks", "1,,2"], ["--programs", "halos"],
                      ["--latqcd-size", "8x8"], ["--cores", "4"], ["--submit"],
                      ["--latency", "nan", "--simulate"], ["--ranks", "4097", "--simulate"],
                      ["--launcher", "srun", "--simulate"], ["--launcher-options", "'"],
                      ["--sbatch-option=--a=b\ntouch ran", "--launcher", "sbatch"]):
            with self.subTest(words):
                message = self.scale(*words, status=2).partition("error:")[2]
                self.assertIn(words[0].split("=")[0], message)
        self.assertFalse(self.folder.exists())

    def test_a_folder_of_other_files_is_left_alone(self) -> None:
        self.folder.mkdir()
        (self.folder / "scaling.csv").write_text("mine")
        self.assertIn("holds other files", self.scale(*HALO, status=1))
        self.assertEqual((self.folder / "scaling.csv").read_text(), "mine")

    def test_a_programs_own_refusal_is_shown(self) -> None:
        said = self.scale("--programs", "halo", "--halo-size", "1", "--ranks", "2", status=1)
        self.assertIn("too few for its 2 ranks", said)


class Placement(unittest.TestCase):
    def test_oversubscription_goes_by_kernel_and_cpus(self) -> None:
        for ranks, crowded in ((["a k 0", "a k 1"], False), (["a k 0-1"] * 3, True),
                               (["a k 0", "b l 0"], False), (["a k 0", "b k 0"], True),
                               (["a k 0", "a k 0", "a k 1-7"], True), (["a k 0,2"] * 2, False)):
            with self.subTest(ranks):
                log = "".join(f"placed {rank} A CPU\n" for rank in ranks)
                self.assertEqual(read_placement(log).oversubscribed, crowded)

    def test_an_allocation_may_have_unequal_nodes(self) -> None:
        with patch.dict(os.environ, SLURM_TASKS_PER_NODE="128(x3),16"):
            self.assertEqual([allocated_ranks(None), allocated_ranks(64)], [400, 208])


class Simulation(Case):
    def setUp(self) -> None:
        super().setUp()
        self.programs = ["--simulate", "--cores", "4"]

    def test_all_programs_run_on_several_nodes(self) -> None:
        said = self.scale(*SMALL, "--ranks", "8", "--latency", "1000")
        self.assertEqual(said.count("SIMULATED"), 6)
        self.assertEqual(self.column("simulated"), ["1"] * 3)
        self.assertGreater(min(self.numbers("seconds")), 0.8e-3)

    def test_memory_is_flat_and_reordering_keeps_faces_on_the_node(self) -> None:
        words = ("--programs", "halo", "--weak", "--halo-size", "4x4", "--round-robin")
        self.scale(*words, "--ranks", "36,144")
        small, large = self.numbers("bytes_per_rank")
        self.assertGreater(small, 0)
        self.assertLess(large, small + 8192)  # two pages: each block is counted in whole ones
        self.assertEqual(self.numbers("mpi_bytes"), [36 * 2 * 32, 144 * 2 * 32])
        self.folder = self.scratch / "in launch order"
        self.scale(*words, "--ranks", "36", "--no-reorder")
        self.assertEqual(self.numbers("mpi_bytes"), [36 * 4 * 32])


if __name__ == "__main__":
    unittest.main()
