"""SASL and TLS, as a Java client's properties ask for them, on Apache's broker."""

import os
import re
import unittest
from unittest import mock

from tests.integration.kafka_tables import PLAIN, SCRAM, kafka_table, login, properties
from tests.integration.workspace import Workspace
from tests.peers import PEERS
from tests.servers import HOST, output_of
from tests.servers.java import run_java
from tests.servers.kafka import Kafka, client

PASSWORD, STORE_PASSWORD = "sesame", "lockbox"
ODD_PASSWORD = "a \"b\\ 'c'; /*é"
kafka = Kafka(listeners=("SASL_PLAINTEXT", "SASL_SSL", "SSL"))


def file(name):
    return str(kafka.folder / name)


def text(name):
    return (kafka.folder / name).read_text()


def run(command):
    """A word that starts with @ is a file."""
    output_of([file(word[1:]) if word[0] == "@" else word for word in command.split()])


def make_certificate(name, more=""):
    """NAME.pem has both NAME.key and NAME.crt."""
    key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout @{name}.key"
    run(f"openssl req -x509 -days 2 -subj /CN={name} {key} -out @{name}.crt {more}")
    (kafka.folder / f"{name}.pem").write_text(text(f"{name}.key") + text(f"{name}.crt"))


def make_stores():
    make_certificate("ca")
    make_certificate("stranger")
    make_certificate("broker", f"-CA @ca.crt -CAkey @ca.key -addext subjectAltName=IP:{HOST}")
    make_certificate("client", "-CA @ca.crt -CAkey @ca.key")
    locked = f"-passout pass:{STORE_PASSWORD}"
    run(f"openssl pkcs12 -export -in @client.pem -out @client.p12 {locked}")
    run(f"openssl pkcs8 -topk8 -in @client.key -out @locked.key {locked}")
    trust = f"-noprompt -file @ca.crt -storepass {STORE_PASSWORD}"
    run(f"keytool -importcert {trust} -storetype JKS -keystore @trust.jks")
    run(f"keytool -importcert {trust} -storetype PKCS12 -keystore @trust.p12")


def setUpModule():
    make_stores()
    users = f'user_ada="{PASSWORD}" user_eve="{PASSWORD}"'
    for listener in "sasl_plaintext", "sasl_ssl":
        prefix = f"listener.name.{listener}"
        kafka.settings |= {
            f"{prefix}.plain.sasl.jaas.config": f"{PLAIN} required {users};",
            f"{prefix}.scram-sha-256.sasl.jaas.config": f"{SCRAM} required;",
            f"{prefix}.scram-sha-512.sasl.jaas.config": f"{SCRAM} required;",
        }
    kafka.settings |= {
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": file("broker.pem"),
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": file("ca.crt"),
        "listener.name.ssl.ssl.client.auth": "required",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
        "super.users": "User:ANONYMOUS",
        "auto.create.topics.enable": "true",
    }
    kafka.for_module()
    run_java(
        kafka,
        f"""try (var admin = Admin.create(settings)) {{
            var odd = new String(HexFormat.of().parseHex("{ODD_PASSWORD.encode().hex()}"), "UTF-8");
            for (var hash : List.of(ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512))
                admin.alterUserScramCredentials(List.of(new UserScramCredentialUpsertion(
                    "bob", new ScramCredentialInfo(hash, 4096), odd))).all().get();
            admin.createAcls(List.of(new AclBinding(
                new ResourcePattern(ResourceType.TOPIC, "guarded", PatternType.LITERAL),
                new AccessControlEntry("User:ada", "*", AclOperation.READ, AclPermissionType.ALLOW)
            ))).all().get();
        }}""",
    )


def sasl(mechanism, config):
    return {"sasl.mechanism": mechanism, "sasl.jaas.config": config}


def store(kind, name, more):
    return {f"ssl.{kind}.location": file(name), **{f"ssl.{kind}.{k}": v for k, v in more.items()}}


ADA = sasl("PLAIN", login(PLAIN, "ada", PASSWORD))
BOB = sasl("SCRAM-SHA-512", login(SCRAM, "bob", ODD_PASSWORD))
PEM, LOCKED = {"type": "PEM"}, {"password": STORE_PASSWORD}
TRUST = store("truststore", "ca.crt", PEM)
NEWER = PEERS / "librdkafka/lib"
HAS_SCRAM = client.libversion()[1] >= 0x02060100


def with_working_scram(test):
    """Kafka 4 takes it only from librdkafka 2.6.1 on."""
    newer = mock.patch.dict(os.environ, LD_LIBRARY_PATH=str(NEWER))
    return unittest.skipUnless(HAS_SCRAM or NEWER.exists(), "librdkafka is too old")(newer(test))


