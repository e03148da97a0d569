//! The MCP server, spoken to in JSON-RPC.

use std::collections::BTreeMap;
use std::io::Write;

use serde_json::{Value, json};

use crate::harness::{Running, Scratch};

pub struct Client {
    server: Running,
    tools: BTreeMap<String, Value>,
    progress: Vec<f64>,
    requests: u64,
}

impl Client {
    pub fn start(project: &Scratch, line: &str) -> Client {
        let mut client =
            Client { server: project.start(line), tools: BTreeMap::new(), progress: Vec::new(), requests: 0 };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}});
        client.send("initialize", hello);
        assert_eq!(client.reply()["result"]["serverInfo"]["name"], "candor");
        client.write(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string());
        client.send("tools/list", json!({}));
        for tool in client.reply()["result"]["tools"].as_array().unwrap() {
            client.tools.insert(tool["name"].as_str().unwrap().into(), tool.clone());
        }
        client
    }

    fn write(&mut self, line: &str) {
        writeln!(self.server.child.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    fn send(&mut self, method: &str, params: Value) {
        self.requests += 1;
        self.write(&json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}).to_string());
    }

    /// Every line on the way must be protocol.
    fn reply(&mut self) -> Value {
        loop {
            let message: Value = serde_json::from_str(&self.server.line().unwrap()).unwrap();
            self.progress.extend(message["params"]["progress"].as_f64());
            if message["id"] == self.requests {
                return message;
            }
        }
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let name = format!("candor_{tool}");
        self.send(
            "tools/call",
            json!({"name": name, "arguments": arguments, "_meta": {"progressToken": self.requests}}),
        );
        self.reply()["result"].take()
    }

    /// The answer, which must fit the tool's schema and be its text too.
    #[track_caller]
    pub fn ask(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.call(tool, arguments);
        assert_eq!(result["isError"], false, "{result}");
        let answer: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
        assert_eq!(answer, result["structuredContent"]);
        jsonschema::validate(&self.tools[&format!("candor_{tool}")]["outputSchema"], &answer).unwrap();
        answer
    }

    #[track_caller]
    fn fails(&mut self, tool: &str, arguments: Value, advice: &str) {
        let result = self.call(tool, arguments);
        assert!(
            result["isError"] == true && result["content"][0]["text"].as_str().unwrap().contains(advice),
            "{result}"
        );
    }
}

#[test]
fn every_tool_answers_with_locations() {
    let shop = Scratch::shop();
    shop.write(".candor/policy", "deny Net domain\n");
    shop.run("snapshot --graph g.json").exits(0);
    shop.write("g.json", &shop.read("g.json").replace("api.x.com", "api.y.com"));
    let mut client = Client::start(&shop, "mcp --graph g.json");
    let cases = [
        ("effects", json!({"function": "price"}), "/functions/0/loc", "src/main.rs:7:5"),
        ("where", json!({"effect": "Net"}), "/locations/infra::fetch", "src/main.rs:2:5"),
        ("callers", json!({"function": "std::net"}), "/calls/0/loc", "src/main.rs:3:9"),
        ("diff", json!({}), "/changes/0/loc", "src/main.rs:2:5"),
        ("explain", json!({"function": "main"}), "/effects/0/chains/0/hops/1/loc", "src/main.rs:8:9"),
        ("sites", json!({"effect": "Unknown", "scope": "domain"}), "/sites/0/loc", "src/main.rs:11:9"),
        ("impact", json!({"function": "fetch"}), "/locations/main", "src/main.rs:14:1"),
        ("whatif", json!({"function": "hook", "effect": "Net"}), "/locations/domain::hook", "src/main.rs:10:5"),
        ("policy", json!({}), "/findings/0/loc", "src/main.rs:3:9"),
        ("audit", Value::Null, "/broadest/0/loc", "src/main.rs:7:5"),
    ];
    // `candor_routes` needs a service, and is tested on one.
    assert_eq!(client.tools.len(), cases.len() + 1);
    for (tool, arguments, pointer, place) in cases {
        let listing = &client.tools[&format!("candor_{tool}")];
        assert_eq!([&listing["inputSchema"]["type"], &listing["outputSchema"]["type"]], ["object"; 2]);
        assert!(arguments.is_null() || jsonschema::is_valid(&listing["inputSchema"], &arguments));
        assert!(include_str!("../../AGENTS.md").contains(&format!("`candor_{tool}`")));
        let answer = client.ask(tool, if arguments.is_null() { json!({}) } else { arguments });
        assert_eq!(answer.pointer(pointer), Some(&json!(place)), "{answer}");
    }
    let mut answer = client.ask("where", json!({"effect": "Net"}));
    answer.as_object_mut().unwrap().remove("locations");
    assert_eq!(answer, shop.run("where Net --json --graph g.json").json());
}

#[test]
fn arguments_are_forgiven_or_explained() {
    let shop = Scratch::shop();
    let mut client = Client::start(&shop, "mcp --graph g.json");
    let exact = client.ask("explain", json!({"function": "domain::price", "effect": "Net"}));
    for guess in [
        json!({"fn": "`price()`", "effect": "NET"}),
        json!({"function_name": "shop::domain::price", "effect": ["network"], "limit": "5", "offset": null}),
    ] {
        assert_eq!(client.ask("explain", guess), exact);
    }
    client.fails("effects", json!({}), "`function` (required)");
    client.fails("effects", json!({"function": 7}), "must be a string");
    client.fails("effects", json!({"function": "prise"}), "domain::price");
    client.fails("impact", json!({"function": "domain::"}), "name one of");
    client.fails("where", json!({"effect": "Nett"}), "use one of Clipboard");
    client.fails("where", json!({"effect": "Net", "colour": "red"}), "no argument `colour`");
    client.fails("where", json!({"effect": "Net", "limit": -1}), "whole number");
    client.fails("diff", json!({}), "{\"against\": \"HEAD\"}");
    client.fails("policy", json!({}), ".candor/policy");
    shop.write(".candor/policy", "dney Net\n");
    client.fails("policy", json!({}), "line 1");
    client.write("not JSON");
    client.send("tools/call", json!({"name": "candor_show"}));
    assert!(client.reply()["error"]["message"].as_str().unwrap().contains("candor_effects"));
    assert_eq!(client.ask("explain", json!({"function": "domain::price", "effect": "Net"})), exact);
}

