"""Drives `cargo-candor mcp` with the official Python client, which checks each answer against its schema.

Usage: mcp_client.py BINARY
"""

import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Literal

from mcp import Client, StdioServerParameters

MANIFEST = '[package]\nname = "shop"\nedition = "2021"\n'
SOURCE = """\
mod infra {
    pub fn fetch() { std::net::TcpStream::connect("api.x.com:443").ok(); }
}
mod domain {
    pub fn price() { /* edit */ }
}
fn main() { domain::price(); infra::fetch(); }
"""

# Each tool's arguments, and something that its answer must mention.
CALLS: dict[str, tuple[dict[str, str], str]] = {
    "candor_effects": ({"function": "fetch"}, "api.x.com"),
    "candor_where": ({"effect": "Net"}, "src/main.rs:2"),
    "candor_callers": ({"function": "price"}, "src/main.rs:7"),
    "candor_diff": ({}, '"changes":[]'),
    "candor_explain": ({"function": "main"}, "TcpStream::connect"),
    "candor_sites": ({"effect": "Net"}, "TcpStream::connect"),
    "candor_impact": ({"function": "fetch"}, "main"),
    "candor_whatif": ({"function": "price", "effect": "Net"}, "confine Net"),
    "candor_policy": ({}, '"ok":true'),
    "candor_routes": ({}, '"routes":[]'),
    "candor_audit": ({}, "infra"),
}


async def expect(client: Client, tool: str, arguments: dict[str, Any], words: str, fails: bool = False) -> None:
    result = await client.call_tool(tool, arguments)
    text = "".join(block.text for block in result.content if block.type == "text")
    assert result.is_error == fails and words in text, f"{tool} {arguments}: no `{words}` in {text}"


async def converse(binary: str, project: Path, mode: Literal["auto", "legacy"]) -> None:
    def edit(code: str) -> None:
        (project / "src/main.rs").write_text(SOURCE.replace("/* edit */", code))

    server = StdioServerParameters(command=binary, args=["mcp"], cwd=project, env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == set(CALLS)
        for tool, (arguments, words) in CALLS.items():
            await expect(client, tool, arguments, words)

        edit("nonsense();")
        await expect(client, "candor_effects", {"function": "price"}, "nonsense", fails=True)
        edit('std::fs::read("/etc/rates").ok();')
        await expect(client, "candor_effects", {"function": "price"}, "/etc/rates")
        await expect(client, "candor_diff", {}, '"introduced":["Fs"]')
        await expect(client, "candor_policy", {}, '"ok":false')
        edit("")
        print(f"MCP {client.protocol_version}: {len(CALLS)} tools answered, and followed the edits")


def main() -> None:
    binary = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as directory:
        project = Path(directory)
        (project / "src").mkdir()
        (project / "Cargo.toml").write_text(MANIFEST)
        (project / "src/main.rs").write_text(SOURCE)
        subprocess.run([binary, "init"], cwd=project, check=True, stdout=subprocess.DEVNULL)
        # Clients open with the newest protocol that they know, or with the older handshake.
        asyncio.run(converse(binary, project, "auto"))
        asyncio.run(converse(binary, project, "legacy"))


if __name__ == "__main__":
    main()
