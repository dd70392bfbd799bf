"""An editor's buffers, on top of pytest-lsp's client."""

import asyncio
import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.uris import to_fs_path
from pytest_lsp import LanguageClient

FLOW, LIBRARY, PROMPT = "shop.yaml", "shared/common.yaml", "prompts/answer.md"
TEST, EVAL = "shop.test.yaml", "shop.eval.yaml"
CURSOR = "‸"

Finding = tuple[int, int, str, str, str]  # line, UTF-16 column, severity, code, message


def position(before: str) -> types.Position:
    """Returns the place at the end of a text."""
    lines = before.split("\n")
    return types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)


def offset(text: str, place: types.Position) -> int:
    lines = text.split("\n")
    within = lines[place.line].encode("utf-16-le")[: 2 * place.character].decode("utf-16-le")
    return sum(len(line) + 1 for line in lines[: place.line]) + len(within)


async def eventually(condition: Callable[[], object]) -> None:
    """Waits for what the server pushes. The caller asserts it, which shows what came instead."""
    for _ in range(6000):
        if condition():
            return
        await asyncio.sleep(0.005)


class Editor:
    """Nothing that it types is saved."""

    def __init__(self, client: LanguageClient, root: Path, newline: str) -> None:
        self.client, self.root, self.newline = client, root, newline
        self.buffers: dict[str, str] = {}
        self.version = 0

    def uri(self, name: str) -> str:
        return (self.root / name).as_uri()

    def name(self, uri: str) -> str:
        return Path(to_fs_path(uri) or "").relative_to(self.root).as_posix()

    def text(self, name: str) -> str:
        return self.buffers[name] if name in self.buffers else (self.root / name).read_bytes().decode()

    def open(self, name: str, text: str | None = None) -> types.TextDocumentIdentifier:
        if name not in self.buffers:
            self.buffers[name] = self.text(name) if text is None else text
            language = "markdown" if name.endswith(".md") else "yaml"
            item = types.TextDocumentItem(self.uri(name), language, self.version, self.buffers[name])
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return types.TextDocumentIdentifier(self.uri(name))

    def close(self, name: str) -> None:
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.open(name)))
        del self.buffers[name]

    def splice(self, name: str, place: types.Range, new: str) -> None:
        self.open(name)
        text = self.buffers[name]
        self.buffers[name] = text[: offset(text, place.start)] + new + text[offset(text, place.end) :]
        self.version += 1
        document = types.VersionedTextDocumentIdentifier(version=self.version, uri=self.uri(name))
        change = types.TextDocumentContentChangePartial(range=place, text=new)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def replace(self, name: str, old: str, new: str) -> dict[str, Any]:
        """Types over the first `old`, and returns the parameters of a request at the cursor in `new`."""
        old, new = old.replace("\n", self.newline), new.replace("\n", self.newline)
        before = self.text(name)[: self.text(name).index(old)]
        self.splice(name, types.Range(position(before), position(before + old)), new.replace(CURSOR, ""))
        return {"text_document": self.open(name), "position": position(before + new.split(CURSOR)[0])}

    def at(self, name: str, marked: str) -> dict[str, Any]:
        """Returns the parameters of a request at the cursor in a text that the file has."""
        before = self.text(name)[: self.text(name).index(marked.replace(CURSOR, ""))]
        return {"text_document": self.open(name), "position": position(before + marked.split(CURSOR)[0])}

    def apply(self, edit: types.WorkspaceEdit) -> None:
        for uri, edits in (edit.changes or {}).items():
            for one in sorted(edits, key=lambda e: e.range.start)[::-1]:
                self.splice(self.name(uri), one.range, one.new_text)

    def covered(self, name: str, place: types.Range) -> str:
        text = self.text(name)
        return text[offset(text, place.start) : offset(text, place.end)]

    def diagnostics(self, name: str) -> Sequence[types.Diagnostic]:
        return self.client.diagnostics.get(self.uri(name), [])

    def shown(self, name: str) -> list[Finding]:
        return sorted(
            (d.range.start.line, d.range.start.character, d.severity.name.lower() if d.severity else "", str(d.code), str(d.message))
            for d in self.diagnostics(name)
        )

    def validate(self, name: str) -> list[Finding]:
        """Returns what `validate` finds in a file, in a copy of the project with the buffers saved."""
        with tempfile.TemporaryDirectory() as copy:
            shutil.copytree(self.root, copy, dirs_exist_ok=True)
            for path, text in self.buffers.items():
                Path(copy, path).write_bytes(text.encode())
            output = subprocess.run(["graphrun", "validate", "--json", "."], cwd=copy, capture_output=True, check=False)
        lines = self.text(name).split("\n")
        return sorted(
            (f["line"] - 1, position(lines[f["line"] - 1][: f["column"] - 1]).character, f["severity"], f["code"], f["message"])
            for f in json.loads(output.stdout)
            if f["file"] == name
        )

    async def findings(self, name: str) -> list[str]:
        """Returns the codes of a file's findings, once they are the same as `validate`'s."""
        want = self.validate(name)
        await eventually(lambda: self.shown(name) == want)
        assert self.shown(name) == want, f"the editor shows {self.shown(name)}, but validate finds {want}"
        return [code for _, _, _, code, _ in want]
