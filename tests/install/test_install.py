"""Installs a finished build, $UNWEAVE_BUILD or build/, and uses it. With $UNWEAVE_PREFIX, uses what is there."""
import html
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
import urllib.request
from pathlib import Path

import shells

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("UNWEAVE_BUILD", ROOT / "build")).resolve()
GIVEN_PREFIX = os.environ.get("UNWEAVE_PREFIX")
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def install(stage, prefix, *words):
    subprocess.run([ROOT / "scripts/install", *words, BUILD], check=True, stdout=subprocess.DEVNULL, cwd=stage.parent,
                   env={**os.environ, "DESTDIR": str(stage), "PREFIX": prefix, "HOME": "/home/me"})


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


class InstalledTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name, "work")
        cls.prefix = Path(GIVEN_PREFIX or f"{scratch.name}/the stage/my tools")
        if not GIVEN_PREFIX:
            install(cls.prefix.parent, "/my tools")
        cls.share = cls.prefix / "share"
        cls.program = cls.prefix / "bin/unweave"
        cls.pkg_config = next(path.parent for folder in ["lib*", "lib/*"]
                              for path in cls.prefix.glob(f"{folder}/pkgconfig/unweave.pc"))
        cls.library = cls.pkg_config.parent / "libunweave.so"
        shutil.copytree(cls.share / "doc/unweave/examples", cls.folder)

    def call(self, *words, status=0, text="", **settings):
        done = subprocess.run(words, cwd=self.folder, input=text, capture_output=True, text=True, timeout=120,
                              env={**os.environ, **settings})
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def flags(self, *words):
        return shlex.split(self.call("pkg-config", *words, "unweave", PKG_CONFIG_PATH=str(self.pkg_config)))

    def options_by_verb(self):
        verbs = re.findall(r"^  unweave (\w+)", self.call(self.program, "--help"), re.M)
        self.assertIn("check", verbs)
        return {verb: re.findall(r"^  (-\S+)", self.call(self.program, verb, "--help"), re.M) for verb in verbs}

    def test_it_checks_and_debugs(self):
        self.assertIn("assertion failed", self.call(self.program, "check", "refcount.pml", status=1))
        self.call(self.program, "check", "refcount.pml", "-DMENDED")
        told = self.call(self.program, "debug", "refcount.uwt", text="print freed\ngoto 0\nprint freed\n")
        self.assertRegex(told, r"(?s)freed = 1.*freed = 0")

    def test_it_serves_the_page(self):
        with subprocess.Popen([self.program, "view", "refcount.pml", "--no-open"], cwd=self.folder,
                              stdout=subprocess.PIPE, text=True) as server:
            try:
                address = next(found[0] for line in server.stdout
                               if (found := re.search(r"http://127\.0\.0\.1:\S+", line)))
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                self.assertIn(b"<title>", opener.open(address, timeout=60).read())
                self.assertIn(b"import ", opener.open(address + "main.js", timeout=60).read())
            finally:
                server.terminate()

    def test_native_code_needs_only_a_compiler(self):
        words = [self.program, "check", "refcount.pml", "-DMENDED", "--engine", "native", "--json"]
        self.assertRegex(self.call(*words), r'"engine": ?"native"')
        self.assertRegex(self.call(*words, PATH="/nowhere"), r'"engine": ?"interpreter"')

    def test_it_finds_the_module_for_mpi(self):
        if not shutil.which("mpirun") or not self.library.with_name("unweave").is_dir():
            self.skipTest("no MPI")
        told = self.call("mpirun", "-n", "2", "unweave", "check", "refcount.pml", "-DMENDED", "--json",
                         PATH=f"{self.program.parent}:{os.environ['PATH']}", OMPI_ALLOW_RUN_AS_ROOT="1",
                         OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1", OMPI_MCA_rmaps_base_oversubscribe="1")
        self.assertRegex(told, r'"ranks": ?2')

    def test_the_example_builds_and_answers(self):
        self.call("cc", "-std=c99", *STRICT, "library/check.c", *self.flags("--cflags", "--libs"),
                  f"-Wl,-rpath,{self.library.parent}", "-o", "example")
        self.assertRegex(self.call("./example", "refcount.pml", status=1), r"assert\(!freed\)\nassertion, in \d+ ")
        self.assertRegex(self.call("./example", "refcount.pml", "MENDED"), r"^ok, in \d+ states")
        self.call("./example", "missing.pml", status=2)
        self.assertEqual(self.call(self.program, "--version").split()[1:], self.flags("--modversion"))

    def test_the_library_serves_cplusplus(self):
        source = '#include <unweave.h>\nint main() { return *uw_verdict_name(UW_RACE); }'
        self.call("c++", "-std=c++11", *STRICT, "-x", "c++", "-", *self.flags("--cflags", "--libs"),
                  f"-Wl,-rpath,{self.library.parent}", "-o", "plus", text=source)
        self.call("./plus", status=ord("r"))

    def test_the_library_exports_its_headers_and_no_more(self):
        headers = self.call("cc", "-E", "-P", *self.flags("--cflags"), "-", text="#include <unweave.h>")
        declared = set(re.findall(r"\b(uw_\w+)\(", headers))
        self.assertIn("uw_check", declared)
        self.assertEqual(set(self.call("nm", "-Dj", "--defined-only", self.library).split()), declared)
        self.assertRegex(self.call("objdump", "-p", self.library), r"SONAME +libunweave\.so\.\d")

    def test_the_man_pages_have_all_that_help_has(self):
        def text_of(name):
            page = next(self.share.glob(f"man/man1/{name}.1*"))
            self.assertEqual(self.call("mandoc", "-Tlint", "-Wwarning", page), "")
            return html.unescape(re.sub(r"<[^>]*>", "", self.call("mandoc", "-Thtml", page)))

        main = text_of("unweave")
        for verb, options in self.options_by_verb().items():
            self.assertIn(f"unweave-{verb}(1)", main)
            page = text_of(f"unweave-{verb}")
            self.assertEqual([option for option in options if option not in page], [], verb)

    def test_the_links_of_the_docs_hold(self):
        pages = list((self.share / "doc/unweave").rglob("*.md"))
        self.assertGreater(len(pages), 10)
        for page in pages:
            for target in re.findall(r"\]\(([\w./-]+\.(?:md|png|svg|pml|par|pv|lua))[#)]", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")

    def test_the_shells_complete(self):
        folder = self.folder / "shell"
        (folder / "headers").mkdir(parents=True)
        for name in ["my model.pml", "bug.pml", "bug.uwt", "heap.txt"]:
            (folder / name).touch()
        cases = {"expl": "explain", "--vers": "--version", "help deb": "debug", "check my": "my model.pml",
                 "check --store tr": "tree", "check --store=tr": "--store=tree", "check --fair my": "my model.pml",
                 "check --show a": "all", "check --trail my": "my model.pml", "check -I hea": "headers",
                 "explain bug": "bug.uwt", "check --threads my": "my", "debug --fai": "--fai", "dap my": "my"}
        for verb, options in self.options_by_verb().items():
            for option in options:
                if option.startswith("--") and sum(other.startswith(option[:-1]) for other in options) == 1:
                    cases[f"{verb} {option[:-1]}"] = option
        for shell in [shells.bash, shells.zsh, shells.fish]:
            with self.subTest(shell.__name__):
                last_words = [words[-1].rstrip("=/") for words in shell(self.share, list(cases), folder)]
                self.assertEqual(dict(zip(cases, last_words)), cases)


@unittest.skipIf(GIVEN_PREFIX, "it is installed already")
class RemovingTest(unittest.TestCase):
    def test_all_of_ours_goes_and_nothing_else(self):
        with tempfile.TemporaryDirectory() as scratch:
            stage = Path(scratch, "stage")
            install(stage, "~/unweave 1")
            prefix = stage / "home/me/unweave 1"
            self.assertIn("bin/unweave", files_under(prefix))
            theirs = {"bin/unweave-old", "share/doc/unweave/examples/mine.pml"}
            for name in theirs:
                (prefix / name).touch()
            install(stage, "~/unweave 1", "--remove")
            self.assertEqual(files_under(stage), {f"home/me/unweave 1/{name}" for name in theirs})
            self.assertFalse((prefix / "include/unweave").exists())


if __name__ == "__main__":
    unittest.main()
