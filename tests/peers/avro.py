"""Apache's Avro libraries for Python and Java, as writers and readers of container files.

A datum is as the Python library has it without logical types: a dict, list, int, bytes and so on.
"""

import importlib
import json
import subprocess
from pathlib import Path
from typing import Any

from tests.peers import installed

Schema = Any  # as JSON, with each named type written out where it is used
Datum = Any
BRANCH_KINDS = {type(None): "null", bool: "boolean", int: "long", str: "string"}


def kind_of(schema: Schema) -> str:
    if isinstance(schema, list):
        return "union"
    return str(schema if isinstance(schema, str) else schema["type"])


def branch_name(schema: Schema) -> str:
    if kind_of(schema) not in ("record", "enum", "fixed"):
        return kind_of(schema)
    return ".".join(filter(None, (schema.get("namespace"), schema["name"])))


def branch_of(union: Schema, datum: Datum) -> Schema:
    """A union is null and one other type, or else has only BRANCH_KINDS."""
    kind = BRANCH_KINDS.get(type(datum))
    return kind if kind in union else next(branch for branch in union if branch != "null")


def map_parts(schema: Schema, value: Any, convert: Any) -> Any:
    match kind_of(schema):
        case "record":
            return {f["name"]: convert(f["type"], value[f["name"]]) for f in schema["fields"]}
        case "array":
            return [convert(schema["items"], item) for item in value]
        case "map":
            return {key: convert(schema["values"], item) for key, item in value.items()}
    return value


def to_json(schema: Schema, datum: Datum) -> Any:
    """In Avro's JSON encoding."""
    if kind_of(schema) == "union" and datum is not None:
        branch = branch_of(schema, datum)
        return {branch_name(branch): to_json(branch, datum)}
    if isinstance(datum, bytes):
        return datum.decode("latin-1")
    return map_parts(schema, datum, to_json)


def from_json(schema: Schema, value: Any) -> Datum:
    if kind_of(schema) == "union" and value is not None:
        [(name, inner)] = value.items()
        [branch] = (b for b in schema if branch_name(b).split(".")[-1] == name.split(".")[-1])
        return from_json(branch, inner)
    if kind_of(schema) in ("bytes", "fixed"):
        return value.encode("latin-1")
    return map_parts(schema, value, from_json)


class PythonAvro:
    def __init__(self) -> None:
        self.files, self.io, self.schemas = (
            importlib.import_module(f"avro.{name}") for name in ("datafile", "io", "schema")
        )

    def plain(self, schema: str | bytes) -> Any:
        def drop_logical_type(members: dict[str, Any]) -> dict[str, Any]:
            return {key: value for key, value in members.items() if key != "logicalType"}

        return self.schemas.parse(json.dumps(json.loads(schema, object_hook=drop_logical_type)))

    def write(self, path: Path, schema: Schema, rows: list[Datum], codec: str) -> None:
        text = json.dumps(schema)
        file = path.open("wb")
        with self.files.DataFileWriter(file, self.io.DatumWriter(), self.plain(text), codec) as out:
            out.set_meta("avro.schema", text.encode())
            for number, row in enumerate(rows):
                out.append(row)
                if number % 50 == 7:
                    out.flush()

    def read(self, path: Path) -> tuple[Schema, list[Datum]]:
        with self.files.DataFileReader(path.open("rb"), self.io.DatumReader()) as reader:
            text = reader.get_meta("avro.schema")
            reader.datum_reader.writers_schema = self.plain(text)
            return json.loads(text), list(reader)


class JavaAvro:
    def tool(self, *arguments: str | Path, text: str = "") -> bytes:
        java: list[str | Path] = ["java", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8"]
        command = [*java, "-jar", installed("avro/avro-tools-1.12.0.jar"), *arguments]
        run = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
        assert not run.returncode, run.stderr.decode()
        return run.stdout

    def write(self, path: Path, schema: Schema, rows: list[Datum], codec: str) -> None:
        lines = "\n".join(json.dumps(to_json(schema, row)) for row in rows)
        options = ("--codec", codec, "--schema", json.dumps(schema))
        path.write_bytes(self.tool("fromjson", *options, "-", text=lines))

    def read(self, path: Path) -> tuple[Schema, list[Datum]]:
        schema = json.loads(self.tool("getschema", path))
        lines = self.tool("tojson", path).splitlines()
        return schema, [from_json(schema, json.loads(line)) for line in lines]
