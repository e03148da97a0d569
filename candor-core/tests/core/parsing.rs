use std::path::{Path, PathBuf};

use candor_core::config::Config;
use candor_core::policy::{Draft, Policy};
use serde_json::json;

use crate::fixture::value;

#[test]
fn a_policy_reads_alike_however_it_was_saved() {
    let clean = Policy::parse("deny Net Db domain\n\npure parse").unwrap();
    for text in [
        "\u{feff}deny Net Db domain\r\n\r\npure parse\r\n",
        "deny Net Db domain\r# note\rpure parse",
        "  deny Net Db domain # why\n\n\tpure parse\t",
    ] {
        assert_eq!(Policy::parse(text).unwrap(), clean, "{text:?}");
    }
    assert_eq!(Policy::parse("deny\tNet  Db\tdomain").unwrap().rules[0].kind, clean.rules[0].kind);
}

#[test]
fn a_slip_is_underlined_with_the_likely_word() {
    for (rule, underlined, help) in [
        ("dney Net", "dney", "`deny`"),
        ("Deny Net", "Deny", "`deny`"),
        ("deny net", "net", "`Net`"),
        ("deny Net Exex domain", "Exex", "`Exec`"),
        ("deny Net a b", "b", "each scope"),
        ("deny Net domain Db", "Db", "before the scope"),
        ("deny Net in domain", "in", "leave out"),
        ("pure a b", "b", "each scope"),
        ("deny Unknown[dispatch, native]", "Unknown[dispatch,", "no spaces"),
        ("deny Net Unknown[dispatch, native]", "Unknown[dispatch,", "no spaces"),
        ("deny Unknown[dispatch,natve]", "natve", "`native`"),
        ("deny Net Exec[git]", "Exec[git]", "brackets"),
        ("deny Fs[wirte]", "wirte", "`write`"),
        ("deny Net\u{a0}Db", "Net\u{a0}Db", "an effect"),
        ("never Fs /a\u{a0}/b", "/a\u{a0}/b", "U+00A0"),
        ("never Fs because /a\u{200b}", "/a\u{200b}", "U+200B"),
        ("allow Clock x", "Clock", "Db, Exec"),
        ("allow Net x.com in billing", "in", "straight after"),
        ("allow Net in billing", "allow Net in billing", "VALUE"),
        ("forbid a->b", "a->b", "SCOPE -> SCOPE"),
        ("forbid a -> b c", "c", "each scope"),
        ("confine Net infra", "infra", "to SCOPE"),
        ("waive Log creds", "waive Log creds", "because REASON"),
        ("waive Log creds because", "because", "because REASON"),
        ("never Net *.evil.com", "*.evil.com", "never match"),
        ("never Net 10.1.x.x", "10.1.x.x", "10.0.0.0/8"),
        ("never Net 10.1.2.1-9", "10.1.2.1-9", "10.0.0.0/8"),
        ("never Net 192.168.1", "192.168.1", "10.0.0.0/8"),
        ("never Fs /srv/c# /etc", "/srv/c", "space before"),
        ("never Net evil\\.example", "evil\\.example", "patterns"),
        ("never Exec ^git$", "^git$", "patterns"),
        ("never Net 10.1.2.", "10.1.2.", "10.0.0.0/8"),
        ("never Net 10.0.0.0/8:80", "10.0.0.0/8:80", "10.0.0.0/8"),
        ("never Net 10.1.2.0 - 10.1.2.9", "-", "10.0.0.0/8"),
        ("never Fs ~/.ssh", "~/.ssh", "not expanded"),
        ("never Fs /a “/srv”", "“/srv”", "quotation mark"),
        ("never Fs /srv;", "/srv;", "only spaces"),
        ("never Fs /a,/b", "/a,/b", "only spaces"),
        ("never Fs /a:/b", "/a:/b", "only spaces"),
        ("allow Fs [/srv]", "[/srv]", "bracket"),
        ("never Fs (/srv)", "(/srv)", "bracket"),
        ("never Fs {srv}/x", "{srv}/x", "bracket"),
        ("never Fs %APPDATA%", "%APPDATA%", "not expanded"),
        ("never Fs /srv/?", "/srv/?", "patterns"),
        ("never Fs /srv.", "/srv.", "punctuation"),
        ("never Fs file:///srv", "file:///srv", "URL"),
        ("allow Fs ../x", "../x", "climbs"),
        ("never Exec curl,wget", "curl,wget", "only spaces"),
        ("never Exec /usr/bin/", "/usr/bin/", "no program"),
        ("never Db app.", "app.", "no table"),
        ("never Db user_*", "user_*", "patterns"),
        ("never Net a.com、b.com", "a.com、b.com", "only spaces"),
        ("never Net a.com,b.com", "a.com,b.com", "only spaces"),
        ("never Net http://a.com/,http://b.com/", "http://a.com/,http://b.com/", "only spaces"),
        ("never Net [a.com]", "[a.com]", "IPv6"),
        ("never Net 10.0.0.0/33", "10.0.0.0/33", "no range"),
        ("never Net 10/8", "10/8", "no range"),
        ("never Net 10.0.0.256", "10.0.0.256", "no host"),
        ("allow Net https://x.com/v1", "https://x.com/v1", "host alone"),
        ("limit Fs in app many", "many", "whole number"),
    ] {
        let error = Policy::parse(&format!("pure a\n{rule}")).expect_err(rule).errors.remove(0);
        assert_eq!((error.line.number, &error.line.text[error.span.clone()]), (2, underlined), "{rule}");
        assert!(error.to_string().contains(help), "{error}");
    }
}