class SecurityTest(Workspace):
    def table(self, protocol, settings, topic="open"):
        options = {"topic": topic, **properties({"security.protocol": protocol, **settings})}
        bounds = {"scan.startup.mode": "earliest-offset", "scan.bounded.mode": "latest-offset"}
        return kafka_table("t", "v INT", kafka.addresses[protocol], {**options, **bounds})

    def assert_writes(self, protocol, settings):
        before = sum(kafka.end_offsets("open"))
        sql = self.table(protocol, settings) + "INSERT INTO t VALUES (1)"
        self.assertEqual(self.run_sql(sql), ("", ""))
        self.assertEqual(kafka.end_offsets("open"), [before + 1])

    def assert_turned_down(self, protocol, settings, phrase, topic="open"):
        """Long before its time is up."""
        patient = {"default.api.timeout.ms": 600000, **settings}
        sql = self.table(protocol, patient, topic) + "INSERT INTO t VALUES (1)"
        _, err = self.run_sql(sql, code=1)
        self.assertRegex(err, f"^weir: table t: .*{phrase}.*\n$")
        self.assertNotRegex(err, f"{PASSWORD}|{STORE_PASSWORD}|{re.escape(ODD_PASSWORD)}")

    def test_plain(self):
        self.assert_writes("SASL_PLAINTEXT", ADA)
        self.assert_writes("SASL_SSL", {**ADA, **TRUST})
        own = {"sasl.mechanisms": "PLAIN", "sasl.username": "ada", "sasl.password": PASSWORD}
        self.assert_writes("SASL_PLAINTEXT", own)

    @with_working_scram
    def test_scram(self):
        self.assert_writes("SASL_PLAINTEXT", BOB)
        self.assert_writes("SASL_SSL", {**BOB, **TRUST, "sasl.mechanism": "SCRAM-SHA-256"})

    @unittest.skipIf(HAS_SCRAM, "librdkafka is new enough")
    def test_scram_from_an_old_library_is_explained(self):
        self.assert_turned_down("SASL_PLAINTEXT", BOB, "librdkafka before 2.6.1")

    @with_working_scram
    def test_the_spellings_of_a_login(self):
        config = f"""org.apache.flink.kafka.shaded.{SCRAM} /* who */ REQUIRED // and how
            password = 'a "b\\\\ \\'c\\47; /*\\351' username=bob ;"""
        self.assert_writes("SASL_PLAINTEXT", sasl("SCRAM-SHA-512", config))

    @with_working_scram
    def test_a_wrong_password(self):
        for mechanism, module, user in ("PLAIN", PLAIN, "ada"), ("SCRAM-SHA-512", SCRAM, "bob"):
            settings = sasl(mechanism, login(module, user, PASSWORD + "!"))
            self.assert_turned_down("SASL_PLAINTEXT", settings, "Authentication failed")

    def test_a_topic_that_may_not_be_written(self):
        kafka.create_topic("guarded")
        for user in ADA, sasl("PLAIN", login(PLAIN, "eve", PASSWORD)):  # the first may look
            self.assert_turned_down("SASL_PLAINTEXT", user, "guarded.*authorization", "guarded")

    def test_each_kind_of_trust_store(self):
        for trust in (
            store("truststore", "trust.p12", {**LOCKED, "type": "PKCS12"}),
            store("truststore", "trust.p12", LOCKED),
            {"ssl.truststore.certificates": text("stranger.crt") + text("ca.crt")},
            {"ssl.truststore.certificates": text("ca.crt").replace("\n", " ")},
            {"ssl.ca.location": file("ca.crt")},
        ):
            self.assert_writes("SASL_SSL", {**ADA, **trust})

    def test_each_kind_of_key_store(self):
        (kafka.folder / "locked.pem").write_text(text("locked.key") + text("client.crt"))
        chain = {"ssl.keystore.certificate.chain": text("client.crt").replace("\n", "")}
        unlock = {"ssl.key.password": STORE_PASSWORD}
        for keys in (
            store("keystore", "client.p12", LOCKED),
            store("keystore", "client.pem", PEM),
            {**store("keystore", "locked.pem", PEM), **unlock},
            {**chain, "ssl.keystore.key": text("client.key")},
            {**chain, "ssl.keystore.key": text("locked.key").replace("\n", " "), **unlock},
        ):
            self.assert_writes("SSL", {**store("truststore", "trust.p12", LOCKED), **keys})

    def test_a_store_that_cannot_be_opened(self):
        for settings, phrase in [
            (store("truststore", "trust.jks", LOCKED), "keytool -importkeystore"),
            (store("truststore", "absent", LOCKED), "No such file"),
            (store("truststore", "ca.crt", {}), "as PKCS12"),
            (store("keystore", "client.p12", {"password": PASSWORD}), "ssl.keystore.password"),
        ]:
            self.assert_turned_down("SSL", settings, phrase)

    def test_a_broker_that_is_not_trusted(self):
        for trust in {}, store("truststore", "stranger.crt", PEM):
            self.assert_turned_down("SASL_SSL", {**ADA, **trust}, "certificate verify failed")

    def test_a_broker_with_another_name(self):
        address = kafka.addresses["SASL_SSL"].replace(HOST, "localhost")
        settings = {**ADA, **TRUST, "bootstrap.servers": address, "broker.address.family": "v4"}
        self.assert_turned_down("SASL_SSL", settings, "certificate verify failed")
        self.assert_writes("SASL_SSL", {**settings, "ssl.endpoint.identification.algorithm": ""})

    def test_a_client_that_is_not_trusted(self):
        for keys in {}, store("keystore", "stranger.pem", PEM):
            self.assert_turned_down("SSL", {**TRUST, **keys}, "certificate")

    def test_a_source_logs_in_too(self):
        table = self.table("SASL_SSL", {**ADA, **TRUST}, "made-by-the-broker")
        self.assertEqual(self.rows(table + "INSERT INTO t VALUES (7); SELECT * FROM t"), [[7]])


if __name__ == "__main__":
    unittest.main()
