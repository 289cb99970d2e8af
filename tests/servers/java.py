"""Runs a few statements with Kafka's own Java client."""

import tempfile
from pathlib import Path

from tests.peers import installed
from tests.servers import output_of
from tests.servers.kafka import QUICK_START, Kafka

PACKAGES = ("clients.admin", "clients.producer", "common.acl", "common.resource")


def run_java(kafka: Kafka, statements: str) -> str:
    """They have `settings` for a client of that broker. Returns what they print."""
    imports = "".join(f"import org.apache.kafka.{package}.*;" for package in PACKAGES)
    source = f"""import java.util.*; {imports}
        class Main {{ public static void main(String[] arguments) throws Exception {{
            var settings = new HashMap<String, Object>();
            settings.put("bootstrap.servers", "{kafka.address}");
            {statements}
        }} }}"""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "Main.java")
        file.write_text(source)
        quiet = "-Dlog4j2.level=off"
        return output_of(["java", *QUICK_START, quiet, "-cp", f"{installed('kafka')}/*", file])
