"""Reads random lines of JSON, some of them damaged, and compares with Python's json module.

usage: json_lines.py WEIR
"""

import json
import random
import subprocess
import sys

SQL = """CREATE TABLE t (id INT, s STRING) WITH ('connector' = 'filesystem', 'path' = '/dev/stdin',
  'format' = 'json', 'json.ignore-parse-errors' = 'true');
SELECT * FROM t"""
CHARACTERS = 'abc xyz"\\/\b\f\n\r\t\x00\x1f\x7f\x80é\u07ff\u0800€\uffff😀\U0010ffff'
NUMBERS = ("0", "-0", "17", "-1.50", "1e400", "2E-3", "0.5e+1", "9" * 40)
DAMAGE = (
    *(bytes([byte]) for byte in b'{}[]",:\\u0-+.eE tfn\t\r\f\x00\x80\xc0\xe2\xff'),
    *(b"", b"\\ud83d", b"\\uDE00", b"\xed\xa0\x80", b"\xc0\xaf", b"\xf4\x90\x80\x80"),
)
rng = random.Random(1)


def string():
    alphabet = CHARACTERS[: rng.choice((7, len(CHARACTERS)))]
    text = "".join(rng.choices(alphabet, k=rng.choice((0, 1, 5, 15, 16, 17, 40))))
    return json.dumps(text, ensure_ascii=rng.random() < 0.5).replace("/", rng.choice(("/", "\\/")))


def value(depth):
    kind = rng.randrange(5 if depth else 3)
    if kind < 3:
        return (string(), rng.choice(NUMBERS), rng.choice(("true", "false", "null")))[kind]
    space = rng.choice(("", " ", "\t\r "))
    values = [value(depth - 1) + space for _ in range(rng.randrange(4))]
    if kind == 3:
        return f"[{space}{','.join(values)}]"
    return "{" + space + ",".join(f"{string()}{space}:{space}{v}" for v in values) + "}"


def line(number):
    rest = bytearray(f'"x":{value(3)}}}'.encode())
    if rng.random() < 0.6:
        place = rng.randrange(len(rest) + 1)
        rest[place : place + rng.randrange(2)] = rng.choice(DAMAGE)
    return f'{{"id":{number},"s":{string()},'.encode() + rest


def expected_rows(text):
    try:
        members = json.loads(text.decode(), object_pairs_hook=list)
        json.dumps(members, ensure_ascii=False).encode()  # refuses half a surrogate pair
    except ValueError:
        return []
    return [dict(members[:2])]


lines = [line(number) for number in range(20_000)]
command = [sys.argv[1], "run", "-e", SQL, "--format", "json"]
run = subprocess.run(command, input=b"\n".join(lines), capture_output=True, check=True)
found = {row["id"]: row for row in map(json.loads, run.stdout.split(b"\n")[:-1])}
assert len(lines) / 4 < len(found) < len(lines) * 3 / 4, len(found)
for number, text in enumerate(lines):
    assert ([found[number]] if number in found else []) == expected_rows(text), text
