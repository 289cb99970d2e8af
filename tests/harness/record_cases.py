"""Fill in each case's expected result from the peer that its `oracle:` line names."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from tests.harness.casefile import Case, difference, find_cases, materialize, to_json
from tests.peers import Peer, PeerError
from tests.peers.duck import DuckDB
from tests.peers.flink import Flink
from tests.peers.trino import Trino

ORACLES: dict[str, Callable[[], Peer]] = {"flink": Flink, "trino": Trino, "duckdb": DuckDB}


def record(case: Case, peer: Peer, verify: bool) -> str | None:
    must_fail = case.fields.get("expect") == "error"
    with tempfile.TemporaryDirectory() as folder:
        case.unpack(Path(folder))
        try:
            answer = peer.run(case.files.get("oracle.sql", case.files["query.sql"]), Path(folder))
        except PeerError as error:
            return None if must_fail else f"the peer refused it: {error}"
    if must_fail:
        return "the peer accepted it"
    table = materialize(answer.changes)
    if verify:
        return difference(table, case.expected(), [t for _, t in answer.columns])
    case.fields["oracle"] = peer.name
    case.fields.setdefault("expect", "updating" if answer.updating else "append")
    case.fields["columns"] = " | ".join(
        f"{name} {t.replace(' ', '')}" for name, t in answer.columns
    )
    case.files["expected.jsonl"] = "".join(to_json(row) + "\n" for row in table)
    case.write()
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="+", help="files or folders")
    parser.add_argument(
        "--verify", action="store_true", help="compare with the stored result, and write nothing"
    )
    args = parser.parse_args()

    cases = [Case.read(path) for path in find_cases(args.cases)]
    done = failed = 0
    for oracle, start in ORACLES.items():
        own = [case for case in cases if case.fields["oracle"].split()[0] == oracle]
        if not own:
            continue
        with closing(start()) as peer:
            for case in own:
                done += 1
                if problem := record(case, peer, args.verify):
                    failed += 1
                    print(f"{case.path}: {problem}", flush=True)
    print(f"{done - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
