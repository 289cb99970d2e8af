"""Apache's Kafka broker, alone in KRaft mode, and a client for it that is not weir."""

import importlib
import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tests.peers import installed
from tests.servers import HOST, PATIENCE, Command, Server, free_port, wait_for

client = importlib.import_module("confluent_kafka")  # Debian's, so for /usr/bin/python3
admin = importlib.import_module("confluent_kafka.admin")
QUIET = logging.Logger("kafka", logging.CRITICAL + 1)

QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms256m", "-Xmx1g")
SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAINTEXT",
    "auto.create.topics.enable": "false",
    "log.retention.ms": "-1",  # tests give records old timestamps
    "log.cleaner.dedupe.buffer.size": "2097152",
    "group.initial.rebalance.delay.ms": "0",
    "offsets.topic.num.partitions": "1",
    "offsets.topic.replication.factor": "1",
    "transaction.state.log.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "broker.heartbeat.interval.ms": "250",
    "broker.session.timeout.ms": "3000",  # how long a killed broker's successor waits
}


@dataclass
class Record:
    """What is left at -1 the producer chooses, and a key goes where Java's would put it."""

    value: bytes | None
    key: bytes | None = None
    partition: int = -1
    timestamp: int = -1  # in milliseconds
    headers: Sequence[tuple[str, bytes | None]] = ()
    offset: int = field(default=-1, compare=False)


def properties(settings: Mapping[str, str]) -> str:
    return "".join(f"{key}={value}\n" for key, value in settings.items())


class Kafka(Server):
    """`address` is a plain listener. Each of `listeners`, such as "SSL" or "SASL_PLAINTEXT", is
    one more with that name and protocol, at `addresses[name]`. `start` reads `settings` anew."""

    def __init__(
        self,
        settings: Mapping[str, str] | None = None,
        listeners: Sequence[str] = (),
        java_flags: Sequence[str] = QUICK_START,
    ):
        super().__init__()
        self.address = f"{HOST}:{self.port}"
        self.addresses = {name: f"{HOST}:{free_port()}" for name in ("CONTROLLER", *listeners)}
        self.addresses["PLAINTEXT"] = self.address
        self.java_flags = java_flags
        self.settings = {
            **SETTINGS,
            "log.dirs": str(self.folder / "data"),
            "controller.quorum.voters": f"1@{self.addresses['CONTROLLER']}",
            "listeners": ",".join(f"{name}://{at}" for name, at in self.addresses.items()),
            "listener.security.protocol.map": ",".join(
                f"{name}:{name.replace('CONTROLLER', 'PLAINTEXT')}" for name in self.addresses
            ),
            **(settings or {}),
        }
        # All that one node needs of `kafka-storage format`, which would cost another JVM.
        identity = {"version": "1", "node.id": "1", "cluster.id": "weirweirweirweirweirwA"}
        (self.folder / "data").mkdir()
        (self.folder / "data/meta.properties").write_text(properties(identity))

    def command(self) -> Command:
        file = self.folder / "server.properties"
        file.write_text(properties(self.settings))
        flags = [*self.java_flags, "-XX:-UsePerfData", f"-Djava.io.tmpdir={self.folder}"]
        return ["java", *flags, "-cp", f"{installed('kafka')}/*", "kafka.Kafka", file]

    def ready(self) -> bool:
        return b"Kafka Server started" in self.log.read_bytes()

    def client_settings(self, more: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """For a client of confluent_kafka."""
        return {"bootstrap.servers": self.address, "logger": QUIET, **(more or {})}

    def create_topic(
        self, topic: str, partitions: int = 1, settings: Mapping[str, str] | None = None
    ) -> str:
        request = admin.NewTopic(topic, partitions, 1, config=dict(settings or {}))
        self.administer("create_topics", request, topic, partitions)
        return topic

    def add_partitions(self, topic: str, total: int) -> None:
        self.administer("create_partitions", admin.NewPartitions(topic, total), topic, total)

    def delete_topic(self, topic: str) -> None:
        administrator = admin.AdminClient(self.client_settings())
        administrator.delete_topics([topic])[topic].result(PATIENCE)

    def administer(self, method: str, request: Any, topic: str, partitions: int) -> None:
        administrator = admin.AdminClient(self.client_settings())
        getattr(administrator, method)([request])[topic].result(PATIENCE)
        wait_for(f"the partitions of {topic}", lambda: len(self.end_offsets(topic)) == partitions)

    def consumer(self, group: str = "tests") -> Any:
        settings = {"group.id": group, "enable.auto.commit": False, "enable.partition.eof": True}
        return client.Consumer(self.client_settings({**settings, "fetch.wait.max.ms": 10}))

    def partitions(self, consumer: Any, topic: str) -> list[Any]:
        """Each at its beginning."""
        numbers = consumer.list_topics(topic, PATIENCE).topics[topic].partitions
        return [client.TopicPartition(topic, n, client.OFFSET_BEGINNING) for n in sorted(numbers)]

    def end_offsets(self, topic: str) -> list[int]:
        """By partition. Empty until the broker leads them all."""
        consumer = self.consumer()
        try:
            partitions = self.partitions(consumer, topic)
            return [consumer.get_watermark_offsets(p, PATIENCE)[1] for p in partitions]
        except client.KafkaException:
            return []
        finally:
            consumer.close()

    def produce(
        self, topic: str, records: Iterable[Record], settings: Mapping[str, Any] | None = None
    ) -> None:
        """Returns when the broker has them all."""
        errors: list[Any] = []
        chosen = {
            "partitioner": "murmur2_random",
            "max.in.flight": 1,  # keeps the order through a retry
            "queue.buffering.max.messages": 10_000_000,
            "delivery.report.only.error": True,
            "on_delivery": lambda error, _: errors.append(error),
        }
        producer = client.Producer(self.client_settings({**chosen, **(settings or {})}))
        producer.list_topics(topic, PATIENCE)  # or it looks for the topic a second later
        for record in records:
            more = {"timestamp": max(record.timestamp, 0), "headers": list(record.headers)}
            producer.produce(topic, record.value, record.key, record.partition, **more)
        wait_for("the broker to take the records", lambda: not producer.flush(0.01))
        if any(errors):
            raise client.KafkaException(next(filter(None, errors)))

    def consume(self, topic: str, at_least: int = 0) -> list[Record]:
        """All that the topic holds, once that is enough, by partition and offset."""
        consumer = self.consumer()
        partitions = self.partitions(consumer, topic)
        consumer.assign(partitions)
        records: list[Record] = []
        behind = {p.partition for p in partitions}
        deadline = time.monotonic() + PATIENCE
        while (behind or len(records) < at_least) and time.monotonic() < deadline:
            if (message := consumer.poll(0.1)) is None:
                continue
            if not message.error():
                behind.add(message.partition())
                records.append(record_of(message))
            elif message.error().code() == client.KafkaError._PARTITION_EOF:
                behind.discard(message.partition())
        consumer.close()
        if behind or len(records) < at_least:
            raise TimeoutError(f"only {len(records)} records came from {topic}")
        return sorted(records, key=lambda record: (record.partition, record.offset))


def record_of(message: Any) -> Record:
    return Record(
        message.value(),
        message.key(),
        message.partition(),
        message.timestamp()[1],
        message.headers() or (),
        message.offset(),
    )
