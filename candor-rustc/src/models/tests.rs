use super::{Action, Models, pattern};

fn with(rules: &str) -> Result<Models, String> {
    Models::new(Some(("rules", rules))).map_err(|error| error.to_string())
}

fn actions(models: &Models, symbol: &str) -> Vec<Action> {
    models.for_symbol(symbol).into_iter().map(|row| models.rows[row].action.clone()).collect()
}

/// A row of any kind stands in for a function's code, so each crate that has one needs a release.
#[test]
fn every_modelled_crate_has_a_release() {
    let models = Models::new(None).unwrap();
    let patterns = models.exact.values().chain(models.broad.values()).flatten();
    let mut lacking: Vec<_> = patterns.map(|(pattern, _)| pattern.krate.as_str()).collect();
    lacking.retain(|krate| {
        !matches!(*krate, "std" | "*") && !models.releases.iter().any(|(glob, _)| pattern::glob(glob, krate))
    });
    lacking.sort_unstable();
    lacking.dedup();
    assert!(lacking.is_empty(), "these crates have no `release` line: {lacking:?}");
}

#[test]
fn the_fixtures_build_covered_releases() {
    let models = Models::new(None).unwrap();
    let groups = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../model-checks")).unwrap();
    for lockfile in groups.filter_map(|group| std::fs::read_to_string(group.ok()?.path().join("Cargo.lock")).ok()) {
        for package in lockfile.parse::<toml::Table>().unwrap()["package"].as_array().unwrap() {
            let [name, version] = ["name", "version"].map(|key| package[key].as_str().unwrap());
            let is_modelled = models.releases.iter().any(|(glob, _)| pattern::glob(glob, &name.replace('-', "_")));
            assert!(!is_modelled || models.covers_release(name, version), "no `release` covers {name} {version}");
        }
    }
}

#[test]
fn a_release_covers_its_versions_only() {
    let models = with("release acme{, -io_*} >=0.11, <0.14 # checked\nrelease acme 2").unwrap();
    for (krate, version) in
        [("acme", "0.11.0"), ("acme", "2.9.1"), ("acme-io-x", "0.13.9+c"), ("std", ""), ("core", "")]
    {
        assert!(models.covers_release(krate, version), "{krate} {version}");
    }
    for (krate, version) in [("acme", "0.14.0"), ("acme", "2.1.0-rc.1"), ("acme", "two"), ("acmes", "0.12.0")] {
        assert!(!models.covers_release(krate, version), "{krate} {version}");
    }
    assert!(!models.has_users_rows());
}

#[test]
fn a_wrong_release_or_option_is_refused() {
    for (rules, why) in [
        ("release acme", "then versions"),
        ("release acme newest", "not a range"),
        ("release acme::io 1", "not the name of a crate"),
        ("Net symbol dial family=unix", "an argument's number"),
        ("Fs symbol dial family=0", "goes with `Net`"),
        ("Fs[read] symbol wind opened", "goes with `Fs`"),
        ("Net symbol dial port=1", "is not one of"),
    ] {
        assert!(with(rules).is_err_and(|error| error.contains(why)), "{rules}");
    }
}

#[test]
fn options_reach_the_operation() {
    let models = with("Net symbol dial family=2\nFs symbol wind handle opened").unwrap();
    assert!(matches!(&actions(&models, "dial")[..], [Action::Performs(it)] if it.family == Some(2) && !it.as_opened));
    assert!(matches!(&actions(&models, "wind")[..], [Action::Performs(it)] if it.family.is_none() && it.as_opened));
}

/// No fixture can hold the instructions of other processors, or a library that it does not build.
#[test]
fn only_harmless_symbols_are_pure() {
    let models = Models::new(None).unwrap();
    let unknown =
        "asm.syscall asm.sysenter asm.int asm.call asm.callq asm.in asm.inb asm.ins asm.out asm.outsb asm.vmcall
        asm.wrmsr asm.svc asm.hvc asm.smc asm.bl asm.blr asm.br asm.mrs asm.msr asm.ecall asm.ebreak asm.jal asm.jalr
        asm.jr asm.tail asm.csrr asm..byte asm..inst asm..insn asm..word asm..incbin llvm.x86.wrpkru syscall.202
        fcntl fcntl.999 mi_cloud_upload malloc_info pthread_upload sched_job __rust_upload
        OPENSSL_config EVP_read_pw_string X509_print_fp d2i_X509_fp ERR_print_errors_fp sqlite3_load_extension
        aws_lc_0_40_0_BIO_new_connect";
    for symbol in unknown.split_whitespace() {
        assert_eq!(actions(&models, symbol), [], "{symbol}");
    }
    let pure = "asm.mulq asm.jne asm.b.ne asm.ldaxp asm.caspal asm.umulh asm.amoadd.w.aqrl asm.fence asm..p2align
        llvm.aarch64.crypto.aese llvm.x86.avx2.pshuf.b fcntl64.3 pthread_mutex_lock aws_lc_0_40_0_EVP_sha256
        aws_lc_fips_0_13_7_SHA256";
    for symbol in pure.split_whitespace() {
        assert_eq!(actions(&models, symbol), [Action::Mute], "{symbol}");
    }
    for symbol in ["SSL_sendfile", "SSL_CTX_set_default_verify_paths", "aws_lc_0_40_0_RAND_bytes", "asm.rdtime"] {
        assert!(matches!(actions(&models, symbol)[..], [Action::Performs(_), ..]), "{symbol}");
    }
}
