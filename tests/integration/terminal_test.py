"""What weir shows on a terminal, seen through a pseudo-terminal and a model of its screen."""

import codecs
import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import time
import unicodedata
import unittest

from compiling import Compiling
from workspace import PATIENCE, WEIR, csv_table

SUMMARY = r"\(\d+\.\d\d s\)$"
COUNTS = csv_table("t", "k STRING", "-") + "SELECT k, COUNT(*) AS n FROM t GROUP BY k"


class Screen:
    """Knows only the sequences that weir means to send. A place of the screen is an item of a line."""

    def __init__(self, columns, height):
        self.columns, self.height = columns, height
        self.lines, self.y, self.x, self.top = [[]], 0, 0, 0
        self.wraps, self.style = True, ""

    def show(self, text):
        for token in re.findall(r"\x1b\[[?\d]*[A-Za-z]|.", text, re.S):
            self.take(token)
        return ["".join(line).rstrip() for line in self.lines]

    def take(self, token):
        if token == "\r":
            self.x = 0
        elif token == "\n":
            self.y += 1
            self.lines += [[]] if self.y == len(self.lines) else []
            self.top = max(self.top, self.y - self.height + 1)
        elif token in ("\x1b[?7l", "\x1b[?7h"):
            self.wraps = token[-1] == "h"
        elif token in ("\x1b[1m", "\x1b[2m", "\x1b[m"):
            self.style = token[2:-1]
        elif re.fullmatch(r"\x1b\[\d+A", token):
            self.y = max(self.top, self.y - int(token[2:-1]))
        elif token == "\x1b[J":
            self.lines[self.y :] = [self.lines[self.y][: self.x]]
        else:
            self.put(token)

    def put(self, character):
        assert unicodedata.category(character) not in ("Cc", "Cf"), repr(character)
        places = [character, ""] if unicodedata.east_asian_width(character) == "W" else [character]
        if self.x + len(places) > self.columns:
            if not self.wraps:
                return
            self.take("\r")
            self.take("\n")
        self.lines[self.y][self.x : self.x + len(places)] = places
        self.x += len(places)


class Session:
    def __init__(self, case, command, size=(80, 24), env=None, **streams):
        self.size, self.text = size, ""
        self.decoder = codecs.getincrementaldecoder("utf-8")()
        self.master, terminal = os.openpty()
        case.addCleanup(os.close, self.master)
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))
        settings = {"TERM": "xterm", "NO_COLOR": "", "XDG_CACHE_HOME": str(case.folder / ".cache")}

        def take_control():
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)

        self.process = subprocess.Popen(
            command,
            cwd=case.folder,
            env={**os.environ, **settings, **(env or {})},
            bufsize=0,
            start_new_session=True,
            preexec_fn=take_control,
            **{"stdin": subprocess.PIPE, "stdout": terminal, "stderr": terminal, **streams},
        )
        os.close(terminal)
        case.addCleanup(self.process.__exit__, None, None, None)
        case.addCleanup(self.process.kill)

    def read(self):
        """False once weir has gone."""
        assert select.select([self.master], [], [], PATIENCE)[0], self.text
        try:
            self.text += self.decoder.decode(os.read(self.master, 1 << 16))
        except OSError:
            return False
        return True

    def until(self, pattern):
        """The lines of the screen, once they match."""
        while True:
            lines = Screen(*self.size).show(re.sub(r"\x1b\[?[?\d]*$", "", self.text))
            if re.search(pattern, "\n".join(lines)):
                return lines
            assert self.read(), self.text

    def end(self, code=0):
        """The lines above the cursor, once weir has gone and left the terminal as it found it."""
        while self.read():
            pass
        assert self.process.wait(PATIENCE) == code, self.text
        screen = Screen(*self.size)
        *lines, last = screen.show(self.text)
        assert (screen.wraps, screen.style, screen.y, last) == (True, "", len(lines), ""), self.text
        return lines

    def press_control_c(self):
        os.write(self.master, b"\x03")
        return self.end(-signal.SIGINT)


class OnTerminal(Compiling):
    def session(self, sql, *flags, **options):
        return Session(self, [WEIR, "run", "-e", sql, *flags], **options)


