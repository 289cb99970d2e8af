"""What windows refuse, what EXPLAIN says of them, and when their rows appear."""

from workspace import Workspace, csv_table

COLUMNS = "k STRING, n INT, ts TIMESTAMP(3)"
STREAM = csv_table("ev", f"{COLUMNS}, WATERMARK FOR ts AS ts", "-")
MINUTE, HOUR = "INTERVAL '1' MINUTE", "INTERVAL '1' HOUR"
ON_EV = "TABLE ev, DESCRIPTOR(ts)"


def grouped(source, calls="SUM(n)", where=""):
    return f"SELECT k, {calls} FROM {source} {where} GROUP BY k, window_start, window_end"


class Windows(Workspace):
    def test_wrong_calls_are_refused(self):
        for source, phrase in [
            (f"TUMBLE({ON_EV})", "TUMBLE needs its SIZE"),
            (f"TUMBLE(ev, DESCRIPTOR(ts), {MINUTE})", "write TUMBLE(TABLE name, DESCRIPTOR(time)"),
            (f"TUMBLE(TABLE ev, ts, {MINUTE})", "needs its TIMECOL"),
            (f"TUMBLE(TABLE ev, DESCRIPTOR(n), {MINUTE})", "but n is INT"),
            (f"TUMBLE(TABLE ev, DESCRIPTOR(ts + {MINUTE}), {MINUTE})", "must name a column"),
            (f"TUMBLE({ON_EV}, 60)", "constant interval"),
            (f"TUMBLE({ON_EV}, INTERVAL '1' MONTH)", "fixed length"),
            (f"TUMBLE({ON_EV}, INTERVAL '0' DAY)", "above zero"),
            (f"TUMBLE({ON_EV}, INTERVAL '0.0005' SECOND)", "finer than the time"),
            (f"TUMBLE({ON_EV}, SISE => {MINUTE})", "SIZE"),
            (f"TUMBLE({ON_EV}, {HOUR}, SIZE => {MINUTE})", "one argument too many"),
            (f"SESSION({ON_EV}, {HOUR}, {MINUTE})", "one argument too many"),
            (f"TUMBLE(TABLE ev PARTITION BY k, DESCRIPTOR(ts), {HOUR})", "only SESSION"),
            (f"HOP({ON_EV}, INTERVAL '0.001' SECOND, {HOUR})", "more than 1000000 windows"),
            (f"ev GROUP BY TUMBLE(ts, {HOUR}), SESSION(ts, {HOUR})", "only one window"),
            (f"ev GROUP BY CUMULATE(ts, {MINUTE}, {HOUR})", "only in FROM"),
            ("ev GROUP BY HOP(ts)", "two intervals"),
            (f"ev HAVING TUMBLE_END(ts, {HOUR}) IS NULL", "needs GROUP BY TUMBLE"),
            (
                f"ev GROUP BY TUMBLE(ts, {MINUTE}) HAVING TUMBLE_END(ts, {HOUR}) IS NULL",
                "with the same arguments",
            ),
            (
                f"ev GROUP BY TUMBLE(ts, {HOUR}) HAVING TUMBLE_PROCTIME(ts, {HOUR}) IS NULL",
                "only a window on processing time",
            ),
        ]:
            with self.subTest(source):
                self.assert_fails(f"{STREAM}SELECT COUNT(*) FROM {source}", phrase, code=2)

    def test_a_stream_needs_a_time_attribute(self):
        sql = f"CREATE TABLE ev ({COLUMNS});" + grouped(f"TUMBLE({ON_EV}, {MINUTE})")
        self.assert_fails(sql, "needs a time attribute", "declare a WATERMARK", code=2)

    def test_a_null_time_in_a_file_stops_the_run(self):
        self.write("ev.csv", "a,1,\n")
        sql = csv_table("ev", COLUMNS, "ev.csv") + grouped(f"TUMBLE({ON_EV}, {MINUTE})")
        self.assert_fails(sql, "NULL", "the time of a window")

    def test_a_window_past_the_last_time_stops_the_run(self):
        table = csv_table("ev", "k STRING, n INT, ts TIMESTAMP(9), WATERMARK FOR ts AS ts", "-")
        for call in (f"TUMBLE({ON_EV}", f"HOP({ON_EV}, {MINUTE}", f"SESSION({ON_EV}"):
            with self.subTest(call):
                sql = table + grouped(f"{call}, {HOUR})")
                self.assert_fails(sql, "overflow", stdin="a,1,2262-04-11 23:30:00\n")

    def test_overlapping_windows_share_slices_where_they_can(self):
        hop = f"HOP({ON_EV}, {MINUTE}, {HOUR})"
        for sql, shares in [
            (grouped(hop, "FIRST_VALUE(n), VAR_POP(n)", "WHERE n > 0"), True),
            (grouped(f"(SELECT UPPER(k) AS k, n, window_start, window_end FROM {hop})"), True),
            (grouped(hop, "COUNT(DISTINCT n), COUNT(DISTINCT n / 2) FILTER (WHERE n > 0)"), True),
            (grouped(hop, "SUM(DISTINCT n)"), False),
            (grouped(hop, where="WHERE HOUR(window_end) > 9"), False),
        ]:
            with self.subTest(sql):
                plan, _ = self.run_sql(f"{STREAM}EXPLAIN ESTIMATED_COST {sql}")
                self.assertEqual("Group in slices" in plan, shares)
                self.assertEqual("Spread" in plan, not shares)
                self.assertIn("keys: those with a window that is still open", plan)
                self.assertNotIn("Order", plan)

    def test_a_cascade_closes_with_the_row_that_ends_it(self):
        bars = f"SELECT TUMBLE_ROWTIME(ts, {MINUTE}) AS at, SUM(n) AS n FROM ev GROUP BY TUMBLE(ts, {MINUTE})"
        sql = f"{STREAM}SELECT SUM(n) AS total FROM ({bars}) GROUP BY TUMBLE(at, {HOUR})"
        process = self.start(sql, "--format", "json")
        process.stdin.write(b"a,1,2025-03-01 10:00:00\na,2,2025-03-01 10:59:59.999\n")
        process.stdin.write(b"a,4,2025-03-01 11:00:00\n")
        self.assertEqual(self.next_line(process).replace(" ", ""), '{"total":3}\n')
