"""The practice Server keeps the contract, and breaks it in just the ways that a test asks for."""

import base64
import hashlib
import http.client
import json
import ssl
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlsplit

import pytest
from nacl.signing import SigningKey

from practice.server import GENERATIONS, PracticeServer, faults

PACKAGE = b"the bytes of a package"
ACCEPTED = {"score": 100, "maxScore": 100.0, "verdict": "Accepted", "runnerVersion": "1"}
FAILURE = {"infrastructureFailure": True, "failureReason": "the judge is down"}

since_0_1 = pytest.mark.parametrize("generation", ["0.1", "0.2"])
only_0_0 = pytest.mark.parametrize("generation", ["0.0"])
only_0_2 = pytest.mark.parametrize("generation", ["0.2"])


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    content: bytes

    def __getitem__(self, member):
        return json.loads(self.content)[member]

    @property
    def refusal(self):
        assert self.headers.get_content_type() == "application/problem+json"
        return self.status, self["code"]


class Client:
    """The least that can act as a Runner."""

    def __init__(self, connection):
        self.connection = connection
        self.key = SigningKey.generate()
        self.fingerprint = hashlib.sha256(bytes(self.key.verify_key)).hexdigest()
        self.token = ""

    def send(self, method, path, content=None, headers=()):
        headers = {"Authorization": f"Bearer {self.token}", **dict(headers)}
        self.connection.request(method, "/api/v1" + path, content, headers)

    def receive(self):
        response = self.connection.getresponse()
        return Answer(response.status, response.headers, response.read())

    def get(self, path, headers=()):
        self.send("GET", path, headers=headers)
        return self.receive()

    def post_bytes(self, path, content, content_type="application/json"):
        self.send("POST", "/runner" + path, content, {"Content-Type": content_type})
        return self.receive()

    def post(self, path, **body):
        return self.post_bytes(path, json.dumps(body))

    def register(self, **changes):
        body = {
            "name": "test",
            "product": "test",
            "version": "1",
            "publicKey": base64.b64encode(bytes(self.key.verify_key)).decode(),
            "problemTypes": ["standard-io@1"],
            "external": False,
        }
        return self.post("/register", **{**body, **changes})

    def proof(self):
        nonce = self.post("/auth/challenge", fingerprint=self.fingerprint)["nonce"]
        signature = self.key.sign(nonce.encode()).signature
        return {"nonce": nonce, "signature": base64.b64encode(signature).decode()}

    def ask_for_token(self, proof):
        return self.post("/auth/token", fingerprint=self.fingerprint, **proof)

    def log_in(self):
        self.token = self.ask_for_token(self.proof())["token"]

    def claim(self, **body):
        return self.post("/jobs/claim", **body)

    def on_job(self, claim, action, **body):
        body = {"leaseToken": claim["leaseToken"], **body}
        return self.post(f"/jobs/{claim['jobId']}/{action}", **body)

    def claim_trial(self):
        return self.post("/trials/claim", leaseSeconds=60)

    def on_trial(self, claim, action, **body):
        body = {"leaseToken": claim["leaseToken"], **body}
        return self.post(f"/trials/{claim['trialId']}/{action}", **body)

    def download(self, file_id, headers=()):
        return self.get(f"/runner/files/{file_id}", headers)

    def upload(self, content, file_name="log.txt", sha256=None):
        form = (
            '--edge\r\nContent-Disposition: form-data; name="sha256"\r\n\r\n'
            f"{sha256 or hashlib.sha256(content).hexdigest()}\r\n"
            f'--edge\r\nContent-Disposition: form-data; name="file"; filename="{file_name}"\r\n'
            "Content-Type: text/plain\r\n\r\n"
        ).encode() + content + b"\r\n--edge--\r\n"
        return self.post_bytes("/files", form, "multipart/form-data; boundary=edge")


@pytest.fixture(params=GENERATIONS)
def generation(request):
    return request.param


