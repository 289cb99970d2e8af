"""Has one of Apache's libraries write random rows under random schemas, for weir to read; and has
it read what weir then writes.

usage: avro_files.py WEIR [java]
"""

import base64
import datetime
import decimal
import itertools
import json
import random
import subprocess
import sys
import tempfile
import uuid
from collections import namedtuple
from pathlib import Path

from tests.peers.avro import JavaAvro, PythonAvro, from_json, kind_of, to_json

# `make` gives a datum, what weir prints for it, and the datum that weir writes for it.
Type = namedtuple("Type", "schema sql make")
CODECS = ("null", "deflate", "snappy", "zstandard")
EPOCH = datetime.datetime(1970, 1, 1)
UNITS = {3: "millis", 6: "micros", 9: "nanos"}
WEIR = Path(sys.argv[1]).resolve()
decimal.getcontext().prec = 80
rng = random.Random(1)
names = (f"n{number}" for number in itertools.count())


def integer(bits):
    size = rng.randint(1, bits) - 1
    return rng.choice((-(1 << size), (1 << size) - 1, rng.randrange(-(1 << size), 1 << size)))


def text():
    alphabet = rng.choice(("abc xyz", 'a"\\\n\x00é€😀'))
    return "".join(rng.choices(alphabet, k=rng.choice((0, 1, 3, 4, 5, 11, 12, 13, 63, 64, 300))))


def plain(schema, sql, make, shown=lambda datum: datum, written=lambda datum: datum):
    return Type(schema, sql, lambda: (datum := make(), shown(datum), written(datum)))


def logical(kind, name, **attributes):
    return {"type": kind, "logicalType": name, **attributes}


def fixed(size):
    return {"type": "fixed", "name": next(names), "size": size}


def decimal_type():
    precision = rng.choice((1, 9, 18, 19, 37))
    scale, more = rng.randint(0, precision), rng.randrange(2)
    size = rng.choice((None, 16, 20))

    def pack(digits, size=None):
        size = size or max(digits, ~digits).bit_length() // 8 + 1
        return digits.to_bytes(size, "big", signed=True)

    def make():
        digits = rng.choice((-1, 1)) * (abs(integer(128)) % 10**precision)
        return pack(digits, size), decimal.Decimal(digits).scaleb(-scale), pack(digits * 10**more)

    schema = logical("bytes", "decimal", precision=precision, scale=scale)
    sql = f"DECIMAL({precision + more}, {scale + more})"
    return Type(schema | (fixed(size) if size else {}), sql, make)


