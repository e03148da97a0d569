//! What code scanning shows beside an alert. GitHub requires both descriptions and the help of each rule.

use candor_core::gate::Code;
use serde_json::{Value, json};

/// Each code, what it means, and what to do about it. The texts read well as Markdown and as they are.
const RULES: [(Code, &str, &str); 18] = [
    (
        Code::Undeclared,
        "Under `strict`, a function must take a capability for each effect that it or its callees perform.",
        "Add a parameter that carries the capability, or move the effect to a caller that has it.",
    ),
    (
        Code::Overdeclared,
        "Under `strict`, a function takes a capability for an effect that neither it nor its callees perform.",
        "Remove the parameter.",
    ),
    (
        Code::Uncertified,
        "Under `strict`, a function reaches a call that candor cannot resolve, so it may have any effect.",
        "Run `cargo candor blindspots`. Then write a rule for the call, or a `candor: trust` comment.",
    ),
    (
        Code::Ambient,
        "Under `no-ambient`, a line performs an effect directly, and not through a handle that it was given.",
        "Take a handle such as cap-std's `Dir`, or call a function outside the scope.",
    ),
    (
        Code::Gain,
        "A function has an effect, a host or a command that it lacked in the baseline, or now writes files.",
        "If the gain is meant, run `cargo candor snapshot` and commit the baseline. If not, remove the call.",
    ),
    (
        Code::Deny,
        "A function in the scope of a `deny` or `pure` rule performs a forbidden effect, itself or through its callees.",
        "Move the effect out of the scope and pass its result in, or add a `waive` rule with a reason.",
    ),
    (
        Code::Risk,
        "A caller can influence a path, command line, host or SQL string. This is advice, and fails no gate.",
        "Check the value before it is used, or choose it from a fixed list.",
    ),
    (
        Code::Allow,
        "An `allow` rule lists the destinations of an effect. This one is not listed, or is known only at run time.",
        "Use a literal or a constant that the rule accepts, or add the destination to the rule.",
    ),
    (
        Code::Forbid,
        "A `forbid A -> B` rule keeps A from calling B, and a chain of calls leads from one to the other.",
        "Let the calling scope take what it needs as a parameter, or through a trait of its own.",
    ),
    (
        Code::Only,
        "An `only A -> B` rule lists the scopes that A may call, and this call goes to another.",
        "Go through a listed scope, or add this one to the rule.",
    ),
    (
        Code::Confine,
        "A `confine` rule lists the scopes that may perform an effect directly, and this line lies in none of them.",
        "Call a function in a listed scope that performs the effect, or add this scope to the rule.",
    ),
    (
        Code::UnusedWaiver,
        "No function in the scope of a `waive` rule has the effect, so the rule could only hide a future one.",
        "Remove the rule from the policy.",
    ),
    (
        Code::DenyAccess,
        "A function in the scope of `deny Fs[read]` or `deny Fs[write]` may use files in that way.",
        "Move the access out of the scope, or add a `waive` rule with a reason.",
    ),
    (
        Code::AllowAccess,
        "An `allow Fs[read]` or `allow Fs[write]` rule lists folders. This path is outside them, or is known only at run time.",
        "Use a literal or a constant under a listed folder, or add the folder to the rule.",
    ),
    (
        Code::Never,
        "A `never` rule lists forbidden destinations. This one is listed, or is known only at run time.",
        "Use a literal or a constant that the rule does not list.",
    ),
    (
        Code::Limit,
        "A `limit` rule bounds the operations of one call. Every branch counts, and a loop, a recursion or a callback has no bound.",
        "Take the operation out of the loop, do the work in one batch, or raise the limit.",
    ),
    (
        Code::Promise,
        "A `candor: pure` or `candor: may` comment bounds a function's effects, and it or a callee performs another.",
        "Remove the call that brings the effect in, or add the effect to the comment's `may` list.",
    ),
    (
        Code::Update,
        "A new or updated package, or a build script or macro, uses the network, programs or files as it did not in the baseline.",
        "Run `cargo candor deps NAME` to see the lines. To accept them, run `cargo candor snapshot` and commit the baseline.",
    ),
];

pub fn all() -> Vec<Value> {
    let rule = |(code, meaning, remedy): (Code, &str, &str)| {
        json!({
            "id": code,
            "shortDescription": { "text": code.summary() },
            "fullDescription": { "text": meaning },
            "help": { "text": format!("{meaning}\n\n{remedy}"), "markdown": format!("{meaning}\n\n**What to do.** {remedy}") },
        })
    };
    RULES.map(rule).into()
}