@pytest.fixture
def options():
    return {}


@pytest.fixture
def server(generation, options):
    with PracticeServer(generation, **options) as server:
        yield server


@pytest.fixture
def new_client(server):
    with ExitStack() as connections:
        def connect():
            connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=30)
            connections.callback(connection.close)
            return Client(connection)

        yield connect


@pytest.fixture
def new_runner(server, new_client):
    def enrol(**registration):
        client = new_client()
        server.approve(client.register(**registration)["fingerprint"])
        client.log_in()
        return client

    return enrol


@pytest.fixture
def runner(new_runner):
    return new_runner()


@pytest.fixture
def background():
    with ThreadPoolExecutor() as executor:
        yield executor.submit


def submit(server, package=PACKAGE, **options):
    return server.submit(b"print(3)", "main.py", "python3", package, **options)


def seconds_left(answer):
    moment = datetime.fromisoformat(answer["leaseExpiresAt"][:26] + "+00:00")
    return moment.timestamp() - time.time()


class TestConformance:
    def test_the_sequence(self, server, new_client):
        client = new_client()
        assert client.register()["state"] == "pendingApproval"
        assert client.ask_for_token(client.proof()).refusal == (403, "runner.notApproved")

        server.approve(client.fingerprint)
        proof = client.proof()
        client.token = client.ask_for_token(proof)["token"]
        assert client.ask_for_token(proof).refusal == (403, "runner.nonce.unknown")

        job, other = submit(server), submit(server, b"another package")
        claim = client.claim()
        assert claim["jobId"] == job.id
        assert claim["props"] == {"type": "standard-io@1", "language": "python3"}
        assert claim["packageSha256"] == hashlib.sha256(PACKAGE).hexdigest()
        assert client.download(claim["packageFileId"]).content == PACKAGE
        assert client.download(other.package.id).refusal == (404, "not_found")

        first = client.on_job(claim, "report", **ACCEPTED)
        again = client.on_job(claim, "report", **ACCEPTED)
        assert (first["state"], first["duplicate"]) == ("completed", False)
        assert (again["resultId"], again["duplicate"]) == (first["resultId"], True)
        assert job.reports == [job.result]

        lost = client.claim()
        server.expire_lease(other)
        assert client.on_job(lost, "report", **ACCEPTED).refusal == (403, "runner.lease.stale")
        redelivery = client.claim()
        assert redelivery["jobId"] == lost["jobId"]
        assert other.lease_tokens == [lost["leaseToken"], redelivery["leaseToken"]]

    @since_0_1
    def test_three_releases_give_the_delivery_back(self, server, runner):
        job = submit(server)
        for deliveries in (0, 0, 0, 1):
            assert runner.on_job(runner.claim(), "release").status == 204
            assert (job.state, job.deliveries) == ("queued", deliveries)

    @since_0_1
    def test_a_waiting_claim_gets_a_later_submission(self, server, runner, background):
        claim = background(runner.claim, waitSeconds=25)
        server.wait_for(lambda: server.open_claims)
        job = submit(server)
        assert claim.result(timeout=5)["jobId"] == job.id

    @since_0_1
    def test_an_empty_claim_lasts_until_its_deadline(self, runner):
        started = time.monotonic()
        assert runner.claim(waitSeconds=1).status == 204
        assert time.monotonic() - started >= 1

    @since_0_1
    def test_a_failure_is_requeued_until_the_deliveries_run_out(self, server, runner):
        job = submit(server)
        for _ in range(4):
            claim = runner.claim()
            answer = runner.on_job(claim, "report", **FAILURE)
            assert json.loads(answer.content) == {"state": "queued", "duplicate": False}
            assert runner.on_job(claim, "report", **FAILURE).refusal == (403, "runner.lease.stale")
        assert runner.on_job(runner.claim(), "report", **FAILURE)["state"] == "failed"
        assert (job.deliveries, job.failure_reason) == (5, "the judge is down")

    @only_0_0
    def test_the_oldest_server_has_none_of_the_four(self, server, runner):
        assert runner.claim(waitSeconds=300).status == 204
        submit(server)
        claim = runner.claim()
        assert runner.on_job(claim, "release").refusal == (404, "not_found")
        assert runner.on_job(claim, "report", **FAILURE)["state"] == "failed"
        assert runner.on_job(claim, "report", **FAILURE)["duplicate"] is True