#[test]
fn long_answers_come_in_pages() {
    let names: Vec<String> = (0..500).map(|n| format!("store::handler_{n:03}")).collect();
    let function = |name: &String| {
        let site = json!({"effect": "Fs", "api": "std::fs::read", "destinations": [format!("/data/{name}")]});
        json!({"name": name, "loc": "src/store.rs:1:1", "nodes": [{"id": name, "sites": [site]}]})
    };
    let edges: Vec<_> = names.iter().map(|name| json!({"to": name})).collect();
    let main = json!({"name": "main", "nodes": [{"id": "main", "edges": edges}]});
    let functions: Vec<_> = names.iter().map(function).chain([main]).collect();
    let project = Scratch::new();
    project
        .write("g.json", &json!({"candorGraph": 1, "packages": [{"name": "big", "functions": functions}]}).to_string());
    let mut client = Client::start(&project, "mcp --graph g.json");

    let (mut seen, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let mut answer = client.ask("where", json!({"effect": "Fs", "offset": offset}));
        assert!(answer.to_string().len() < 7000);
        assert_eq!(answer["page"]["totals"], json!({"directly": 500, "inherited": 1}));
        assert_eq!(answer["locations"].as_object().unwrap().len(), answer["directly"].as_array().unwrap().len());
        seen.append(answer["directly"].as_array_mut().unwrap());
        offset = answer["page"]["nextOffset"].take();
    }
    assert_eq!(seen, names);
    assert_eq!(client.ask("where", json!({"effect": "Fs", "limit": 0}))["directly"], json!(names));
    assert_eq!(client.ask("where", json!({"effect": "Fs", "offset": 1e30}))["directly"], json!([]));
    assert_eq!(
        client.ask("explain", json!({"fn": "main", "effect": "Fs", "limit": 2}))["page"]["totals"]["chains"],
        500
    );
    assert_eq!(client.ask("effects", json!({"function": "main"}))["functions"][0]["pathsOmitted"], 488);
    assert_eq!(
        client.ask("effects", json!({"function": "main", "limit": 0}))["functions"][0]["paths"][499],
        "/data/store::handler_499"
    );
}

#[test]
fn answers_follow_every_edit() {
    let shop = Scratch::shop_crate();
    // Gives the first scan time to report its progress.
    shop.write("build.rs", "fn main() { println!(\"cargo:rerun-if-changed=build.rs\"); std::thread::sleep(std::time::Duration::from_millis(700)); }");
    let mut client = Client::start(&shop, "mcp");
    let price =
        |client: &mut Client| client.ask("effects", json!({"function": "price"}))["functions"][0]["inferred"].take();
    assert_eq!(price(&mut client), json!(["Net"]));
    assert!(!client.progress.is_empty() && client.progress.is_sorted_by(|a, b| a < b), "{:?}", client.progress);
    assert_eq!(client.ask("callers", json!({"function": "fetch"}))["calls"][0]["code"], "crate::infra::fetch();");
    shop.run("snapshot").exits(0);
    assert_eq!(client.ask("diff", json!({}))["changes"], json!([]));

    shop.price_also("nonsense();");
    client.fails("where", json!({"effect": "Net"}), "src/main.rs:8:9");

    // Another process does the rescan, so the stored answer is fresh and the server's is not.
    shop.price_also("std::env::var(\n  \"A\",\n).ok();");
    shop.run("receipt").exits(0);
    assert_eq!(price(&mut client), json!(["Env", "Net"]));
    let site = client.ask("sites", json!({"effect": "Env"}))["sites"][0].take();
    assert_eq!(site["code"], "std::env::var( \"A\", ).ok(); crate::infra::fetch();");
    assert_eq!(client.ask("diff", json!({}))["changes"][0]["introduced"], json!(["Env"]));
    shop.run("snapshot").exits(0);
    assert_eq!(client.ask("diff", json!({}))["changes"], json!([]));

    // Settings count too, and a client that has said all it will still gets its answer.
    shop.write(".candor/config", "net-partner api.x.com\n");
    client.send("tools/call", json!({"name": "candor_effects", "arguments": {"function": "price"}}));
    client.server.child.stdin.take();
    assert_eq!(client.reply()["result"]["structuredContent"]["functions"][0]["netClass"], json!(["known-partner"]));
    assert_eq!(client.server.line(), None);
    assert!(client.server.child.wait().unwrap().success());
}

#[test]
fn a_path_is_traced_when_a_tool_first_names_it() {
    let shop = Scratch::shop_crate();
    shop.price_also("\"::1\".parse::<std::net::IpAddr>().ok();");
    let mut client = Client::start(&shop, "mcp");
    let callers = client.ask("callers", json!({"function": "std::net::IpAddr::from_str"}));
    assert_eq!(callers["direct"], json!(["domain::price"]));
    shop.write("other", "forbid domain -> std::str::FromStr");
    assert_eq!(client.ask("policy", json!({"policy": "other"}))["violations"][0]["fn"], "domain::price");
    shop.write(".candor/policy", "forbid domain -> std::thread::sleep");
    assert_eq!(client.ask("policy", json!({}))["ok"], true);
}
