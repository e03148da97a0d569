//! `watch` and `receipt`, which follow the code as it is edited.

use crate::harness::{Running, SHOP_SOURCE, Scratch};

/// What is printed up to the next receipt, and that receipt.
fn round(watch: &Running) -> (String, String) {
    let mut text = String::new();
    loop {
        match watch.line().unwrap() {
            receipt if receipt.starts_with("candor · ") => return (text, receipt),
            line => text += &(line + "\n"),
        }
    }
}

#[test]
fn watch_follows_edits_through_broken_code() {
    let shop = Scratch::shop_crate();
    shop.write(".candor/policy", "deny Fs domain\n");
    let watch = shop.start("watch");
    let (text, first) = round(&watch);
    assert!(text.contains("1 rule kept"), "{text}");
    assert_eq!(shop.run("receipt").exits(0).out.trim_end(), first);

    shop.price_also("nonsense();");
    assert!(round(&watch).1.contains("does not compile · error[E0425]"));

    shop.price_also("std::fs::read(\"/etc/rates\").ok();");
    let (text, second) = round(&watch);
    assert!(text.contains("domain::price  +Fs (/etc/rates)") && text.contains("[AS-EFF-006]"), "{text}");
    assert!(second.contains("2 Fs"), "{second}");

    shop.write(".candor/policy", "deny Exec\n");
    // Writing is two steps, and the file may be seen empty between them.
    while !round(&watch).0.contains("1 rule kept") {}
}

#[test]
fn a_receipt_is_of_the_sources_as_they_are() {
    let shop = Scratch::shop_crate();
    let first = shop.run("receipt").exits(0).out;
    let digest = shop.run("receipt --json").json()["digest"].as_str().unwrap()[..8].to_owned();
    assert_eq!(first, format!("candor · 4 fns · 3 Net · 1 unresolved · fresh @{digest} · coverage ✓\n"));

    shop.write("src/main.rs", &format!("{SHOP_SOURCE}// A comment.\n"));
    assert!(!shop.run("receipt").exits(0).out.contains(&digest));
    shop.price_also("nonsense();");
    let broken = shop.run("receipt").refuses("cannot find function").out;
    assert!(broken.starts_with("candor · stale · ") && !broken.contains("fresh"), "{broken}");
    shop.write("src/main.rs", SHOP_SOURCE);
    assert_eq!(shop.run("receipt").out, first);
}

#[test]
fn watch_needs_a_project() {
    Scratch::new().run("watch").refuses("no Cargo.toml");
}