class TestIdentity:
    def test_a_known_key_must_sign_since_0_1(self, server, runner):
        assert runner.register().status == (200 if server.generation == "0.0" else 403)
        assert runner.register(problemTypes=["uva@1"], **runner.proof())["state"] == "approved"
        assert server.runners[0].problem_types == ["uva@1"]

    @only_0_2
    @pytest.mark.parametrize("change, code", [
        ({"publicKey": "not base64"}, "runner.key.malformed"),
        ({"publicKey": "AAAA"}, "runner.key.length"),
        ({"name": "n" * 129}, "validation_failed"),
        ({"tags": ["Upper"]}, "validation_failed"),
    ])
    def test_a_bad_registration_is_refused(self, new_client, change, code):
        assert new_client().register(**change).refusal == (422, code)

    def test_a_bad_proof_is_refused(self, server, runner, new_runner):
        forged = {**runner.proof(), "signature": runner.proof()["signature"]}
        assert runner.ask_for_token(forged).refusal == (403, "runner.signature")
        assert runner.ask_for_token(new_runner().proof()).refusal == (403, "runner.nonce.mismatch")
        old = runner.proof()
        server.advance_clock(121)
        assert runner.ask_for_token(old).refusal == (403, "runner.nonce.expired")

    def test_a_token_lasts_twelve_hours(self, server, runner):
        server.advance_clock(12 * 3600 + 1)
        assert runner.claim().refusal == (401, "unauthenticated")

    def test_revocation(self, server, runner):
        server.revoke(runner.fingerprint)
        assert runner.claim().refusal == (403, "runner.notApproved")
        assert runner.register(**runner.proof()).refusal == (409, "runner.revoked")

    def test_an_outage_forgets_tokens_but_not_leases(self, server, runner):
        submit(server)
        claim = runner.claim()
        server.stop()
        runner.connection.close()
        with pytest.raises(ConnectionRefusedError):
            runner.connection.connect()
        server.start()
        assert runner.on_job(claim, "lease").refusal == (401, "unauthenticated")
        runner.log_in()
        assert runner.on_job(claim, "lease").status == 200


