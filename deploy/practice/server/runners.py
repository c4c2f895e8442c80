"""Runner identity: registration, approval, nonces and tokens."""

import base64
import hashlib
import secrets
import uuid
from dataclasses import dataclass, field

from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey

from .clock import Clock
from .documents import Document
from .files import StoredFile, Uploads
from .generation import Generation
from .messages import JsonObject, Refusal

NONCE_SECONDS = 2 * 60
TOKEN_SECONDS = 12 * 60 * 60
MAX_TAGS = 16
MAX_TAG_LENGTH = 64


@dataclass(eq=False)
class Runner:
    fingerprint: str
    public_key: bytes = field(repr=False)
    tags: list[str]
    state: str  # pendingApproval, approved or revoked
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    problem_types: list[str] = field(default_factory=list)
    external: bool = False
    registrations: list[JsonObject] = field(default_factory=list, repr=False)
    files: dict[str, StoredFile] = field(default_factory=dict, repr=False)
    uploads: Uploads = field(default_factory=Uploads, repr=False)
    heartbeats: int = 0


@dataclass(frozen=True)
class Grant:
    """A nonce or a token."""

    runner: Runner
    expires_at: float
    secret: str = field(default_factory=lambda: base64.b64encode(secrets.token_bytes(32)).decode())


class Registry:
    def __init__(self, generation: Generation, clock: Clock, auto_approve: bool) -> None:
        self.runners: dict[str, Runner] = {}
        self._generation = generation
        self._clock = clock
        self._first_state = "approved" if auto_approve else "pendingApproval"
        self._nonces: dict[str, Grant] = {}
        self._tokens: dict[str, Grant] = {}

    def register(self, body: Document) -> Runner:
        body.text("name", longest=128)
        body.text("product")
        body.text("version", longest=64)
        problem_types = body.list_of("problemTypes", str)
        external = body.required("external", bool)
        tags = _read_tags(body) if self._generation.matches_tags else []
        public_key = _read_public_key(body)
        fingerprint = hashlib.sha256(public_key).hexdigest()

        if runner := self.runners.get(fingerprint):
            self._check_known_key(runner, body)
        else:
            runner = Runner(fingerprint, public_key, tags, self._first_state)
            self.runners[fingerprint] = runner
        runner.problem_types = problem_types
        runner.external = external
        runner.registrations.append(body.members)
        return runner

    def issue_nonce(self, fingerprint: str) -> Grant:
        if fingerprint not in self.runners:
            raise Refusal(404, "not_found", "no Runner has that fingerprint")
        nonce = Grant(self.runners[fingerprint], self._clock.now() + NONCE_SECONDS)
        self._nonces[nonce.secret] = nonce
        return nonce

    def issue_token(self, fingerprint: str, nonce: str, signature: str) -> Grant:
        runner = self._spend_nonce(nonce, fingerprint)
        _require_approval(runner)
        _verify(runner, nonce, signature)
        token = Grant(runner, self._clock.now() + TOKEN_SECONDS)
        self._tokens[token.secret] = token
        return token

    def authenticate(self, authorization: str) -> Runner:
        scheme, _, secret = authorization.partition(" ")
        token = self._tokens.get(secret) if scheme.lower() == "bearer" else None
        if token is None or token.expires_at <= self._clock.now():
            raise Refusal(401, "unauthenticated", "the token is missing, expired or forgotten")
        _require_approval(token.runner)
        return token.runner

    def forget_sessions(self) -> None:
        self._nonces.clear()
        self._tokens.clear()

    def _check_known_key(self, runner: Runner, body: Document) -> None:
        if runner.state == "revoked":
            raise Refusal(409, "runner.revoked", "this key is revoked for good")
        if self._generation.signs_registration:
            nonce = body.optional("nonce", str) or ""
            self._spend_nonce(nonce, runner.fingerprint)
            _verify(runner, nonce, body.optional("signature", str) or "")

    def _spend_nonce(self, secret: str, fingerprint: str) -> Runner:
        nonce = self._nonces.pop(secret, None)
        if nonce is None:
            raise Refusal(403, "runner.nonce.unknown", "the nonce was spent or never issued")
        if nonce.expires_at <= self._clock.now():
            raise Refusal(403, "runner.nonce.expired", "the nonce is too old")
        if nonce.runner.fingerprint != fingerprint:
            raise Refusal(403, "runner.nonce.mismatch", "the nonce is another key's")
        return nonce.runner


def _read_public_key(body: Document) -> bytes:
    try:
        public_key = base64.b64decode(body.text("publicKey"), validate=True)
    except ValueError as error:
        raise Refusal(422, "runner.key.malformed", "`publicKey` must be base64") from error
    if len(public_key) != 32:
        raise Refusal(422, "runner.key.length", "`publicKey` must hold 32 bytes")
    return public_key


def _read_tags(body: Document) -> list[str]:
    tags = body.list_of("tags", str) if "tags" in body.members else []
    well_formed = all(0 < len(tag) <= MAX_TAG_LENGTH and tag == tag.lower() for tag in tags)
    if len(tags) > MAX_TAGS or not well_formed:
        detail = f"`tags` takes {MAX_TAGS} lowercase names of up to {MAX_TAG_LENGTH} characters"
        raise Refusal(422, "validation_failed", detail)
    return tags


def _require_approval(runner: Runner) -> None:
    if runner.state != "approved":
        raise Refusal(403, "runner.notApproved", "this Runner lacks an administrator's approval")


def _verify(runner: Runner, nonce: str, signature: str) -> None:
    try:
        decoded = base64.b64decode(signature, validate=True)
        VerifyKey(runner.public_key).verify(nonce.encode(), decoded)
    except (BadSignatureError, ValueError) as error:
        raise Refusal(403, "runner.signature", "the key did not sign this nonce") from error
