//! Holds any engine's stored reports to a rule: `gate_reports .candor/report 'deny Net domain'`.

use std::process::ExitCode;

use candor_core::gate::Gate;
use candor_core::policy::Policy;
use candor_core::store::{self, Depth};

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let (locator, rule) = args.next().zip(args.next()).ok_or("usage: gate_reports LOCATOR RULE")?;

    let analysis = store::load(locator.as_ref(), Depth::Names)?;
    let policy = Policy::parse(&rule)?;
    let verdict = Gate::policy(&policy).judge(&analysis)?;
    println!("{verdict}");
    Ok(if verdict.ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