class TestQueue:
    def test_type_and_external_must_match(self, server, runner, new_runner):
        submit(server, problem_type="uva@1")
        external = submit(server, None, external=True)
        assert runner.claim().status == 204
        claim = new_runner(external=True).claim()
        assert (claim["jobId"], claim["packageFileId"]) == (external.id, "")

    @since_0_1
    def test_tags_must_intersect(self, server, runner, new_runner):
        job = submit(server, tags=["lab-a", "lab-b"])
        assert runner.claim().status == 204
        assert new_runner(tags=["lab-b"]).claim()["jobId"] == job.id

    @since_0_1
    def test_an_abandoned_claim_takes_no_job(self, server, runner):
        json_body = {"Content-Type": "application/json"}
        runner.send("POST", "/runner/jobs/claim", '{"waitSeconds": 25}', json_body)
        server.wait_for(lambda: server.open_claims)
        runner.connection.close()
        job = submit(server)
        server.wait_for(lambda: not server.open_claims)
        assert job.lease_tokens == []

    def test_a_lease_is_clamped_and_never_shortened(self, server, runner):
        submit(server)
        claim = runner.claim(leaseSeconds=1)
        assert 50 < seconds_left(claim) <= 60
        assert 3590 < seconds_left(runner.on_job(claim, "lease", leaseSeconds=9999)) <= 3600
        assert 3590 < seconds_left(runner.on_job(claim, "lease", leaseSeconds=60))

    @pytest.mark.parametrize("options", [{"lease_seconds": 0.1, "clock_offset": -3600}])
    def test_a_short_lease_is_collected(self, server, runner):
        job = submit(server)
        assert -3610 < seconds_left(runner.claim()) < -3599
        server.wait_for(lambda: job.state == "queued")

    def test_lost_claims_are_forgiven_three_times_since_0_1(self, server, runner):
        job = submit(server)
        while runner.claim().status == 200:
            server.expire_lease(job)
        assert (job.state, job.deliveries) == ("failed", 5)
        assert len(job.lease_tokens) == (5 if server.generation == "0.0" else 8)

    def test_the_refusals_on_a_job(self, server, runner, new_runner):
        job = submit(server)
        claim = runner.claim()
        assert new_runner().on_job(claim, "progress").refusal == (403, "runner.lease.foreign")
        server.cancel(job)
        assert runner.on_job(claim, "progress").refusal == (409, "job.state")
        server.forget(job)
        assert runner.on_job(claim, "progress").refusal == (404, "not_found")

    @pytest.mark.parametrize("path", ["/jobs/leases", "/jobs/releases"])
    def test_only_0_2_has_batches(self, server, runner, path):
        assert runner.post(path, jobs=[]).status == (200 if server.generation == "0.2" else 404)

    @only_0_2
    def test_a_batch_answers_for_each_job(self, server, runner):
        job = submit(server)
        held = {"jobId": job.id, "leaseToken": runner.claim()["leaseToken"]}
        unknown = {**held, "jobId": str(uuid.uuid4())}
        refused, renewed = runner.post("/jobs/leases", jobs=[held, unknown])["results"]
        assert refused == {"jobId": unknown["jobId"], "code": "not_found"}
        assert seconds_left(renewed) > 0
        assert runner.post("/jobs/leases", jobs=[held] * 513).refusal == (422, "runner.batch.size")
        assert runner.post("/jobs/releases", jobs=[held])["results"] == [{"jobId": job.id}]
        assert (job.state, job.renewals) == ("queued", 1)

    def test_maintenance(self, server, runner):
        submit(server), submit(server)
        claim = runner.claim()
        server.set_maintenance("draining")
        assert runner.claim().status == 204
        assert runner.register(**runner.proof()).refusal == (503, "server.maintenance")
        assert runner.on_job(claim, "lease").status == 200
        server.set_maintenance("closed")
        assert runner.on_job(claim, "lease").refusal == (503, "server.maintenance")
        assert runner.get("/health")["maintenance"]["level"] == "closed"
        server.set_maintenance(None)
        assert runner.claim().status == 200


