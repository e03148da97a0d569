"""Times every verb and every MCP tool on projects that are already scanned."""

import json
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path

from measure import Command, repeated, row, run, table

POLICY = "deny Net Unknown\nconfine Exec to main\n"
VERBS = [
    "audit", "show FN", "where Fs", "sites Fs", "explain FN", "path FN Fs", "callers FN", "impact FN", "map",
    "reachable", "blindspots", "risk", "graph", "html --out OUT/page.html", "receipt", "scan --out OUT/report",
    "snapshot OUT/baseline", "diff OUT/baseline", "gains OUT/baseline", "guard OUT/baseline",
    "policy OUT/policy", "strict", "no-ambient", "whatif FN Net --policy OUT/policy", "fix FN Fs --policy OUT/policy",
    "fix-gate --policy OUT/policy", "unverified --policy OUT/policy", "deps", "deps libc",
]  # fmt: skip
TOOLS: dict[str, dict[str, str]] = {
    "audit": {},
    "effects": {"function": "FN"},
    "where": {"effect": "Fs"},
    "callers": {"function": "FN"},
    "explain": {"function": "FN"},
    "sites": {"effect": "Fs"},
    "impact": {"function": "FN"},
    "whatif": {"function": "FN", "effect": "Net", "policy": "OUT/policy"},
    "policy": {"policy": "OUT/policy"},
    "diff": {"baseline": "OUT/baseline"},
}


def time_tools(project: Path, candor: Path, calls: dict[str, dict[str, str]]) -> dict[str, str]:
    """Wall time from request to answer, in one session."""
    with subprocess.Popen([candor, "mcp"], cwd=project, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def ask(method: str, params: object) -> float:
            assert server.stdin and server.stdout
            started = time.perf_counter()
            server.stdin.write(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode())
            server.stdin.write(b"\n")
            server.stdin.flush()
            answer = server.stdout.readline()
            taken = time.perf_counter() - started
            assert not json.loads(answer)["result"].get("isError"), answer
            return taken

        client = {"name": "bench", "version": "0"}
        ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        times = {}
        for tool, arguments in calls.items():
            runs = sorted(ask("tools/call", {"name": f"candor_{tool}", "arguments": arguments}) for _ in range(7))
            times[f"MCP `candor_{tool}`"] = f"{runs[3] * 1000:.1f} ms"
        return times


def time_one(project: Path, candor: Path) -> dict[str, str]:
    out = project / "target" / "verbs"
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    (out / "policy").write_text(POLICY, encoding="utf-8")
    listing = subprocess.run([candor, "where", "Fs", "--json"], cwd=project, capture_output=True, check=True)
    inheritors = json.loads(listing.stdout)["inherited"]

    def filled(text: str) -> str:
        return text.replace("FN", inheritors[len(inheritors) // 2]).replace("OUT", str(out))

    times = {"`deps`, the first time": str(run([candor, "deps"], project))}
    for verb in VERBS:
        command: Command = [candor, *map(filled, verb.split())]
        name = verb if verb.startswith("deps") else verb.split()[0]
        times[f"`{name}`"] = str(repeated(3, partial(run, command, project, allowed=(0, 1))))
    calls = {tool: {key: filled(value) for key, value in arguments.items()} for tool, arguments in TOOLS.items()}
    return times | time_tools(project, candor, calls)


def time_verbs(projects: list[Path], candor: Path) -> None:
    columns = [time_one(project, candor) for project in projects]
    table("With nothing changed", *(project.name for project in projects))
    for name in columns[0]:
        row(name, *(column[name] for column in columns))
