//! Holds this project to a policy under `cargo test`. It needs `cargo-candor` on the `PATH`.

use candor_core::Analysis;
use candor_core::gate::Gate;
use candor_core::policy::Policy;

const POLICY: &str = "
    deny Net Fs Db Exec Unknown domain
    confine Fs to infra
    forbid domain -> infra
";

#[test]
fn the_architecture_holds() {
    let policy = Policy::parse(POLICY).unwrap_or_else(|error| panic!("{error}"));
    let options = candor_rustc::Options { targets: policy.targets(), ..Default::default() };
    let scan = candor_rustc::scan(&options, &mut |_| {}).unwrap_or_else(|error| panic!("{error}"));
    let analysis = Analysis::solve(scan.graph).with_traces(scan.traces);
    let verdict = Gate::policy(&policy).judge(&analysis).unwrap_or_else(|error| panic!("{error}"));
    assert!(verdict.ok, "\n{verdict}");
}