@only_0_2
class TestDocumentsAndFiles:
    @pytest.mark.parametrize("content", [
        b'{"waitSeconds": null}', b'{"waitSeconds": "1"}', b'{"a": "\xff"}', rb'{"a": "\ud800"}',
        b'{"a": NaN}', b"[]", b"{",
    ])
    def test_bad_json_is_refused(self, runner, content):
        assert runner.post_bytes("/jobs/claim", content).status == 400

    @pytest.mark.parametrize("change, code", [
        ({"leaseToken": "nonsense"}, "runner.lease.malformed"),
        ({"verdict": " "}, "result.verdict.missing"),
        ({"verdict": "v" * 65}, "result.verdict.tooLong"),
        ({"extra": {}}, "opaque.notAnObject"),
        ({"props": [1]}, "opaque.notAnObject"),
        ({"extra": {"escaped": "<" * 400}}, "opaque.tooLarge"),
    ])
    def test_a_bad_report_is_refused(self, server, runner, change, code):
        job = submit(server)
        answer = runner.on_job(runner.claim(), "report", **{**ACCEPTED, **change})
        assert (answer.refusal, job.state) == ((422, code), "running")

    def test_ranges_of_a_package_on_disk(self, server, runner, tmp_path):
        (tmp_path / "package.zip").write_bytes(PACKAGE)
        submit(server, tmp_path / "package.zip")
        claim = runner.claim()
        part = runner.download(claim["packageFileId"], {"Range": "bytes=4-8"})
        assert (part.status, part.content) == (206, b"bytes")
        assert part.headers["ETag"] == f'"{claim["packageSha256"]}"'
        assert runner.download(claim["packageFileId"], {"Range": "bytes=99-"}).status == 416

    def test_an_uncollected_lease_reads_again_once_renewed(self, server, runner):
        job = submit(server)
        claim = runner.claim()
        server.expire_lease(job, collect=False)
        assert runner.download(job.source.id).status == 404
        runner.on_job(claim, "lease")
        assert runner.download(job.source.id).content == b"print(3)"

    def test_a_bad_upload_is_refused(self, runner):
        assert runner.upload(b"").refusal == (422, "file.required")
        assert runner.upload(b"text", file_name="").refusal == (422, "file.required")
        assert runner.upload(b"text", sha256="0" * 64).refusal == (422, "checksum_mismatch")
        runner.send("POST", "/runner/files", headers={"Content-Length": str(1 << 30)})
        assert runner.receive().refusal == (413, "payload_too_large")

    def test_an_upload_and_a_name_are_each_attached_once(self, server, runner, new_runner):
        job = submit(server)
        claim = runner.claim()

        def attach(upload):
            return runner.on_job(claim, "files", fileId=upload["id"], name="log")

        upload = runner.upload(b"first\r\n\xff")
        assert attach(upload).status == 204
        assert attach(upload).refusal == (422, "file.missing")
        assert attach(new_runner().upload(b"foreign")).refusal == (422, "file.missing")
        assert attach(runner.upload(b"second")).refusal == (409, "attempt.file.duplicate")
        log = job.attachments["log"]
        assert log.content == b"first\r\n\xff"
        assert (log.file_name, log.content_type) == ("log.txt", "text/plain")

    def test_a_file_on_the_runner_is_replaced(self, server, runner):
        for content in (b"old", b"new"):
            runner.post("/files/attach", fileId=runner.upload(content)["id"], name="pool")
        assert server.runners[0].files["pool"].content == b"new"

    def test_a_chunked_request_is_read(self, server, runner):
        runner.post_bytes("/jobs/claim", iter([b'{"leaseSec', b'onds": 90}']))
        assert [call.body for call in server.calls_to("claim")] == [{"leaseSeconds": 90}]


@only_0_2
class TestFaults:
    def test_a_refusal_lasts_for_its_count(self, server, runner):
        server.inject("claim", faults.Refuse(429, "busy", retry_after=7), times=2)
        assert runner.claim().refusal == (429, "busy")
        assert runner.claim().headers["Retry-After"] == "7"
        runner.claim()
        assert [call.status for call in server.calls_to("claim")] == [429, 429, 204]

    def test_a_proxy_page_lasts_until_cleared(self, server, runner):
        injection = server.inject("*", faults.ProxyPage(200), times=None)
        assert runner.claim().headers["Content-Type"] == "text/html"
        assert runner.get("/health").headers["Content-Type"] == "text/html"
        injection.clear()
        assert runner.claim().status == 204

    def test_a_raw_body_for_chosen_calls(self, server, runner):
        server.inject("claim", faults.RawBody(b"\xff"), when=lambda call: bool(call.body))
        assert runner.claim().status == 204
        assert runner.claim(leaseSeconds=60).content == b"\xff"

    @pytest.mark.parametrize("fault, error, state", [
        (faults.DropRequest(), http.client.RemoteDisconnected, "queued"),
        (faults.DropAnswer(), http.client.RemoteDisconnected, "running"),
        (faults.CutOffBody(), http.client.IncompleteRead, "running"),
    ])
    def test_a_broken_connection(self, server, runner, fault, error, state):
        job = submit(server)
        server.inject("claim", fault)
        with pytest.raises(error):
            runner.claim()
        assert job.state == state

    def test_an_endless_body(self, server, runner):
        server.inject("health", faults.EndlessBody())
        runner.send("GET", "/health")
        assert len(runner.connection.getresponse().read(8 << 20)) == 8 << 20

    def test_a_corrupt_file(self, server, runner):
        submit(server)
        server.inject("download", faults.CorruptBody())
        content = runner.download(runner.claim()["packageFileId"]).content
        assert len(content) == len(PACKAGE) and content != PACKAGE

    @pytest.mark.parametrize("after_handling, state", [(False, "queued"), (True, "running")])
    def test_a_held_call(self, server, runner, background, after_handling, state):
        job = submit(server)
        hold = faults.Hold(after_handling)
        server.inject("claim", hold)
        claim = background(runner.claim)
        server.wait_for(lambda: hold.held)
        assert (job.state, claim.done()) == (state, False)
        hold.release()
        assert claim.result()["jobId"] == job.id


