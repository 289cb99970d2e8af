"""The library has no global state, never prints, exits or starts a thread, and links sparingly.

usage: check_symbols.py NM PROGRAM 'OBJECT|OBJECT...'
"""

import re
import subprocess
import sys

NM, PROGRAM, OBJECTS = sys.argv[1:]
WRITABLE = re.compile(r"\.(t?bss|t?data)(?!\.rel\.ro)|\*COM\*")
FORBIDDEN = re.compile(
    r"_*(v?[fd]?printf|f?puts|f?putc|putchar|f?write|perror|stdout|stderr|exit|Exit|quick_exit"
    r"|abort|assert_fail|pthread_create|thrd_create|fork|getenv|time|clock_gettime)(_chk)?"
)


def symbols(path):
    """Each one's name and section."""
    lines = subprocess.check_output([NM, "--format=sysv", path], text=True).splitlines()
    cells = [line.split("|") for line in lines if line.count("|") == 6]
    return [(row[0].strip(), row[6].strip()) for row in cells]


library = [
    path
    for path in OBJECTS.split("|")
    if re.search(r"runtime\.dir/(\./)?(core|values|formats)/", path)
]
assert len(library) > 30, library
faults = [
    f"{path}: {name} in {section}"
    for path in library
    for name, section in symbols(path)
    if WRITABLE.match(section) or (section == "*UND*" and FORBIDDEN.fullmatch(name))
]

linked = {name for name, _ in symbols(PROGRAM)}
assert "weir_push_rows" in linked
faults += [
    f"a program that pushes only structs has {name}"
    for name in linked
    if re.match(r"rt_(csv|arrow|format|connector|job)", name)
]
sys.exit("\n".join(faults) or None)
