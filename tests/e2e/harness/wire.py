"""Smart HTTP spoken by hand: for requests that git would not send, and for pushes without git's start-up cost."""
from . import objects
from .objects import NO_ID
from .programs import as_bytes, as_text
from .push import Push

FLUSH = b"0000"
DELIMITER = b"0001"
CAPABILITIES = "report-status side-band-64k"


def packet(content):
    content = as_bytes(content)
    return b"%04x" % (len(content) + 4) + content


def packets(data):
    """The contents of the pkt-lines in `data`, less flushes and delimiters."""
    at = 0
    while at < len(data):
        length = int(data[at:at + 4], 16)
        assert at + length <= len(data), "a pkt-line is cut short"
        if length >= 4:
            yield data[at + 4:at + length]
        at += max(length, 4)


def push_body(commands, pack=b"", options=(), capabilities=CAPABILITIES):
    """`commands` are (old id, new id, ref)."""
    lines = [" ".join(command) for command in commands]
    lines[0] += f"\0 {capabilities}{' push-options' if options else ''}"
    sections = [lines, options] if options else [lines]
    return b"".join(b"".join(map(packet, section)) + FLUSH for section in sections) + pack


def read_report(response):
    """The answer to a push that asked for the side band."""
    if response.status != 200:
        return Push(False, f"HTTP {response.status}\n{as_text(response.body)}")
    bands = {1: b"", 2: b"", 3: b""}
    for content in packets(response.body):
        bands[content[0]] += content[1:]
    report = [as_text(line).rstrip("\n") for line in packets(bands[1])]
    ok = report[:1] == ["unpack ok"] and len(report) > 1 and all(line.startswith("ok ") for line in report[1:])
    return Push(ok, as_text(bands[2] + bands[3]) + "\n".join(report))


class Wire:
    """Talks to `repo` as `user`; None is anonymous."""

    def __init__(self, repo, user):
        self.repo, self.user = repo, user

    def discover(self, service, headers=None):
        return self.repo.server.request("GET", f"/{self.repo.name}.git/info/refs?service=git-{service}", None,
                                        self.user, headers)

    def advertised(self, service="upload-pack"):
        """The (name, id) pairs of protocol v0's advertisement, `.have` lines included."""
        response = self.discover(service)
        assert response.status == 200, response.body
        lines = [as_text(line).partition("\0")[0].split() for line in packets(response.body)][1:]
        return [(name, id) for id, name in lines if id != NO_ID]

    def post(self, service, body, headers=None):
        headers = {"Content-Type": f"application/x-git-{service}-request"} | (headers or {})
        return self.repo.server.request("POST", f"/{self.repo.name}.git/git-{service}", body, self.user, headers)

    def push(self, commands, pack=b"", options=(), capabilities=CAPABILITIES):
        return read_report(self.post("receive-pack", push_body(commands, pack, options, capabilities)))

    def propose_pack(self, head, pack, *options, ref=None):
        return self.push([(NO_ID, head, ref or f"refs/for/{self.repo.trunk}")], pack, ["json", *options])

    def propose(self, entries, *options, ref=None):
        """Proposes the commit that comes first in `entries`, as `objects.revision` gives them."""
        return self.propose_pack(entries[0].id, objects.pack(entries), *options, ref=ref)

    def can_fetch(self, object_id):
        """Whether protocol v2, which serves objects by id, hands this one out."""
        body = packet("command=fetch\n") + DELIMITER + packet(f"want {object_id}\n") + packet("done\n") + FLUSH
        response = self.post("upload-pack", body, {"Git-Protocol": "version=2"})
        return response.status == 200 and b"PACK" in response.body
