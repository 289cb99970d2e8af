"""Queries over a topic of upserts, whose tombstones have a time of their own or none."""

import json

from tests.integration.kafka_tables import UPSERT, kafka_table
from tests.integration.workspace import Workspace, csv_table, json_rows
from tests.servers.kafka import Kafka, Record

# A key, a rate or None for a tombstone, and a second.
RATES = [
    ("eur", 2, 10),
    ("gbp", 5, 11),
    ("eur", 4, 20),
    ("gbp", 10, 25),
    ("eur", None, 30),
    ("yen", None, 31),
    ("eur", 20, 40),
]
COLUMNS = (
    "name STRING PRIMARY KEY NOT ENFORCED, rate INT NOT NULL, ms BIGINT, inverse AS 100 / rate"
)
JOIN = """SELECT p.s, r.inverse FROM payments p
LEFT JOIN rates FOR SYSTEM_TIME AS OF p.ts AS r ON r.name = p.name"""
kafka = None


def setUpModule():
    global kafka
    kafka = Kafka().for_module()
    kafka.create_topic("rates", 1)
    kafka.produce("rates", [record(*rate) for rate in RATES])


def record(name, rate, second):
    value = rate and json.dumps({"name": name, "rate": rate, "ms": second * 1000}).encode()
    return Record(value, json.dumps({"name": name}).encode(), timestamp=second * 1000)


class Rates(Workspace):
    def rates(self, more=""):
        options = {**UPSERT, "topic": "rates", "scan.bounded.mode": "latest-offset"}
        return kafka_table("rates", COLUMNS + more, kafka.address, options)

    def join(self, time):
        self.write("payments.csv", "".join(f"eur,{s}\n" for s in (5, 15, 22, 35, 45)))
        columns = "name STRING, s INT, ts AS TO_TIMESTAMP_LTZ(s, 0), WATERMARK FOR ts AS ts"
        payments = csv_table("payments", columns, "payments.csv")
        rates = self.rates(f", {time}, WATERMARK FOR ts AS ts")
        out, err = self.run_sql(payments + rates + JOIN, "--format=json")
        return dict(json_rows(out)), err

    def test_an_aggregate_sees_each_keys_last_row(self):
        self.assertEqual(
            self.rows(self.rates() + "SELECT COUNT(*), SUM(inverse) FROM rates"), [[2, 15]]
        )

    def test_a_tombstone_with_a_time_ends_the_version_then(self):
        found, err = self.join("ts TIMESTAMP_LTZ(3) METADATA FROM 'timestamp'")
        self.assertEqual((found, err), ({5: None, 15: 50, 22: 25, 35: None, 45: 5}, ""))

    def test_a_tombstone_without_one_ends_it_at_the_watermark(self):
        found, err = self.join("ts AS TO_TIMESTAMP_LTZ(ms, 3)")
        self.assertEqual(found, {5: None, 15: 50, 22: 25, 35: None, 45: 5})
        self.assertIn("rates: warning: 1 late row", err)