#[test]
fn odd_values_that_can_match_are_kept() {
    for rule in [
        "never Fs . / /sys/fs/cgroup/cpu,cpuacct /home/o’neil C:\\Users C: a..b $OUT_DIR(shop) $OUT_DIR(a-b)/x $DATA/x",
        "allow Fs sqlite://***@db/x?*** \\\\?\\C:\\x",
        "never Net https://x.com/v1?a=b [::1]:80 ::1 fd00::/8 my_host bücher.example x.com. $API_HOST:443",
        "allow Net https://x.com/ 10.0.0.0/8",
        "allow Exec g++ ../bin/tool python3.11 $CARGO",
        "never Db app.* user-events",
    ] {
        Policy::parse(rule).expect(rule);
    }
}

#[test]
fn the_listing_keeps_what_other_engines_keep() {
    let config =
        Config::parse("unknown-alias risky = native, reflect\nunknown-alias native = setup", Path::new("")).unwrap();
    let draft = Draft::parse(
        "deny Net a b\ndeny Unknown[risky] Net[*] Net[known-partner]\ndeny Unknown[native] Unknown\nnonsense",
        &config.aliases,
    );
    let listing = value(draft.listing());
    assert_eq!(
        listing["deny"],
        json!([{"effects": ["Net"], "scope": "a"}, {"effects": ["Net", "Unknown"], "scope": "", "unknownClasses": ["native", "reflect"]},
               {"effects": ["Unknown"], "scope": ""}])
    );
    assert_eq!((&listing["errors"][0]["kind"], &listing["errors"][1]), (&json!("rule-kind"), &json!(null)));
    assert_eq!((draft.problems.len(), config.warnings.len()), (2, 1));
}

#[test]
fn a_config_is_overridden_by_variables() {
    let text = "\u{feff}Policy my rules.txt # here\r\nUNKNOWN-RATCHET\ndeps a.json, b\nnet-partner https://pay.com/\nengine java 9.9.9";
    let mut config = Config::parse(text, Path::new("root")).unwrap();
    assert_eq!((config.policy.clone(), config.unknown_ratchet), (Some("root/my rules.txt".into()), true));
    assert_eq!(
        (&config.deps, &config.net_partners),
        (&["root/a.json", "root/b"].map(PathBuf::from).to_vec(), &vec!["pay.com".to_owned()])
    );
    let variables = [("CANDOR_POLICY", "p"), ("CANDOR_UNKNOWN_RATCHET", "0"), ("CANDOR_DEPS", "")];
    config.apply_variables(&variables.map(|(name, value)| (name.into(), value.into())).into()).unwrap();
    assert_eq!((config.policy.clone(), config.unknown_ratchet, config.deps.len()), (Some("p".into()), false, 0));
    assert!(config.apply_variables(&[("CANDOR_BASELINE".into(), String::new())].into()).is_err());
    assert_eq!(Config::parse("engine v0.0.1", Path::new("")).unwrap().unmet_engine_pin(), Some("0.0.1"));
}

#[test]
fn a_config_slip_drops_no_gate() {
    for (text, expected) in [
        ("polcy p", "did you mean `policy`"),
        ("policy", "is empty"),
        ("policy = p", "no `=`"),
        ("policy a\npolicy b", "line 1 gives it another value"),
        ("unknown-ratchet maybe", "neither"),
        ("strict a b", "one scope"),
        ("strict a\u{200b}", "U+200B"),
        ("engine latest", "X.Y.Z"),
        ("library shop", "`open` or `closed`"),
        ("library a-b open\nlibrary a_b closed", "both open and closed"),
    ] {
        let message = Config::parse(text, Path::new("")).expect_err(text).to_string();
        assert!(message.contains(expected), "{message}");
    }
}