def clock_type():
    name = rng.choice(("time", "timestamp", "local-timestamp"))
    is_time = name == "time"
    digits = rng.choice((3, 6) if is_time else (3, 6, 9))
    precision = rng.choice((digits, digits, 1, 4, 6 if is_time else 9))
    tick_digits = -(-precision // 3) * 3

    def make():
        seconds = rng.randrange(86400) if is_time else integer(33)
        ticks = seconds * 10**digits + rng.randrange(10**digits)
        kept = ticks * 10**precision // 10**digits
        moment = (
            f"{EPOCH + datetime.timedelta(seconds=seconds)}.{kept % 10**precision:0{precision}}"
        )
        return ticks, moment[11:] if is_time else moment, kept * 10 ** (tick_digits - precision)

    kind = "int" if is_time and digits == 3 else "long"
    sql = "TIME" if is_time else rng.choice(("TIMESTAMP", "TIMESTAMP_LTZ"))
    return Type(logical(kind, f"{name}-{UNITS[digits]}"), f"{sql}({precision})", make)


def scalar_type():
    def real():
        return integer(20) / 64

    def in_base64(datum):
        return base64.b64encode(datum).decode()

    def spell_uuid(datum):
        return str(uuid.UUID(bytes=datum))

    def spell_date(days):
        return str(EPOCH.date() + datetime.timedelta(days))

    symbols = ["BUY", "SELL", "A_SYMBOL_THAT_IS_LONG"]
    enum = {"type": "enum", "name": next(names), "symbols": symbols}
    uuid_schema = fixed(16) | {"logicalType": "uuid"}
    return rng.choice(
        (
            plain("boolean", "BOOLEAN", lambda: rng.random() < 0.5),
            plain("int", "SMALLINT", lambda: integer(16)),
            plain("int", rng.choice(("INT", "BIGINT")), lambda: integer(32)),
            plain("long", "BIGINT", lambda: integer(64)),
            plain("long", "DOUBLE", lambda: integer(40)),
            plain("float", rng.choice(("FLOAT", "DOUBLE")), lambda: integer(10) / 4),
            plain("double", "DOUBLE", real),
            plain("string", "STRING", text),
            plain("bytes", "BYTES", lambda: rng.randbytes(rng.randrange(20)), in_base64),
            plain(fixed(3), "BYTES", lambda: rng.randbytes(3), in_base64),
            plain(enum, "STRING", lambda: rng.choice(symbols)),
            plain(uuid_schema, "STRING", lambda: rng.randbytes(16), spell_uuid, spell_uuid),
            plain(logical("int", "date"), "DATE", lambda: integer(19), spell_date),
            decimal_type(),
            clock_type(),
            clock_type(),
        )
    )


def union_type():
    def make():
        branch, datum = rng.choice((("string", text()), ("long", integer(64))))
        row = {"string": None, "long": None, branch: datum}
        return datum, row, row

    return Type(["string", "long"], "ROW<`string` STRING, `long` BIGINT>", make)


def collection_type(item):
    def make_array():
        items = [item.make() for _ in range(rng.randrange(4))]
        return [[each[view] for each in items] for view in range(3)]

    def make_map():
        items = {text(): item.make() for _ in range(rng.randrange(4))}
        return [{key: each[view] for key, each in items.items()} for view in range(3)]

    if rng.random() < 0.5:
        return Type({"type": "array", "items": item.schema}, f"ARRAY<{item.sql}>", make_array)
    return Type({"type": "map", "values": item.schema}, f"MAP<STRING, {item.sql}>", make_map)


def record_type(depth, count):
    """The ROW has only some of the fields, in another order."""
    fields = {next(names): random_type(depth) for _ in range(count)}
    read = rng.sample(list(fields), rng.randint((count + 1) // 2, count))

    def make():
        values = {name: field.make() for name, field in fields.items()}
        return [{n: values[n][view] for n in (read if view else fields)} for view in range(3)]

    members = [{"name": name, "type": field.schema} for name, field in fields.items()]
    sql = ", ".join(f"{name} {fields[name].sql}" for name in read)
    return Type({"type": "record", "name": next(names), "fields": members}, f"ROW<{sql}>", make)


def random_type(depth):
    choice = rng.randrange(8) if depth else None
    if choice == 0:
        return union_type()
    if choice == 1:
        inner = record_type(depth - 1, rng.randint(1, 4))
    else:
        inner = collection_type(random_type(depth - 1)) if choice == 2 else scalar_type()
    if rng.random() < 0.5:
        return inner._replace(sql=inner.sql + rng.choice(("", " NOT NULL")))
    union = rng.sample(["null", inner.schema], 2)
    return Type(union, inner.sql, lambda: inner.make() if rng.random() < 0.8 else (None,) * 3)


def table(name, row, path, **options):
    given = {"connector": "filesystem", "format": "avro", "path": path}
    given |= {f"avro.{key.replace('_', '-')}": value for key, value in options.items()}
    pairs = ", ".join(f"'{key}' = '{value}'" for key, value in given.items())
    return f"CREATE TABLE {name} ({row.sql[len('ROW<') : -1]}) WITH ({pairs});"


def run(folder, sql):
    command = [WEIR, "run", "--format", "json", "-e", sql]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    assert done.returncode == 0 and not done.stderr, (sql, done.stderr.decode())
    return [json.loads(line, parse_float=decimal.Decimal) for line in done.stdout.splitlines()]


def expect(what, found, wanted):
    for ours, theirs in zip(found, wanted, strict=True):
        assert ours == theirs, f"{what}:\n{ours}\n{theirs}"


def check(peer, folder, codec):
    row = record_type(3, 14)
    data, shown, written = zip(
        *(row.make() for _ in range(rng.choice((1, 100, 1500)))), strict=True
    )
    peer.write(folder / "in.avro", row.schema, data, codec)
    lines = "\n".join(json.dumps(to_json(row.schema, datum)) for datum in data)
    (folder / "in.json").write_text(lines)
    as_json = {"framing": "none", "encoding": "json"}
    tables = [
        table("source", row, "in.avro"),
        table("lines", row, "in.json", writer_schema=json.dumps(row.schema), **as_json),
        table("files", row, "files", codec=codec),
        table("messages", row, "messages", framing="none"),
        table("texts", row, "texts", **as_json),
    ]
    copies = [
        f"INSERT INTO {sink} SELECT * FROM source;" for sink in ("files", "messages", "texts")
    ]
    sources = ("source", "lines", "files", "messages", "texts")
    queries = [f"SELECT * FROM {source};" for source in sources]
    expect("read", run(folder, "".join(tables + copies + queries)), shown * len(sources))

    [part] = (folder / "files").iterdir()
    schema, rows = peer.read(part)
    assert kind_of(schema) == "record"
    expect("written", rows, written)
    [part] = (folder / "texts").iterdir()
    texts = part.read_bytes().splitlines()
    expect("as JSON", [from_json(schema, json.loads(line)) for line in texts], written)
    assert len(run(folder, "SELECT * FROM 'in.avro'")) == len(data)


peer = JavaAvro() if sys.argv[2:] == ["java"] else PythonAvro()
for codec in CODECS * 3:
    with tempfile.TemporaryDirectory() as folder:
        check(peer, Path(folder), codec)
