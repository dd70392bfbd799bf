"""Findings, their fixes, and input that is broken."""

import pytest
from editor import EVAL, FLOW, LIBRARY, PROMPT, TEST, Editor
from lsprotocol import types
from pygls.exceptions import JsonRpcException


@pytest.mark.parametrize(
    ("name", "old", "new", "code", "covered"),
    [
        (FLOW, "to: bill", "to: bil", "unknown-node", "bil"),
        (FLOW, "🎉 ${run.visits.sort}", "🎉 ${state.vists}", "unknown-field", "vists"),
        (LIBRARY, "args.number", '"😀" + args.numbr', "unknown-field", "numbr"),
        (PROMPT, "state.topic", "state.topc", "unknown-field", "topc"),
        (TEST, "&& state.topic", "&& state.topc", "unknown-field", "topc"),
        (EVAL, "state.topic", "state.topc", "unknown-field", "topc"),
    ],
)
async def test_a_finding_comes_and_goes_as_in_validate(editor: Editor, name: str, old: str, new: str, code: str, covered: str) -> None:
    editor.replace(name, old, new)
    assert code in await editor.findings(name)
    assert [(d.source, editor.covered(name, d.range)) for d in editor.diagnostics(name) if d.code == code] == [("graphrun", covered)]
    editor.replace(name, new, old)
    assert await editor.findings(name) == []


async def test_a_warning_shows_until_it_is_silenced(editor: Editor) -> None:
    editor.replace(FLOW, "  bill:\n", "  spare: {type: reply, text: Hi}\n  bill:\n")
    assert await editor.findings(FLOW) == ["unreachable"]
    editor.replace(FLOW, "text: Hi}", "text: Hi} # graphrun:ignore unreachable")
    assert await editor.findings(FLOW) == []


async def test_a_flow_that_was_never_saved_is_checked(editor: Editor) -> None:
    editor.open("new.yaml", "version: 1\nnodes:\n  a: {type: reply, text: Hi}\nedges:\n  - {from: START, to: b}\n")
    assert "unknown-node" in await editor.findings("new.yaml")


async def test_an_edit_to_a_library_checks_its_flows_again(editor: Editor) -> None:
    editor.open(FLOW)
    editor.replace(LIBRARY, "find_order:", "get_order:")
    assert await editor.findings(FLOW) == ["unknown-tool"]
    editor.close(LIBRARY)  # which drops the edit
    assert await editor.findings(FLOW) == []


async def test_a_library_that_changes_on_disk_checks_its_flows_again(editor: Editor) -> None:
    editor.replace(FLOW, "tool: find_order", "tool: get_order")
    assert await editor.findings(FLOW) == ["unknown-tool"]
    (editor.root / LIBRARY).write_bytes(editor.text(LIBRARY).replace("find_order", "get_order").encode())
    event = types.FileEvent(editor.uri(LIBRARY), types.FileChangeType.Changed)
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    assert await editor.findings(FLOW) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("compose.yaml", "version: 3\nservices:\n  web: {image: ${IMAGE}\n"),
        ("cluster.yaml", "kind: Cluster\nnodes:\n  - role: worker\n"),
        ("compose.test.yaml", "services:\n  web:\n"),
        ("chart.test.yaml", "suite: chart\ntests:\n  - it: renders\n"),
        ("notes.md", "Write ${state.nothing} here.\n"),
    ],
)
async def test_other_files_are_left_alone(editor: Editor, name: str, text: str) -> None:
    editor.open(name, text)
    for marked in ["‸" + text, text + "‸", text[:12] + "‸"]:
        completions = await editor.client.text_document_completion_async(types.CompletionParams(**editor.at(name, marked)))
        assert not getattr(completions, "items", completions)
    assert not await editor.client.text_document_document_symbol_async(types.DocumentSymbolParams(editor.open(name)))
    editor.replace(FLOW, "to: bill", "to: bil")
    assert await editor.findings(FLOW)  # so the server has got past the other file
    assert editor.shown(name) == []


@pytest.mark.parametrize(
    ("name", "old", "new", "fixed"),
    [
        (FLOW, "tool: find_order", "tool: find_ordr", "tool: find_order"),
        (FLOW, "reducer: add", "reducr: add", "reducer: add"),
        (FLOW, "😀 ${vars.shop}", "😀 ${vars.shpo}", "😀 ${vars.shop}"),
        (FLOW, "system: {file: prompts/answer.md}", "system: 注意 😀 Note: be brief", "注意 😀 Note: be brief"),
        (PROMPT, "state.topic", "state.topc", "📦 ${state.topic},"),
    ],
)
async def test_a_quick_fix_mends_its_finding(editor: Editor, name: str, old: str, new: str, fixed: str) -> None:
    editor.replace(name, old, new)
    assert len(await editor.findings(name)) == 1
    finding = editor.diagnostics(name)[0]
    params = types.CodeActionParams(editor.open(name), finding.range, types.CodeActionContext([finding]))
    action = (await editor.client.text_document_code_action_async(params) or [])[0]
    assert isinstance(action, types.CodeAction) and action.kind == "quickfix" and action.edit
    editor.apply(action.edit)
    assert fixed in editor.text(name)
    assert await editor.findings(name) == []


@pytest.mark.parametrize("junk", ["  \t- [{'", "  a: *nowhere", '  a: "${state.', "  a: " + "[" * 5000, "  \0\x1b"], ids=range(5))
async def test_a_broken_file_is_reported_and_survived(editor: Editor, junk: str) -> None:
    where = editor.replace(FLOW, "  look_up:\n", junk + "‸\n  look_up:\n")
    await editor.client.text_document_completion_async(types.CompletionParams(**where))
    await editor.client.text_document_hover_async(types.HoverParams(**where))
    await editor.client.text_document_document_symbol_async(types.DocumentSymbolParams(editor.open(FLOW)))
    assert await editor.findings(FLOW)
    editor.replace(FLOW, junk + "\n", "")
    assert await editor.findings(FLOW) == []


async def test_broken_requests_are_survived(editor: Editor) -> None:
    with pytest.raises(JsonRpcException) as refusal:
        await editor.client.protocol.send_request_async("graphrun/nothing", {})  # type: ignore[no-untyped-call]
    assert refusal.value.code == types.ErrorCodes.MethodNotFound
    with pytest.raises(JsonRpcException) as refusal:
        await editor.client.text_document_hover_async(types.HoverParams(editor.open(FLOW), types.Position(0, 0), work_done_token=[]))  # type: ignore[arg-type]
    assert refusal.value.code == types.ErrorCodes.InvalidParams
    unopened = types.VersionedTextDocumentIdentifier(version=1, uri=editor.uri("unopened.yaml"))
    change = types.TextDocumentContentChangePartial(range=types.Range(types.Position(9, 9), types.Position(1, 1)), text="x")
    editor.client.text_document_did_change(types.DidChangeTextDocumentParams(unopened, [change]))

    for document in [editor.open(FLOW), types.TextDocumentIdentifier(editor.uri("gone.yaml")), types.TextDocumentIdentifier("untitled:1")]:
        assert not await editor.client.text_document_hover_async(types.HoverParams(document, types.Position(9999, 9999)))
    editor.replace(FLOW, "to: bill", "to: bil")
    assert "unknown-node" in await editor.findings(FLOW)
