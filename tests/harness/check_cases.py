"""Run case files through weir and print those that fail."""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.harness.casefile import Case, difference, find_cases, materialize, parse_json

REFUSED = (1, 2)  # weir's exit codes for a failed run and for a rejected script


def run_all(commands: list[list[str]], folder: str) -> subprocess.CompletedProcess[str]:
    """Stops at the first that fails. Standard error is that of all that ran."""
    errors = ""
    for command in commands:
        run = subprocess.run(
            command,
            cwd=folder,
            capture_output=True,
            timeout=20,
            text=True,
            errors="replace",
            stdin=subprocess.DEVNULL,
        )
        run.stderr = errors = errors + run.stderr
        if run.returncode:
            break
    return run


def failure(case: Case, commands: list[list[str]]) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        case.unpack(Path(folder))
        try:
            run = run_all(commands, folder)
        except subprocess.TimeoutExpired:
            return "no answer in 20 s"
    expect = case.fields["expect"]
    if run.returncode not in (REFUSED if expect == "error" else (0,)):
        return f"exit {run.returncode}: {run.stderr.strip()[:200]!r}"
    for words in filter(None, case.fields.get("stderr", "").split(" | ")):
        if words.lower() not in run.stderr.lower():
            return f"stderr lacks {words!r}"
    if expect == "error":
        return None
    names, types = zip(*case.columns(), strict=True)
    try:
        objects = [parse_json(line) for line in run.stdout.split("\n") if line]
        changes = [(o.pop("_op"), list(o.values())) for o in objects]
        table = materialize(changes)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        return f"bad changelog: {error}"
    if objects and tuple(objects[0]) != names:
        return f"columns {list(objects[0])} for {list(names)}"
    if expect == "append" and any(op != "+I" for op, _ in changes):
        return "the result must be append-only"
    if expect == "retracts" and not any(op[0] == "-" for op, _ in changes):
        return "the result must hold retractions"
    return difference(table, case.expected(), list(types))


def default_folders() -> list[Path]:
    extra = os.environ.get("WEIR_EXTRA_CASES")
    return [Path(__file__).parent.parent / "cases", *([Path(extra)] if extra else [])]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weir", type=Path)
    parser.add_argument(
        "cases",
        type=Path,
        nargs="*",
        default=default_folders(),
        help="files or folders; tests/cases and $WEIR_EXTRA_CASES by default",
    )
    parser.add_argument(
        "--containing", default="", metavar="WORD", help="only scripts that hold it"
    )
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for weir")
    parser.add_argument("--exe", action="store_true", help="compile each script, and run that")
    args = parser.parse_args()

    weir = str(args.weir.resolve())
    script = ["query.sql", *(f"--set={setting}" for setting in args.set)]
    flags = ["--format", "json", "--changelog"]
    commands = [[weir, "run", *script, *flags]]
    if args.exe:
        commands = [[weir, "compile", *script, "--emit=exe", "-o", "query"], ["./query", *flags]]
    cases = [
        case
        for case in map(Case.read, find_cases(args.cases))
        if args.containing.lower() in case.files["query.sql"].lower()
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda case: failure(case, commands), cases))
    for case, result in zip(cases, results, strict=True):
        if result:
            print(f"{case.path}: {result}")
    failed = sum(map(bool, results))
    print(f"{len(cases) - failed} passed, {failed} failed")
    return 1 if failed or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
