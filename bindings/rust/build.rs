//! Finds the library through pkg-config.
use std::env;
use std::process::Command;

fn pkg_config(question: &str) -> String {
    let program = env::var("PKG_CONFIG").unwrap_or_else(|_| "pkg-config".into());
    match Command::new(&program).args([question, "kiln"]).output() {
        Ok(answer) if answer.status.success() => String::from_utf8_lossy(&answer.stdout).trim().into(),
        Ok(_) => panic!("pkg-config does not know kiln; install it, or set PKG_CONFIG_PATH to the folder of kiln.pc"),
        Err(error) => panic!("cannot run {program}: {error}"),
    }
}

/// pkg-config puts a backslash before a space in a path.
fn words(text: &str) -> Vec<String> {
    text.replace("\\ ", "\0")
        .split_whitespace()
        .map(|word| word.replace('\0', " "))
        .collect()
}

fn main() {
    for variable in ["PKG_CONFIG", "PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR"] {
        println!("cargo:rerun-if-env-changed={variable}");
    }
    for flag in words(&pkg_config("--libs-only-L")) {
        let folder = flag.trim_start_matches("-L");
        println!("cargo:rustc-link-search=native={folder}");
        // Cargo applies this only to the crate's own tests and examples.
        if env::var_os("CARGO_CFG_UNIX").is_some() {
            println!("cargo:rustc-link-arg=-Wl,-rpath,{folder}");
        }
    }
    println!("cargo:rustc-link-lib=kiln");
}
