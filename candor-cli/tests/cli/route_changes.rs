//! Guarding a service's routes, and asking which of them a change can reach.

use serde_json::{Value, json};

use crate::harness::Scratch;
use crate::mcp::Client;

fn service() -> Value {
    let function = |name: &str, line: u32, sites: Value, edges: Value| {
        json!({"name": name, "loc": format!("src/{}.rs:{line}", name.split("::").next().unwrap()),
            "nodes": [{"id": name, "sites": sites, "edges": edges}]})
    };
    let site = |effect: &str, to: &str, line: u32| json!([{"effect": effect, "destinations": [to], "loc": format!("src/db.rs:{line}")}]);
    let calls = json!([{"to": "db::save", "loc": "src/api.rs:2"}, {"to": "db::notify", "kind": "message", "loc": "src/api.rs:3"}]);
    let functions = [
        function("db::find", 1, site("Db", "SELECT * FROM app.orders", 3), json!([])),
        function("db::save", 10, site("Db", "UPDATE app.orders SET n = 1", 12), json!([])),
        function("db::notify", 20, site("Net", "https://hooks.example.com", 22), json!([])),
        function("db::raw", 30, json!([{"effect": "Db", "opaque": "parameter `sql`"}]), json!([])),
        function("api::place", 1, json!([]), calls),
        function("api::live", 10, json!([]), json!([])),
    ];
    let routes = [
        ("GET", "/orders/{id}", "db::find"),
        ("POST", "/orders", "api::place"),
        ("POST", "/sql", "db::raw"),
        ("GET", "/live", "api::live"),
    ];
    let externals =
        routes.map(|(_, path, to)| json!({"name": path, "package": "", "node": {"id": path, "edges": [{"to": to}]}}));
    let routes = routes.map(|(method, path, handler)| {
        json!({"method": method, "path": path, "handler": handler, "package": "shop", "node": path, "loc": "src/main.rs:5"})
    });
    json!({"candorGraph": 1, "packages": [{"name": "shop", "functions": functions}], "externals": externals, "routes": routes})
}

fn project() -> Scratch {
    let project = Scratch::new();
    project.write("g.json", &service().to_string());
    project
}

#[test]
fn a_route_that_starts_to_write_fails_and_leads_the_diff() {
    let project = project();
    project.run("snapshot --graph g.json").exits(0);
    let baseline = project.read(".candor/baseline.shop.scan.json");
    assert!(baseline.contains("\n{\"path\":\"/live\",\"method\":\"GET\"") && !baseline.contains("src/"), "{baseline}");
    project.run("guard --graph g.json").exits(0);
    let mut graph = service();
    graph["routes"][2]["path"] = "/v2/sql".into();
    graph["routes"][3] =
        json!({"method": "PUT", "path": "/`<b>@x", "handler": "api::live", "package": "shop", "node": "/live"});
    project.write("g.json", &graph.to_string().replace("SELECT * FROM", "DELETE FROM"));
    let failed = project.run("guard --graph g.json").exits(1).out;
    assert!(failed.contains("`db::find` gained writes to the table `app.orders` since the baseline"), "{failed}");
    assert!(failed.contains("1 route inherits it: `GET /orders/{id}`") && failed.contains("1 finding,"), "{failed}");
    let expected = "### candor: changes in effects\n\n#### Routes (4)\n\n\
        - `` PUT /`<b>@x `` is new, and has no effect\n\
        - `GET /live` is removed\n\
        - `GET /orders/{id}` now writes `app.orders`; no longer reads `app.orders`\n\
        - `POST /v2/sql` was at `/sql`\n";
    let markdown = project.run("diff --graph g.json --format markdown").exits(0).out;
    assert!(markdown.starts_with(expected) && markdown.contains("+Db[write] (app.orders)"), "{markdown}");
    assert!(project.run("diff --graph g.json").exits(0).out.starts_with("Routes (4)\n"));
    let answer = Client::start(&project, "mcp --graph g.json").ask("diff", json!({}));
    assert_eq!(answer["routes"][2]["gained"]["writes"], json!(["app.orders"]));
}

#[test]
fn a_finding_tells_all_that_a_route_gains_by_its_line() {
    let project = project();
    project.run("snapshot --graph g.json").exits(0);
    let mut graph = service();
    let node = &mut graph["packages"][0]["functions"][5]["nodes"][0];
    node["sites"] = json!([{"effect": "Log", "loc": "src/api.rs:11:5"}]);
    node["edges"] = json!([{"to": "db::notify", "kind": "message", "loc": "src/api.rs:11:9"}]);
    project.write("g.json", &graph.to_string());
    let failed = project.run("guard --graph g.json").exits(1).out;
    assert!(failed.contains("`api::live` gained Log") && failed.contains("`GET /live` gained Net"), "{failed}");
    assert!(failed.contains("1 finding,"), "{failed}");
}

#[test]
fn routes_are_found_by_table_host_and_line() {
    let project = project();
    let mut client = Client::start(&project, "mcp --graph g.json");
    let paths =
        |answer: Value| Value::from_iter(answer["routes"].as_array().unwrap().iter().map(|it| it["path"].clone()));
    for (filter, expected) in [
        (json!({"table": "Orders"}), json!(["/orders", "/orders/{id}", "/sql"])),
        (json!({"table": "other.orders"}), json!(["/sql"])),
        (json!({"table": "orders", "access": "read"}), json!(["/orders/{id}", "/sql"])),
        (json!({"access": "write"}), json!(["/orders", "/sql"])),
        (json!({"host": "example.com"}), json!(["/orders"])),
        (json!({"host": "ample.com"}), json!([])),
        (json!({"at": "src/db.rs:3"}), json!(["/orders/{id}"])),
        (json!({"at": "db.rs:14"}), json!(["/orders"])),
        (json!({"at": "/home/me/shop/src/db.rs:22:9"}), json!(["/orders"])),
        (json!({"at": "./src/api.rs:11"}), json!(["/live"])),
    ] {
        let flags =
            filter.as_object().unwrap().iter().map(|(name, value)| format!(" --{name} {}", value.as_str().unwrap()));
        let line = format!("routes --graph g.json --json{}", flags.collect::<String>());
        assert_eq!(paths(project.run(&line).exits(0).json()), expected, "{line}");
        assert_eq!(paths(client.ask("routes", filter)), expected, "{line}");
    }
    assert_eq!(paths(client.ask("routes", json!({"endpoint": "GET /orders"}))), json!(["/orders/{id}"]));
    assert_eq!(project.run("routes --graph g.json --host x.org").exits(0).out, "No route matches, out of 4.\n");
    project.run("routes --graph g.json --at src/db.rs").refuses("write a line as");
    project.run("routes --graph g.json --at b.rs:1").refuses("no function that was analysed");
}
