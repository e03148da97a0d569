// A small project with a policy and a baseline, scanned by the real binary.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** Each of these would run a script, or end the page's data, if it were ever taken for markup. */
export const HOSTILE_PATH = "</script><script>window.pwned=1</script><!--<img src=x onerror=window.pwned=1>";
export const HOSTILE_NAME = "<img src=x onerror=window.pwned=1>::</script>__proto__#&fn=x";

const BEFORE = `
mod infra {
    pub mod http {
        pub fn fetch() {
            // NEW
        }
    }
    pub fn load() {
        std::fs::read("${HOSTILE_PATH}").ok();
    }
    pub fn log_in() {
        std::process::Command::new("psql").arg("postgres://me:hunter2@db/shop").status().ok();
    }
}
mod domain {
    pub fn price() {
        crate::util::twice(crate::infra::http::fetch);
    }
    pub fn stock() {
        crate::util::twice(crate::infra::load);
        std::fs::metadata("/etc/stock").ok();
    }
    pub fn total() -> u32 {
        1 + 1
    }
}
mod util {
    pub fn twice(job: impl Fn()) {
        job();
        job();
    }
}
fn main() {
    domain::price();
    std::thread::spawn(|| domain::stock());
    infra::log_in();
    domain::total();
}
`;
const AFTER = BEFORE.replace("// NEW", 'std::net::TcpStream::connect("api.example.com:443").ok();');

export class Sample {
  dir = mkdtempSync(join(tmpdir(), "candor-page-"));

  constructor() {
    this.write("Cargo.toml", '[package]\nname = "shop"\nedition = "2021"\n');
    this.write("src/main.rs", BEFORE);
    this.write("build.rs", "fn main() {}");
    this.run("snapshot");
    this.write("build.rs", 'fn main() { std::fs::read("seed").ok(); }');
    this.write("src/main.rs", AFTER);
    this.write(".candor/policy", "deny Net domain\n");
  }

  /**
   * @param {string} name
   * @param {string} text
   */
  write(name, text) {
    mkdirSync(dirname(join(this.dir, name)), { recursive: true });
    writeFileSync(join(this.dir, name), text);
  }

  /** @param {string[]} words */
  run(...words) {
    return execFileSync("cargo-candor", words, { cwd: this.dir, encoding: "utf8", stdio: "pipe" });
  }

  /**
   * Writes a page, and returns its path.
   * @param {string} name
   * @param {string[]} flags
   */
  page(name, ...flags) {
    this.run("html", "--out", `${name}.html`, ...flags);
    return join(this.dir, `${name}.html`);
  }

  /**
   * The same for a call graph of these functions.
   * @param {string} name
   * @param {Record<string, object[]>} packages
   * @param {object} [rest] the graph's other keys
   */
  pageOfGraph(name, packages, rest) {
    const list = Object.entries(packages).map(([name, functions]) => ({ name, functions }));
    this.write(`${name}.json`, JSON.stringify({ candorGraph: 1, packages: list, ...rest }));
    return this.page(name, "--graph", `${name}.json`);
  }

  remove() {
    rmSync(this.dir, { recursive: true });
  }
}