class TestTrials:
    def test_one_is_claimed_renewed_and_measured(self, server, runner):
        trial = server.submit_trial(PACKAGE)
        assert runner.claim().status == 204
        claim = runner.claim_trial()
        assert runner.claim_trial().status == 204
        assert claim["packageSha256"] == hashlib.sha256(PACKAGE).hexdigest()
        assert runner.download(claim["packageFileId"]).content == PACKAGE
        renewed = runner.on_trial(claim, "lease", leaseSeconds=600)
        assert renewed["leaseExpiresAt"] > claim["leaseExpiresAt"] and trial.renewals == 1

        assert not runner.on_trial(claim, "report", measurement='{"measured": []}')["duplicate"]
        assert runner.on_trial(claim, "report", failureReason="late")["duplicate"]
        assert (trial.state, trial.measurement) == ("completed", {"measured": []})
        assert runner.download(claim["packageFileId"]).status == 404

    @only_0_2
    def test_a_failure_is_final_and_a_measurement_is_json_in_a_string(self, server, runner):
        trial = server.submit_trial(PACKAGE)
        claim = runner.claim_trial()
        assert runner.on_trial(claim, "report", measurement={"measured": []}).status == 400
        assert runner.on_trial(claim, "report", measurement="fast").status == 422
        assert runner.on_trial(claim, "report", failureReason=" no model ")["state"] == "failed"
        assert (trial.finished, trial.failure_reason) == (True, "no model")

    @only_0_2
    def test_who_gets_none(self, server, runner, new_runner):
        server.submit_trial(PACKAGE)
        assert new_runner(external=True).claim_trial().status == 204
        assert new_runner(problemTypes=["quiz@1"]).claim_trial().status == 204
        server.set_maintenance("draining")
        assert runner.claim_trial().status == 204

    @only_0_2
    def test_the_fifth_lost_lease_fails_it(self, server, runner, new_runner):
        trial = server.submit_trial(PACKAGE)
        stranger = new_runner()
        for _ in range(5):
            claim = runner.claim_trial()
            assert stranger.on_trial(claim, "lease").refusal == (403, "runner.lease.foreign")
            server.expire_lease(trial)
            assert runner.on_trial(claim, "lease").refusal == (403, "runner.lease.stale")
        assert trial.state == "failed"


def test_tls(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=practice",
         "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
        check=True, capture_output=True,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with PracticeServer(auto_approve=True, tls=tls) as server:
        address = urlsplit(server.url).netloc
        with pytest.raises(ssl.SSLCertVerificationError):
            http.client.HTTPSConnection(address).connect()
        trust = ssl.create_default_context(cafile=certificate)
        client = Client(http.client.HTTPSConnection(address, context=trust))
        assert client.register()["state"] == "approved"
        client.connection.close()
