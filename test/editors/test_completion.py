"""Completion on lines that are half typed."""

import pytest
from editor import EVAL, FLOW, LIBRARY, PROMPT, TEST, Editor
from lsprotocol import types

WHEN = 'when: state.topic == "billing"   # money comes first'
SYSTEM = "system: {file: prompts/answer.md}"


async def complete(editor: Editor, name: str, old: str, new: str) -> dict[str, types.CompletionItem]:
    result = await editor.client.text_document_completion_async(types.CompletionParams(**editor.replace(name, old, new)))
    items = result.items if isinstance(result, types.CompletionList) else result or []
    return {item.label.strip('"'): item for item in items}


@pytest.mark.parametrize(
    ("name", "old", "new", "offered", "withheld"),
    [
        (FLOW, "\nstate:", "\nkno‸\nstate:", "knowledge", "system"),
        (FLOW, "type: llm", "type: ‸", "llm agent reply", "string"),
        (FLOW, SYSTEM, "‸", "system temperature when", "type args"),
        (FLOW, "into: order", "in‸", "into", "temperature"),
        (FLOW, "reducer: add", "reducer: ‸", "add replace", "llm"),
        (FLOW, "order: Order", "order: ‸", "Order string", "llm"),
        (FLOW, "to: bill", "to: ‸", "bill answer END", "START topic"),
        (FLOW, "{from: look_up, to: answer}", "{from: [sort, lo‸", "look_up", "END"),
        (FLOW, SYSTEM, "into: ‸", "messages topic", "sort"),
        (FLOW, "nodes:\n", "  facts: memories\nnodes:\n  recall:\n    type: retrieve\n    from: memory\n    into: ‸\n", "facts", "visits order"),
        (FLOW, "tool: find_order", "tool: ‸", "find_order", "careful"),
        (FLOW, SYSTEM, "model: ca‸", "careful", "find_order"),
        (FLOW, SYSTEM, "system: {file: prompts/‸", "answer.md", "shop.yaml"),
        (FLOW, "use: [shared/common.yaml]", "use: [shared/‸]", "common.yaml", "answer.md"),
        (FLOW, WHEN, "when: ‸", "state input vars len", "args item"),
        (FLOW, WHEN, "when: len(state.‸", "topic messages", "len"),
        (FLOW, WHEN, "when: has_‸", "has_tool_calls", ""),
        (FLOW, WHEN, 'when: state.topic == "‸', "billing shipping", "state"),
        (FLOW, WHEN, "when: any(state.messages, .‸", "role content", "topic"),
        (FLOW, "🎉 ${run.visits.sort}", "🎉 ${run.visits.‸", "sort bill", "topic"),
        (FLOW, '"${input}"}', '"😀 ${state.order.‸', "number due", "topic"),
        (LIBRARY, "args.number,", "args.‸,", "number", "due"),
        (PROMPT, "${state.topic}", "${state.‸", "topic order", "shop"),
        (TEST, "path: [sort, bill]", "path: [sort, ‸]", "bill", "topic"),
        (TEST, "state.visits == 1", "state.‸", "visits", "sort"),
        (EVAL, "case.want", "case.‸", "want text", "topic"),
    ],
)
async def test_what_is_offered(editor: Editor, name: str, old: str, new: str, offered: str, withheld: str) -> None:
    labels = {label.rsplit("/", 1)[-1] for label in await complete(editor, name, old, new)}
    assert labels >= set(offered.split())
    assert not labels & set(withheld.split())


async def test_an_option_comes_with_its_description(editor: Editor) -> None:
    item = (await complete(editor, FLOW, SYSTEM, "on_‸"))["on_error"]
    assert "after the last attempt fails" in str(item.documentation)


async def test_an_item_replaces_only_the_word(editor: Editor) -> None:
    edit = (await complete(editor, FLOW, "😀 ${vars.shop}", "😀 ${vars.sh‸}"))["shop"].text_edit
    assert isinstance(edit, types.TextEdit)
    editor.splice(FLOW, edit.range, edit.new_text)
    assert editor.text(FLOW) == (editor.root / FLOW).read_bytes().decode()


async def test_nothing_pops_up_after_a_closing_quote(editor: Editor) -> None:
    """Enter often comes next, and VS Code would take it for a choice of the first item."""
    assert await complete(editor, FLOW, WHEN, 'when: state.topic == "billing"‸') == {}


async def test_an_unfinished_line_of_the_flow_does_not_silence_its_other_files(editor: Editor) -> None:
    editor.replace(FLOW, "into: order", "into: order\n    ret")
    assert "topic" in await complete(editor, PROMPT, "${state.topic}", "${state.‸")
    assert "visits" in await complete(editor, TEST, "state.visits == 1", "state.‸")
