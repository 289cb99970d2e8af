"""Kafka tables for tests."""


def kafka_table(name, columns, servers, options):
    """An option whose value is None is left out."""
    given = {"connector": "kafka", "properties.bootstrap.servers": servers, **options}
    if "value.format" not in given:
        given.setdefault("format", "json")
    pairs = ",\n".join(
        "'{}' = '{}'".format(key, str(value).replace("'", "''"))
        for key, value in given.items()
        if value is not None
    )
    return f"CREATE TABLE {name} ({columns}) WITH (\n{pairs});\n"


def properties(settings):
    return {f"properties.{key}": value for key, value in settings.items()}


def login(module, user, password):
    quoted = password.replace("\\", "\\\\").replace('"', '\\"')
    return f'{module} required username="{user}" password="{quoted}";'


PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule"
SCRAM = "org.apache.kafka.common.security.scram.ScramLoginModule"
UPSERT = {"connector": "upsert-kafka", "key.format": "json", "value.format": "json"}
