"""The installed command, its manual pages and its packages."""
import re
from pathlib import Path

from harness import ROOT, run
from users import BUILD_LIMIT_S, answer, as_user

TEXT = "to be or not to be"


def test_an_ordinary_user_traces_calls_and_allocations(prefix):
    run("cc", "-O2", "-g", prefix / "share/doc/probewire/examples/words.c", "-o", "words")
    printed = as_user(prefix, "probewire", "--heap", "-f", "*_word", "./words", input=TEXT)
    assert printed == "to: 2 times\n"
    functions = answer(prefix, "report", "--format", "json")["functions"]
    assert {row["name"]: row["calls"] for row in functions} == {
        "read_word": 7, "count_word": 6, "find_word": 6}
    assert answer(prefix, "heap", "--format", "json")["leaked_blocks"] == 2
    assert "count_word" in as_user(prefix, "probewire", "export", "--to", "html")
    assert "GAP-find_word" in as_user(prefix, "probewire", "hist", "--trace", "find_word",
                                      "./words", input=TEXT)


def test_every_command_has_a_page_with_its_options_and_overhead(prefix):
    for command in answer(prefix, "--help-json")["commands"]:
        name = "-".join(filter(None, ["probewire", command["name"]]))
        # Some systems divert `man` to a stub.
        [source] = prefix.glob(f"share/man/man1/{name}.1*")
        page = run("sh", "-c", 'zcat -f "$0" | groff -man -t -Tascii -P-cbou -rHY=0', source).stdout
        assert "\nOVERHEAD\n" in page and "\nEXAMPLES\n" in page
        for option in answer(prefix, command["name"] or "record", "--help-json")["options"]:
            assert f"--{option['name']}" in page
            assert "".join(option["help"].split()) in "".join(page.split())


def test_the_manual_and_completions_are_where_readers_look(prefix):
    assert (prefix / "share/bash-completion/completions/probewire").is_file()
    assert list(prefix.glob("share/zsh/*/_probewire"))
    readme = prefix / "share/doc/probewire/README.md"
    for link in re.findall(r"\]\((docs/[^)#]+)", readme.read_text()):
        assert (readme.parent / link).exists()


def field(packages, name):
    [package] = packages.glob("probewire_*.deb")
    return run("dpkg-deb", "--field", package, name).stdout.strip()


def test_lintian_finds_nothing(packages):
    result = run("lintian", "--fail-on", "error,warning", *packages.glob("*.changes"), status=None,
                 timeout=BUILD_LIMIT_S)
    assert result.status == 0, result.stdout + result.stderr


def test_the_package_has_the_version_of_the_command(packages, unpacked_prefix):
    version = field(packages, "Version")
    assert as_user(unpacked_prefix, "probewire", "--version") == f"probewire {version}\n"
    assert f"\n## {version}\n" in (ROOT / "CHANGELOG.md").read_text()


def test_libraries_opened_on_demand_are_dependencies(packages, unpacked_prefix):
    depends = re.findall(r"(?:^|, )([^ ,]+)", field(packages, "Depends"))
    files = {Path(path).name for path in run("dpkg", "--listfiles", *depends).stdout.split()}
    strings = run("strings", unpacked_prefix / "bin/probewire").stdout
    named = set(re.findall(r"lib[\w-]+\.so\.\d+$", strings, re.M))
    assert "libncursesw.so.6" in named and named <= files
    assert field(packages, "Built-Using").startswith("libiberty (= ")
