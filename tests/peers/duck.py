"""DuckDB as an independent batch answer. A script reads its inputs with read_csv().

Answers come from 1.5.1, the release that recorded the cases. Timings come from 2.0.0.
"""

import subprocess
from pathlib import Path

from tests.harness.casefile import parse_json
from tests.peers import Answer, PeerError, installed

ANSWER = """
import decimal, duckdb, json, sys
def text(value):
    return f"{value:f}" if isinstance(value, decimal.Decimal) else json.dumps(value, default=str)
result = duckdb.connect().execute("SET enable_progress_bar = false;" + sys.stdin.read())
print(json.dumps([[column[0], str(column[1])] for column in result.description]))
for row in result.fetchall():
    print("[" + ",".join(map(text, row)) + "]")
"""

TIME = """
const [library, setup, query] = process.argv.slice(1);
require(library).DuckDBInstance.create(':memory:', {threads: '1'}).then(async instance => {
  const db = await instance.connect();
  await db.run(setup);
  const start = performance.now();
  await db.run(query);
  console.log((performance.now() - start) / 1000);
});
"""


def output_of(command: list[str | Path], folder: Path, script: str = "") -> str:
    run = subprocess.run(command, input=script, cwd=folder, capture_output=True, text=True)
    if run.returncode:
        raise PeerError(run.stderr.strip()[-600:])
    return run.stdout


class DuckDB:
    name = "duckdb 1.5.1"

    def run(self, script: str, folder: Path) -> Answer:
        output = output_of([installed("duckdb-python/bin/python"), "-c", ANSWER], folder, script)
        header, *rows = map(parse_json, output.splitlines())
        return Answer([tuple(column) for column in header], [("+I", row) for row in rows])

    def seconds(self, setup: str, query: str, folder: Path) -> float:
        """How long the query takes on one thread."""
        library = installed("duckdb/node_modules/@duckdb/node-api")
        return float(output_of(["node", "-e", TIME, "--", library, setup, query], folder))

    def close(self) -> None:
        pass
