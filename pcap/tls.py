"""Turns the records and messages of a TLS connection into steps, and into what the two ends agreed on."""

from . import messages, names, tls13
from .transcript import Transcript

CHANGE_CIPHER_SPEC, ALERT, HANDSHAKE, APPLICATION_DATA, HEARTBEAT = range(20, 25)
CLIENT_HELLO, SERVER_HELLO, CERTIFICATE, SERVER_KEY_EXCHANGE = 1, 2, 11, 12
MAX_ALERTS = 8

# A handshake message's name, and its step when the server sends it and when the client does.
MESSAGES: dict[int, tuple[str, str | None, str | None]] = {
    0: ("HelloRequest", None, None),
    1: ("ClientHello", None, "client_hello"),
    2: ("ServerHello", "server_hello", None),
    4: ("NewSessionTicket", "new_session_ticket", None),
    5: ("EndOfEarlyData", None, None),
    6: ("HelloRetryRequest", "hello_retry_request", None),
    8: ("EncryptedExtensions", "encrypted_extensions", None),
    11: ("Certificate", "certificate", "client_certificate_message"),
    12: ("ServerKeyExchange", "server_key_exchange", None),
    13: ("CertificateRequest", "certificate_request", None),
    14: ("ServerHelloDone", "server_hello_done", None),
    15: ("CertificateVerify", "certificate_verify", "client_certificate_verify"),
    16: ("ClientKeyExchange", None, "client_key_exchange"),
    20: ("Finished", "server_finished", "client_finished"),
    22: ("CertificateStatus", None, None),
    25: ("CompressedCertificate", "certificate", "client_certificate_message"),
}
_RETRY = 6
_FULL_HANDSHAKE = frozenset(("certificate", "server_key_exchange", "server_hello_done", "client_key_exchange"))
_NO_HELLO = messages.ServerHello()


