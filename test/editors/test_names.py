"""Hover, navigation, and what a rename refuses. Neovim applies the renames."""

import pytest
from editor import EVAL, FLOW, LIBRARY, PROMPT, TEST, Editor
from lsprotocol import types
from pygls.exceptions import JsonRpcException


@pytest.mark.parametrize(
    ("name", "marked", "parts"),
    [
        (FLOW, "第 ${state.vi‸sits}", ["int", "add", "sort", "bill"]),  # its type, reducer, writer and reader
        (PROMPT, "📦 ${state.to‸pic}", ["billing", "sort", "answer"]),
        (FLOW, "redu‸cer:", ["How a write changes the field"]),
        (FLOW, "wh‸en:", ["Sees the state as the whole step left it"]),
        (FLOW, "state.topic =‸= ", ["bool"]),
        (PROMPT, "state.order.num‸ber", ["string"]),
    ],
)
async def test_hover(editor: Editor, name: str, marked: str, parts: list[str]) -> None:
    hover = await editor.client.text_document_hover_async(types.HoverParams(**editor.at(name, marked)))
    assert hover and isinstance(hover.contents, types.MarkupContent)
    for part in parts:
        assert part in hover.contents.value


@pytest.mark.parametrize(
    ("name", "marked", "target", "declaration"),
    [
        (FLOW, "to: bi‸ll", FLOW, "‸bill:"),
        (FLOW, "🎉 ${run.visits.‸sort}", FLOW, "‸sort:"),
        (FLOW, "tool: find_‸order", LIBRARY, "‸find_order:"),
        (FLOW, "😀 ${vars.shop‸}", LIBRARY, "‸shop:"),
        (FLOW, "order: Or‸der", LIBRARY, "‸Order:"),
        (FLOW, "prompts/ans‸wer.md", PROMPT, "‸You"),
        (PROMPT, "📦 ${state.‸topic}", FLOW, "‸topic:"),
        (TEST, "[sort, look‸_up", FLOW, "‸look_up:"),
        (EVAL, "state.to‸pic", FLOW, "‸topic:"),
    ],
)
async def test_definition(editor: Editor, name: str, marked: str, target: str, declaration: str) -> None:
    result = await editor.client.text_document_definition_async(types.DefinitionParams(**editor.at(name, marked)))
    [found] = [result] if isinstance(result, types.Location) else result or []
    assert isinstance(found, types.Location)
    assert (editor.name(found.uri), found.range.start) == (target, editor.at(target, declaration)["position"])


@pytest.mark.parametrize(
    ("name", "marked", "word", "files"),
    [
        (FLOW, "to‸pic:", "topic", [FLOW] * 4 + [PROMPT, TEST, TEST, EVAL]),
        (LIBRARY, "sh‸op:", "shop", [LIBRARY, LIBRARY, FLOW, PROMPT, TEST]),
        (TEST, "tool:find‸_order", "find_order", [LIBRARY, FLOW, TEST]),
    ],
)
async def test_references_reach_files_that_are_not_open(editor: Editor, name: str, marked: str, word: str, files: list[str]) -> None:
    params = types.ReferenceParams(context=types.ReferenceContext(include_declaration=True), **editor.at(name, marked))
    found = await editor.client.text_document_references_async(params) or []
    assert sorted(editor.name(place.uri) for place in found) == sorted(files)
    assert {editor.covered(editor.name(place.uri), place.range) for place in found} == {word}


async def test_highlights_tell_a_field_from_its_namesake(editor: Editor) -> None:
    found = await editor.client.text_document_document_highlight_async(types.DocumentHighlightParams(**editor.at(FLOW, "vi‸sits:")))
    want = [editor.at(FLOW, marked)["position"] for marked in ["‸visits:", "‸visits: 1", "state.‸visits"]]  # and not run.visits
    assert sorted(highlight.range.start for highlight in found or []) == want


@pytest.mark.parametrize(
    ("name", "section", "entries"),
    [
        (FLOW, "state", ["messages", "topic", "order", "visits"]),
        (FLOW, "nodes", ["sort", "look_up", "answer", "bill"]),
        (LIBRARY, "tools", ["find_order"]),
        (TEST, "tests", ["bills", "answers"]),
    ],
)
async def test_outline(editor: Editor, name: str, section: str, entries: list[str]) -> None:
    symbols = await editor.client.text_document_document_symbol_async(types.DocumentSymbolParams(editor.open(name)))
    [parent] = [symbol for symbol in symbols or [] if isinstance(symbol, types.DocumentSymbol) and symbol.name == section]
    assert [child.name for child in parent.children or []] == entries
    for child in parent.children or []:  # VS Code drops an outline whose ranges do not nest
        assert parent.range.start <= child.range.start <= child.selection_range.start
        assert child.selection_range.end <= child.range.end <= parent.range.end


async def test_a_rename_counts_from_unsaved_text(editor: Editor) -> None:
    editor.replace(PROMPT, "You work", "🙂 ${state.topic}\nYou work")
    where = editor.at(PROMPT, "📦 ${state.to‸pic}")
    prepared = await editor.client.text_document_prepare_rename_async(types.PrepareRenameParams(**where))
    assert editor.covered(PROMPT, getattr(prepared, "range", prepared)) == "topic"  # type: ignore[arg-type]
    edit = await editor.client.text_document_rename_async(types.RenameParams(new_name="话题", **where))
    assert edit
    editor.apply(edit)
    assert editor.text(PROMPT).count("${state.话题}") == 2
    for name in [FLOW, PROMPT, TEST, EVAL]:
        assert await editor.findings(name) == []


@pytest.mark.parametrize(("marked", "new_name"), [("to‸pic:", "order"), ("so‸rt:", "END"), ("to‸pic:", "a: b"), ("to‸pic:", "")])
async def test_a_rename_that_would_break_the_flow_is_refused(editor: Editor, marked: str, new_name: str) -> None:
    with pytest.raises(JsonRpcException):
        await editor.client.text_document_rename_async(types.RenameParams(new_name=new_name, **editor.at(FLOW, marked)))
