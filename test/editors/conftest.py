import shutil
from collections.abc import AsyncIterator
from pathlib import Path

import pytest
import pytest_asyncio
from editor import Editor
from lsprotocol import types
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities

CAPABILITIES = client_capabilities("visual-studio-code")


@pytest_asyncio.fixture(params=["\n", "\r\n"], ids=["LF", "CRLF"])
async def editor(request: pytest.FixtureRequest, tmp_path: Path) -> AsyncIterator[Editor]:
    """A new server, on a copy of testdata in a folder whose name a URI must escape."""
    root = tmp_path / "my 商店"
    shutil.copytree(Path(__file__).parent / "testdata", root)
    for path in root.rglob("*.*"):
        path.write_text(path.read_text("utf-8"), "utf-8", newline=request.param)
    client = await ClientServerConfig(["graphrun", "lsp"]).start()
    assert isinstance(client, LanguageClient)

    @client.feature(types.CLIENT_REGISTER_CAPABILITY)
    def register(_: types.RegistrationParams) -> None:
        pass

    folders = [types.WorkspaceFolder(root.as_uri(), root.name)]
    await client.initialize_session(types.InitializeParams(CAPABILITIES, workspace_folders=folders))
    yield Editor(client, root, request.param)
    await client.shutdown_session()
    await client.stop()  # type: ignore[no-untyped-call]
    assert client.error is None