class TlsSession:
    __slots__ = (
        *("alerts", "certificate_bytes", "client_certificate", "encrypted", "group", "hello", "lost"),
        *("offered_session", "opening", "signature", "unread_ns"),
    )

    def __init__(self) -> None:
        self.encrypted = [False, False]  # for each side: has it changed cipher?
        self.lost = [False, False]  # for each side: is a header missing from the capture?
        self.unread_ns = 0  # the time of the latest bytes whose record's header is missing
        self.offered_session = b""
        self.hello = _NO_HELLO
        self.group: str | None = None
        self.signature: str | None = None
        self.certificate_bytes: int | None = None
        self.client_certificate: bool | None = None
        self.alerts: tuple[str, ...] = ()
        self.opening: list[tls13.Record] | None = []  # encrypted records that are yet to be told apart

    def message(self, transcript: Transcript, side: int, message: bytes, time_ns: int) -> None:
        kind, steps = message[0], transcript.steps
        if kind in (CLIENT_HELLO, SERVER_HELLO):
            if not messages.is_hello(message):
                return
            kind = self._hello(transcript, side, message)
        elif transcript.asker is None or kind not in MESSAGES:
            return  # the capture began too late to say whether this is even plain text
        from_client = side == transcript.asker
        if kind == CERTIFICATE and len(message) >= 7:
            size = int.from_bytes(message[4:7])
            if from_client:
                self.client_certificate = size > 0
            else:
                self.certificate_bytes = size
        elif kind == SERVER_KEY_EXCHANGE:
            self.group, self.signature = messages.server_key_exchange(message, self.hello)
        name, server_step, client_step = MESSAGES[kind]
        step = client_step if from_client else server_step
        if step == "client_hello" and step in steps:
            step = "second_client_hello"
        if step:
            steps.setdefault(step, time_ns)
        if transcript.labels is not None:
            transcript.labels.append(name)

    def _hello(self, transcript: Transcript, side: int, message: bytes) -> int:
        if "client_hello" not in transcript.steps and "server_hello" not in transcript.steps:
            transcript.forget_data()
        if message[0] == CLIENT_HELLO:
            transcript.asker = side
            self.offered_session = messages.session_id(message)
            return CLIENT_HELLO
        transcript.asker = 1 - side
        hello = messages.server_hello(message)
        if "server_hello" not in transcript.steps:
            self.hello, self.group = hello, hello.group
        return _RETRY if hello.retry else SERVER_HELLO

    def change_cipher_spec(self, transcript: Transcript, side: int, time_ns: int) -> None:
        transcript.label("ChangeCipherSpec")
        # In 1.3 it changes nothing, and may even come before the ServerHello, with early data.
        awaits_hello = self.hello is _NO_HELLO and "client_key_exchange" not in transcript.steps
        self.encrypted[side] = self.hello.version != "1.3" and not (awaits_hello and "client_hello" in transcript.steps)
        if transcript.asker is not None:
            step = "client_change_cipher_spec" if side == transcript.asker else "server_change_cipher_spec"
            transcript.steps.setdefault(step, time_ns)

    def encrypted_handshake(self, transcript: Transcript, side: int, time_ns: int) -> None:
        step = "client_finished" if side == transcript.asker else "server_finished"
        if transcript.asker is None or step in transcript.steps:
            transcript.label("encrypted handshake")
        else:
            transcript.steps[step] = time_ns
            transcript.label("Finished")

    def alert(self, transcript: Transcript, description: int | None, time_ns: int) -> None:
        name = "encrypted" if description is None else names.alert(description)
        transcript.steps.setdefault("alert", time_ns)
        transcript.label(f"Alert ({name})")
        self.alerts = (*self.alerts, name)[:MAX_ALERTS]

    def application_data(self, transcript: Transcript, side: int, size: int, time_ns: int) -> None:
        version = self.hello.version
        if version != "1.3" and (version or self.opening is None or "client_hello" not in transcript.steps):
            transcript.encrypted_data(side, time_ns)
            transcript.label("application data")
        elif self.opening is None:
            self._after_handshake(transcript, side, size, time_ns)
        else:
            self.opening.append(tls13.Record(side == transcript.asker, size, time_ns))
            if transcript.labels is not None:
                transcript.label(tls13.label(self.opening, self.hello, transcript.steps.get("server_hello")))
            if len(self.opening) == tls13.MAX_OPENING_RECORDS:
                self._settle(transcript)

    def _after_handshake(self, transcript: Transcript, side: int, size: int, time_ns: int) -> None:
        if size == tls13.alert_bytes(self.hello):
            self.alert(transcript, None, time_ns)
            return
        if side == transcript.asker or transcript.requests:  # what the server sends unasked is taken for tickets
            transcript.encrypted_data(side, time_ns)
        transcript.label("encrypted data")

    def _settle(self, transcript: Transcript) -> None:
        records, self.opening = self.opening or [], None
        labels, transcript.labels = transcript.labels, None  # these records have had theirs
        client = transcript.asker or 0
        if self.hello.version == "1.3":
            opening = tls13.infer(records, self.hello, transcript.steps.get("server_hello"))
            if not any(self.lost):
                transcript.steps.update(opening.steps)
                self.client_certificate = opening.client_certificate
            for from_client, size, time_ns in opening.rest:
                self._after_handshake(transcript, client if from_client else 1 - client, size, time_ns)
        else:
            for from_client, _, time_ns in records:
                transcript.encrypted_data(client if from_client else 1 - client, time_ns)
        transcript.labels = labels

    def finish(self, transcript: Transcript) -> bool | None:
        """Draws the conclusions that had to wait for the end, and returns whether the session was resumed."""
        if self.opening:
            self._settle(transcript)
        steps = transcript.steps
        if "last_data" in steps and self.unread_ns > steps["last_data"]:
            steps["last_data"] = self.unread_ns
        if self.hello.version == "1.3":
            steps.pop("response", None)  # it cannot be told from a session ticket
            return self.hello.pre_shared_key if "server_hello" in steps else None
        if "server_hello" not in steps:
            return None
        resumed = self._resumed(steps)
        if self.client_certificate is None and (resumed or "client_key_exchange" in steps):
            self.client_certificate = None if "client_certificate_message" in steps else False
        return resumed

    def _resumed(self, steps: dict[str, int]) -> bool | None:
        if not _FULL_HANDSHAKE.isdisjoint(steps):
            return False
        if self.offered_session and self.offered_session == self.hello.session_id:
            return True
        return True if "server_change_cipher_spec" in steps and not any(self.lost) else None
