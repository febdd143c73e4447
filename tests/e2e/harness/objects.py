"""Git objects and packs made by hand, so that a test can also make those that git would not."""
import hashlib
import itertools
import struct
import zlib
from dataclasses import dataclass

from .programs import as_bytes

NO_ID = "0" * 40
PACK_TYPES = {"commit": 1, "tree": 2, "blob": 3, "tag": 4, "ofs-delta": 6, "ref-delta": 7}

_seconds = itertools.count(1_700_000_000)


def next_date():
    """Commits that share an author date can count as amended copies, so each gets its own."""
    return f"{next(_seconds)} +0000"


def numbered(count, edits=None):
    """A text of `count` distinct lines. `edits` maps a line's number to what replaces it, line ends included."""
    return "".join((edits or {}).get(number, f"row {number}\n") for number in range(1, count + 1))


@dataclass(frozen=True)
class Entry:
    """A value in a `files` mapping that is no ordinary file. Text or bytes is a file, and None a deletion."""
    mode: str
    content: str


def executable(content):
    return Entry("100755", content)


def symlink(target):
    return Entry("120000", target)


def submodule(commit_id):
    return Entry("160000", commit_id)


def as_entry(value):
    return value if isinstance(value, Entry) else Entry("100644", value)


@dataclass(frozen=True)
class GitObject:
    kind: str
    data: bytes

    @property
    def id(self):
        return hashlib.sha1(f"{self.kind} {len(self.data)}\0".encode() + self.data).hexdigest()


def blob(content):
    return GitObject("blob", as_bytes(content))


def tree(*entries):
    """Takes (mode, name, id) entries, and keeps their order."""
    return GitObject("tree", b"".join(as_bytes(f"{mode} {name}\0") + bytes.fromhex(id) for mode, name, id in entries))


def tree_entries(data):
    while data:
        label, _, data = data.partition(b"\0")
        mode, _, name = label.partition(b" ")
        yield mode.decode(), name, data[:20].hex()
        data = data[20:]


def commit(tree_id, *parents, message="A change\n", author=None, headers=""):
    person = f"tester <tester@example.com> {next_date()}"
    links = "".join(f"parent {parent}\n" for parent in parents)
    return GitObject("commit", as_bytes(
        f"tree {tree_id}\n{links}author {author or person}\ncommitter {person}\n{headers}\n{message}"))


def snapshot(files):
    """Every object of a tree that holds `files`, the root first."""
    objects, entries, folders = [], [], {}
    for path, value in files.items():
        name, slash, rest = path.partition("/")
        entry = as_entry(value)
        if slash:
            folders.setdefault(name, {})[rest] = value
        elif entry.mode == "160000":
            entries.append((entry.mode, name, entry.content))
        else:
            objects.append(blob(entry.content))
            entries.append((entry.mode, name, objects[-1].id))
    for name, inside in folders.items():
        below = snapshot(inside)
        objects += below
        entries.append(("40000", name, below[0].id))
    entries.sort(key=lambda entry: as_bytes(entry[1] + ("/" if entry[0] == "40000" else "")))
    return list(dict.fromkeys([tree(*entries), *objects]))


def revision(files, *parents, **fields):
    """Every object of a commit whose whole tree is `files`, the commit first."""
    objects = snapshot(files)
    return [commit(objects[0].id, *parents, **fields), *objects]


def _base128(number):
    digits = bytearray()
    while number >= 0x80:
        digits.append(0x80 | number & 0x7f)
        number >>= 7
    return bytes(digits) + bytes([number])


def pack_entry(kind, data, base=b"", size=None):
    """`kind` is a name or a type number; `size` is what the entry claims to inflate to."""
    size = len(data) if size is None else size
    first = PACK_TYPES.get(kind, kind) << 4 | size & 0xf
    header = bytes([first | 0x80]) + _base128(size >> 4) if size >> 4 else bytes([first])
    return header + base + zlib.compress(data, 1)


def delta(base_size, result_size, instructions):
    return _base128(base_size) + _base128(result_size) + instructions


def append_delta(base, suffix):
    """A delta that copies all of `base` (under 16 MiB) and adds `suffix` (under 128 bytes)."""
    copy = b"\xf0" + len(base).to_bytes(3, "little")
    return delta(len(base), len(base) + len(suffix), copy + bytes([len(suffix)]) + suffix)


def ref_delta(base_id, data):
    return pack_entry("ref-delta", data, bytes.fromhex(base_id))


def ofs_delta(distance, data):
    """A delta against the entry that starts `distance` bytes before this one."""
    encoded = [distance & 0x7f]
    while distance := distance >> 7:
        distance -= 1
        encoded.insert(0, 0x80 | distance & 0x7f)
    return pack_entry("ofs-delta", data, bytes(encoded))


def pack(entries, count=None, version=2):
    """Takes objects and ready-made entries."""
    parts = [pack_entry(entry.kind, entry.data) if isinstance(entry, GitObject) else entry for entry in entries]
    body = b"PACK" + struct.pack(">II", version, len(parts) if count is None else count) + b"".join(parts)
    return body + hashlib.sha1(body).digest()
