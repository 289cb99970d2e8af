"""Compares the JSON parser with Python's, on random documents and on damaged ones.

usage: json_text.py WEIR [SEED]
"""

import json
import random
import subprocess
import sys
import tempfile

SCALARS = [
    "null",
    "true",
    "false",
    "0",
    "-0.50",
    "1E+400",
    "1" * 30,
    '""',
    '"a\\"\\\\"',
    '"é\\u00e9"',
]
SCALARS += ['"\\ud83c\\udf1e"', '"' + "long " * 15 + '"']
DAMAGE = [*'{}[],:"\\ \t-+.e01x', "null", "tru", "\x01"]
QUERY = """
CREATE TABLE t (s STRING) WITH ('connector' = 'filesystem', 'path' = '{}', 'format' = 'json');
SELECT s, s IS JSON, JSON_QUERY(s, '$' WITH WRAPPER) FROM t;
"""
LINES = """
CREATE TABLE t (a STRING) WITH ('connector' = 'filesystem', 'path' = '{}', 'format' = 'json',
                                'json.ignore-parse-errors' = 'true');
SELECT a FROM t;
"""
INVALID = object()


def document(rng: random.Random, depth: int) -> str:
    if rng.random() < depth / 3.5:
        return rng.choice(SCALARS)
    items = [document(rng, depth + 1) for _ in range(rng.randrange(4))]
    comma = rng.choice([",", " , "])
    if rng.random() < 0.5:
        return f"[{comma.join(items)}]"
    return "{" + comma.join(f'"{rng.choice("abc")}": {item}' for item in items) + "}"


def damaged(rng: random.Random, text: str) -> str:
    for _ in range(rng.randrange(3)):
        at = rng.choice([rng.randrange(len(text) + 1), len(text), max(len(text) - 1, 0)])
        text = text[:at] + rng.choice([*DAMAGE, *[""] * 9]) + text[at + rng.randrange(2) :]
    return text


def parsed(text: str) -> object:
    """Numbers keep their spelling. Half a surrogate pair is not text, though Python takes it."""
    try:
        json.dumps(json.loads(text, object_pairs_hook=list), ensure_ascii=False).encode()
        return json.loads(text, parse_int=lambda n: (n,), parse_float=lambda n: (n,))
    except ValueError:
        return INVALID


def run(query: str, lines: list[str]) -> list[list[object]]:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.write("\n".join(lines))
        file.flush()
        command = [sys.argv[1], "run", "-e", query.format(file.name), "--format=json"]
        out = subprocess.run(command, capture_output=True, check=True).stdout
    return [list(json.loads(line).values()) for line in out.splitlines()]


def main() -> None:
    rng = random.Random(int(sys.argv[2]) if sys.argv[2:] else 1)
    texts = [damaged(rng, document(rng, rng.randrange(3))) for _ in range(20000)]
    for text, row in zip(texts, run(QUERY, [json.dumps({"s": t}) for t in texts]), strict=True):
        value = parsed(text)
        wanted = [text, value is not INVALID, None if value in (INVALID, None) else [value]]
        if [row[0], row[1], row[2] and parsed(str(row[2]))] != wanted:
            sys.exit(f"got {row}, wanted {wanted}")

    lines = [f'{{"b": {text}, "a": {i}}}' for i, text in enumerate(texts)]
    kept = [[str(i)] for i, line in enumerate(lines) if parsed(line) is not INVALID]
    if run(LINES, lines) != kept:
        sys.exit("the lines that were read are not those that are valid")


if __name__ == "__main__":
    main()
