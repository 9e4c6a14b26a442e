//! Has the C compiler check every declaration against Kiln's headers.
use std::io::Write;
use std::process::{Command, Stdio};

use super::{fields, CONSTANTS, FUNCTIONS, SIZES};

fn c_function(arguments: &[&str], result: &str) -> String {
    let arguments: Vec<_> = arguments.iter().map(|each| c_type(each)).collect();
    let list = if arguments.is_empty() {
        "void".into()
    } else {
        arguments.join(", ")
    };
    format!("__typeof__({} (*)({list}))", c_type(result))
}

fn c_type(rust: &str) -> String {
    let rust = rust.trim();
    if let Some(target) = rust.strip_prefix("*const") {
        return format!("{} const*", c_type(target));
    }
    if let Some(target) = rust.strip_prefix("*mut") {
        return format!("{}*", c_type(target));
    }
    if let Some((element, count)) = rust.trim_matches(['[', ']'].as_slice()).split_once(';') {
        return format!("{}[{count}]", c_type(element));
    }
    if let (Some(open), Some(close)) = (rust.find('('), rust.rfind(')')) {
        return c_function(&arguments_in(&rust[open + 1..close]), "");
    }
    match rust {
        "" | "c_void" => "void".into(),
        "c_char" => "char".into(),
        "f64" => "double".into(),
        "usize" => "size_t".into(),
        "i32" => "int32_t".into(),
        "u8" | "u32" | "u64" => format!("uint{}_t", &rust[1..]),
        name => format!("struct {name}"),
    }
}

fn arguments_in(list: &str) -> Vec<&str> {
    let mut depth = 0;
    list.split(move |character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        character == ',' && depth == 0
    })
    .collect()
}

fn claims() -> Vec<String> {
    let has_type = |value: &str, c_type: &str| {
        format!("__builtin_types_compatible_p(__typeof__({value}), {c_type})")
    };
    let mut claims = Vec::new();
    for (name, value) in CONSTANTS {
        claims.push(format!("{name} == {value}"));
    }
    for (name, size) in SIZES {
        // Later releases may append fields, which `struct_size` allows for.
        claims.push(format!("sizeof({name}) >= {size}"));
    }
    for (record, field, offset, rust) in fields() {
        let field = field.trim_start_matches("r#");
        claims.push(format!("offsetof({record}, {field}) == {offset}"));
        claims.push(has_type(&format!("(({record}*)0)->{field}"), &c_type(rust)));
    }
    for (name, arguments, result) in FUNCTIONS {
        claims.push(has_type(
            &format!("&{name}"),
            &c_function(arguments, result),
        ));
    }
    claims
}

fn compiles(claims: &[String]) -> bool {
    let mut compiler = Command::new("cc")
        .args(env!("KILN_CFLAGS").split_terminator('\t'))
        .args(["-std=c11", "-fsyntax-only", "-x", "c", "-"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let mut source = compiler.stdin.take().unwrap();
    for header in ["cuda", "optim", "postdata", "scan", "trace"] {
        writeln!(source, "#include <kiln/{header}.h>").unwrap();
    }
    for claim in claims {
        writeln!(source, "_Static_assert({claim}, {claim:?});").unwrap();
    }
    drop(source);
    compiler.wait().unwrap().success()
}

#[test]
fn every_declaration_is_the_headers() {
    assert!(compiles(&claims()));
}