class Tables(OnTerminal):
    def test_text_wraps_to_fit_and_loses_nothing(self):
        sql = "SELECT 12345 AS n, '日本語のテキストです' AS a, 'abcdefghijklmnop' AS b"
        *table, summary = self.session(sql, size=(27, 24)).end()
        expected = [
            "    n  a          b",
            "-----  ---------  ---------",
            "12345  日本語の   abcdefghi",
            "       テキスト   jklmnop",
            "       です",
        ]
        self.assertEqual(table, expected)
        self.assertRegex(summary, r"^1 row " + SUMMARY)

    def test_colour_can_be_turned_off(self):
        for env, is_coloured in (({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)):
            session = self.session("SELECT 1 AS n", env=env)
            self.assertEqual(session.end()[:3], ["n", "-", "1"])
            self.assertEqual("\x1b" in session.text, is_coloured)

    def test_a_file_gets_only_results(self):
        self.write("t.csv", "a\n" * 1500)
        sql = csv_table("t", "k STRING", "t.csv") + "SELECT k, COUNT(*) AS n FROM t GROUP BY k"
        with open(self.folder / "result", "wb") as result:
            (summary,) = self.session(sql, stdout=result).end()
        self.assertRegex(summary, r"^1 row, from 1,500 rows read " + SUMMARY)
        self.assertEqual(self.read("result"), "k     n\n-  ----\na  1500\n")

    def test_the_next_program_of_a_pipeline_has_the_terminal(self):
        self.assertEqual(self.session("SELECT 1", stdout=subprocess.PIPE).end(), [])


class ControlCharacters(OnTerminal):
    """The screen fails on any that reaches it."""

    BAD = "\x1b]0;x\x07\x9b\u202e\x7f"
    SHOWN = r"\x1B]0;x\x07\u009B\u202E\x7F"

    def test_in_values_and_names(self):
        self.write("t.csv", self.BAD + "\n")
        table = csv_table("t", "s STRING", "t.csv")
        query = f"SELECT s AS `{self.BAD}`, ARRAY[s] AS a FROM t"
        for output in ("table", "csv", "json"):
            lines = self.session(table + query, "--format", output, size=(200, 24)).end()
            self.assertEqual("".join(lines).count(r"\u009B\u202E"), 3)
        printed = f"CREATE TABLE p WITH ('connector' = 'print', 'print-identifier' = '{self.BAD}')"
        lines = self.session(f"{table} {printed} AS {query}", size=(200, 24)).end()
        self.assertEqual(lines[0].count(self.SHOWN), 3)

    def test_in_messages_and_plans(self):
        (self.folder / self.BAD).write_bytes(b"1\n\x9b" + self.BAD.encode())
        table = csv_table("t", f"`{self.BAD}` INT", self.BAD)
        for sql, code in (
            (table + "SELECT * FROM t", 1),
            (table + f"SELECT `x{self.BAD}` FROM t", 2),
            (table + f"EXPLAIN SELECT *, '{self.BAD}' FROM t", 0),
        ):
            self.assertIn("]0;x", "".join(self.session(sql).end(code)))

    def test_in_the_command_line(self):
        for words, code in (
            (["explain", "-e", f"SELECT 1 AS `{self.BAD}`"], 0),
            (["run", "-e", f"EXPLAIN ANALYZE SELECT 1 AS `{self.BAD}`"], 0),
            (["run", self.BAD], 2),
            (["run", "--" + self.BAD], 2),
        ):
            self.assertIn(self.SHOWN, "".join(Session(self, [WEIR, *words]).end(code)))


class LiveView(OnTerminal):
    def watch(self, session):
        session.process.stdin.write(b"b\na\n")
        session.until("2 rows so far")
        session.process.stdin.write(b"a\nc\n")
        table = ["k  n", "-  -", "a  2", "b  1", "c  1"]
        self.assertEqual(session.until("3 rows so far")[:5], table)
        self.assertEqual(session.press_control_c(), table)

    def test_rows_change_in_place(self):
        self.watch(self.session(COUNTS))

    def test_in_an_executable(self):
        self.write("q.sql", COUNTS)
        self.compile("q.sql", "-o", "q", "--emit=exe")
        self.watch(Session(self, ["./q"]))

    def test_a_tall_table_is_printed_whole_at_the_end(self):
        session = self.session(COUNTS, size=(80, 10))
        session.process.stdin.write(b"".join(b"k%02d\n" % n for n in reversed(range(30))))
        self.assertEqual(len(session.until("30 rows so far.*\n")), 10)
        session.process.stdin.close()
        *table, summary = session.end()
        self.assertEqual(table, ["k    n", "---  -"] + [f"k{n:02}  1" for n in range(30)])
        self.assertRegex(summary, "^30 rows, from 30 rows read")

    def test_changes_are_printed_if_asked_for_or_if_there_is_no_drawing(self):
        for flags, env in ((["--changelog"], {}), ([], {"TERM": "dumb"})):
            session = self.session(COUNTS, *flags, env=env)
            session.process.stdin.write(b"a\na\n")
            session.until(r"-U +a +1\n\+U +a +2")


class Progress(OnTerminal):
    def start_slowly(self, query):
        """Holds a run back, by not reading its first results, for longer than a bar waits."""
        self.write("t.csv", "".join(f"{n}\n" for n in range(300_000)))
        session = self.session(csv_table("t", "n INT", "t.csv") + query, "--format", "csv")
        session.read()
        time.sleep(0.6)
        return session

    def test_the_bar_makes_way_for_results(self):
        session = self.start_slowly("SELECT n FROM t WHERE n / 20000 = 5 OR n = 299999")
        *lines, summary = session.end()
        self.assertRegex(session.text, r"\[=* +\] +\d+%  [\d,]+ rows read, \d+:\d\d left")
        self.assertEqual(lines, ["n", *map(str, range(100_000, 120_000)), "299999"])
        self.assertRegex(summary, "^20,001 rows, from 300,000 rows read")

    def test_control_c_rubs_the_bar_out(self):
        self.write("t.csv", "1\n" * 1_000_000)
        slow = "SELECT SUM(CHAR_LENGTH(REVERSE(REPEAT('ab', n * 100000)))) FROM t"
        session = self.session(csv_table("t", "n INT", "t.csv") + slow)
        session.until("rows read")
        self.assertEqual(session.press_control_c(), [])


if __name__ == "__main__":
    unittest.main()
