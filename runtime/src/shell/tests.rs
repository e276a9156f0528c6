//! How values reach a script.

mod endings;

use std::process::Stdio;

use proptest::prelude::*;

use super::*;

/// Marks the place of the value in a script, and in what it should print.
const V: &str = "{v}";
const ATTACK: &str = "a[$(touch ran)]";

/// Scripts, and what they print.
const PLACES: &[(&str, &str)] = &[
    (r#"printf '<%s>' {v} a{v}b "{v}" "a'{v}" '{v}' 'a"{v}'"#, r#"<{v}><a{v}b><{v}><a'{v}><{v}><a"{v}>"#),
    (r#"printf '<%s>' $'\t\'{v}\t' $"{v}" "$'{v}'" \'{v}\""#, "<\t'{v}\t><{v}><$'{v}'><'{v}\">"),
    (r#"printf '<%s>' \{v} "\{v}" '\{v}' $'\{v}' \\{v}"#, r"<{v}><\{v}><\{v}><\{v}><\{v}>"),
    (r#"x=1; printf '<%s>' ${v} "${v}" '${v}' $x{v} "$x{v}" $#{v}"#, "<${v}><${v}><${v}><1{v}><1{v}><0{v}>"),
    ("# it's {v}\nprintf %s a#{v} ''#{v} # \"{v}\nprintf %s {v}", "a#{v}#{v}{v}"),
    ("printf %s \\\n  {v} \\\n# it's\nprintf %s {v}", "{v}{v}"),
    (r#"printf %s "$(printf '%s.' {v} "{v}" "$(printf %s. '{v}')")" {v}"#, "{v}.{v}.{v}..{v}"),
    (r#"x=`printf '%s.\n' {v}`; printf %s "$x" "`printf %s. "{v}" '{v}'`" {v}"#, "{v}.{v}.{v}.{v}"),
    (r#"x=`echo \`echo "'"\``; printf %s "$x" {v}"#, "'{v}"),
    (r#"printf '<%s>' ${u:-{v}} "${u:-{v}}" ${u-'{v}'} "${u:-"{v}"}" "${u:-${w:-{v}}}""#, "<{v}><{v}><{v}><{v}><{v}>"),
    (r#"x={v}end; printf %s "${x#{v}}" "${x%'end'}" ${u:+ # it"'"s} {v}"#, "end{v}{v}"),
    (r#"x=a-b; printf %s "${x/-/{v}}""#, "a{v}b"),
    ("cat <<E\n'{v}' \"{v}\" # \\{v} ${v}\nE\nprintf %s {v}", "'{v}' \"{v}\" # \\{v} ${v}\n{v}"),
    ("cat <<E\n$(printf %s. {v}) `printf %s. '{v}'` ${u:-{v}}\nE", "{v}. {v}. {v}\n"),
    ("cat <<E\na\\\nE\n'{v}\nE\n", "aE\n'{v}\n"),
    ("cat <<'E'\n{v} $HOME `a` \\$ \\{v} ${v} \\\nE\nprintf %s {v}", "{v} $HOME `a` \\$ \\{v} ${v} \\\n{v}"),
    ("cat <<\"E F\"; cat <<\\G\n$a{v}\nE F\n$b{v}\nG", "$a{v}\n$b{v}\n"),
    ("cat <<''\n$a{v}\n\nprintf %s {v}", "$a{v}\n{v}"),
    ("cat <<-A; cat <<- 'B' # it's\n\t{v}\n\tA\n\t$x{v}\n\tB\nprintf %s {v}", "{v}\n$x{v}\n{v}"),
    ("cat <<'A'\nit's $((\nA\nprintf %s {v}", "it's $((\n{v}"),
    ("x=$(cat <<'E'\n$x {v}.\nE\n); (cat <<E)\n$x{v}\nE", "$x {v}.{v}\n"),
    ("cat <<A\n$(cat <<B\n{v}.\nB\n)\nA", "{v}.\n"),
    ("cat <<<{v}; cat <(printf %s {v}) 2>&1", "{v}\n{v}"),
    ("case x{v} in x{v}y) ;; (x{v}|z) printf %s {v};; esac; case other in {v}) echo wild; esac", "{v}"),
    (r#"printf %s "$(case a in b) ;; a) printf %s. {v};; esac) {v}" {v}"#, "{v}. {v}{v}"),
    ("[[ {v} == {v} && ( x{v} =~ ^(#|x){v}$ ) && other != {v} ]] && printf %s {v}", "{v}"),
    ("[ x{v} = x{v} ] && [[ 1 -eq 1 && -n x{v} ]] && printf %s {v}", "{v}"),
    ("shopt -s extglob\ncase x{v} in @(#|x{v})) printf %s {v};; esac", "{v}"),
    (
        r#"a=({v} [3]={v} # it's
        "{v}"); a[5]={v}; printf '<%s>' "${a[@]}""#,
        "<{v}><{v}><{v}><{v}>",
    ),
    (r#"f() { local x=.{v}; export Y={v}; printf %s "$x$Y"; }; function g { f; }; g"#, ".{v}{v}"),
    (r#"for x in {v} '{v}'; do printf '<%s>' "$x"; done"#, "<{v}><{v}>"),
    (r#"s={v}; n=1; : $((n << 1)) $((${#s} + 1)); ((1 << 2)); printf %s {v}"#, "{v}"),
    (r#"printf -v x %s {v}; read -r -p {v} y <<<z; printf %s "$x$y" a[{v}]"#, "{v}za[{v}]"),
];

/// Scripts in which bash evaluates the value. Each prints 2 when it is 2.
const ARITHMETIC: &[&str] = &[
    "echo $(({v}))",
    r#"echo "$(( (1 * ({v})) ))""#,
    "echo $[{v}]",
    "((x = {v})); echo $x",
    "for((i = 0; i < {v}; i++)); do :; done; echo $i",
    "cat <<E\n$(({v}))\nE",
    "echo `echo $(({v}))`",
    "echo $(( $(echo {v}) ))",
    "echo $(( $(cat <<'E'\n{v}\nE\n) ))",
    "echo $(( ${u:-{v}} ))",
    "a=(0 1 2); echo ${a[{v}]}",
    "a[ {v} ]=x; echo ${!a[@]}",
    "a=([{v}]=x); echo ${!a[@]}",
    "x=012; echo ${x:{v}}",
    "x=2; echo \"${x:0:{v}}\"",
    "[[ {v} -eq 2 ]] && echo 2",
    "if ! [[ -z a || 1 -ge \"{v}\" ]]; then echo 2; fi",
    "let x={v}; echo $x",
    "2>&1 y=1 builtin let 'x = {v}'; echo $x",
    "case a in a) let x={v};; esac; echo $x",
    "declare -i x={v}; echo $x",
    "f() { local -ri x={v}; echo $x; }; f",
    "declare -i x; x={v}; echo $x",
    "declare -ai x=({v}); echo $x",
    "x={v}; echo $((x))",
    "x={v}; echo $((${x}0 / 10))",
    "f() { echo $((y)); }; x='{v}'; y=$x; f",
    "x={v}; [[ ${x} -gt 1 ]] && echo 2",
    "for x in {v}; do echo $((x)); done",
    "OPTIND={v}; echo $OPTIND",
];

fn pieces(script: &str, value: &str) -> Vec<Piece> {
    let value = Piece::Value { reference: V.to_owned(), text: value.to_owned() };
    script.split(V).flat_map(|code| [value.clone(), Piece::Code(code.to_owned())]).skip(1).collect()
}

/// What the command prints, and whether it made a file.
fn run(command: Command) -> (String, bool) {
    let directory = tempfile::tempdir().unwrap();
    let output = std::process::Command::new(command.program)
        .args(command.arguments)
        .envs(command.environment)
        .current_dir(&directory)
        .stdin(Stdio::null())
        .output()
        .unwrap();
    (String::from_utf8_lossy(&output.stdout).into_owned(), directory.path().read_dir().unwrap().next().is_some())
}

fn printed(script: &str, value: &str) -> String {
    let command = command("bash", &pieces(script, value), false).unwrap_or_else(|error| panic!("{script}: {error:?}"));
    let (output, made_a_file) = run(command);
    assert!(!made_a_file, "{value:?} ran in {script}");
    output
}

fn refusal(script: &str, value: &str) -> String {
    command("bash", &pieces(script, value), false).expect_err(script).message
}

fn hostile() -> impl Strategy<Value = String> {
    let attacks = ["$(touch ran)", "`touch ran`", "; touch ran", ATTACK, ">ran", "\nE\n", "$HOME", "[a-z]", "{a,b}"];
    let symbols = ["'", "\"", "\\", "*", "?", "${", "}", ")", "(", "#", "&", "|", "!", "~", "-n", "%s", "é", "7"];
    // Bash uses the last two as marks of its own while it expands a word.
    let controls = ["\n", "\r\n", "\t", "  ", "\u{1}", "\u{7f}"];
    let parts = [&attacks[..], &symbols, &controls].concat();
    prop::collection::vec(prop::sample::select(parts), 0..8).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(crate::seeded(24))]

    #[test]
    fn a_hostile_value_is_printed_and_never_run(value in hostile(), crlf in any::<bool>()) {
        for (script, expected) in PLACES {
            let script = if crlf { script.replace('\n', "\r\n") } else { (*script).to_owned() };
            prop_assert_eq!(printed(&script, &value), expected.replace(V, &value), "{}", script);
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(20_000))]

    #[test]
    fn any_script_is_refused_or_has_every_value_placed(parts in prop::collection::vec(prop::sample::select(vec![
        V, V, "'", "\"", "`", "\\", "$", "(", ")", "{", "}", "[", "]", "<<", "<", ">", "-", "E", "\nE\n", "\n", " ",
        "#", ":", "=", ";", "&", "|", "é", "case ", " in ", "[[ ", " ]]", "${x", "$(", "'E'", "!",
    ]), 0..14)) {
        if let Ok(command) = command("bash", &pieces(&parts.concat(), "a value"), false) {
            prop_assert!(!command.arguments[1].contains('\0') && !command.arguments[1].contains("a value"));
        }
    }
}

#[test]
fn an_empty_value_is_still_a_word() {
    for (script, expected) in PLACES {
        assert_eq!(printed(script, ""), expected.replace(V, ""), "{script}");
    }
}

#[test]
fn arithmetic_takes_whole_numbers_only() {
    for script in ARITHMETIC {
        assert_eq!(printed(script, "2"), "2\n", "{script}");
        for value in [ATTACK, "x", "", "1.5", "1+1"] {
            let message = refusal(script, value);
            assert!(message.starts_with(V) && message.contains("whole number"), "{script}: {message}");
        }
    }
    assert_eq!(printed("x=abc; echo $((1 + {v})) ${x:{v}}", "-1"), "0 c\n");
}

#[test]
fn a_number_can_bound_a_sequence() {
    assert_eq!(printed("echo {1..{v}} {{v}..4}", "3"), "1 2 3 3 4\n");
}

#[test]
fn a_value_that_names_a_variable_must_be_a_name() {
    for script in [
        "declare {v}=1",
        "export {v}",
        "unset -v {v}",
        "read -r {v}",
        "printf -v {v} x",
        "[[ -v {v} ]]",
        "[ -v '{v}' ]",
        "declare -n r={v}",
        "n={v}; : ${!n}",
        "n={v}; unset \"$n\"",
    ] {
        assert_eq!(printed(&format!("set +e\n{script}\necho fine"), "name"), "fine\n");
        assert!(refusal(script, ATTACK).contains("names a shell variable"), "{script}");
    }
    for script in ["unset 'a[{v}]'", "declare a[{v}]=1", ": {a[{v}]}>&1", "printf -v{v} x"] {
        assert!(refusal(script, ATTACK).contains("names a shell variable"), "{script}");
    }
    assert!(refusal("printf {v} x", &format!("-v{ATTACK}")).contains("names a shell variable"));
}

#[test]
fn places_that_bash_expands_twice_are_refused() {
    assert!(refusal("echo >&{v}", "$(touch ran)").contains("`>&`"));
    assert_eq!(printed("echo a >&{v}", "1"), "a\n");
    assert!(refusal("declare -a x={v}", "($(touch ran))").contains("array"));
}

#[test]
fn an_uncertain_place_is_refused_with_a_pointer_to_raw() {
    for script in [
        "cat <<{v}\nx\n",
        "echo ${{v}}",
        "echo ${x{v}}",
        "echo \"${x:-'{v}'}\"",
        "echo `echo \\`echo {v}\\``",
        "echo `cat <<'E'\n{v}\nE\n`",
        "x=$(cat <<E\nE)\necho {v}\nE\n)",
        "((echo a) | cat); echo {v}",
        "echo $\\\n(({v}))",
        "echo '{v}",
        "echo $(echo {v}",
    ] {
        let message = refusal(script, "a");
        assert!(message.contains("cannot be placed safely") && message.contains("`raw`"), "{script}: {message}");
    }
}

#[test]
fn deep_nesting_needs_no_stack() {
    for (open, close) in [("$(", " )"), ("\"${x:-", "}\""), ("( ", " )"), ("$((", "))")] {
        let script = format!("{}{V}{}", open.repeat(15_000), close.repeat(15_000));
        assert!(with_values("bash", &pieces(&script, "1"), false).is_ok(), "{open}");
    }
    assert!(refusal(&("cat <<E\n$(".repeat(10_000) + V), "1").contains("nested"));
}

#[test]
fn raw_splices_code_and_keeps_the_bytes_of_values() {
    let command = command("sh", &pieces("{v}\r\n", "echo one; echo 'two\r\n'"), true).unwrap();
    assert_eq!(run(command).0, "one\ntwo\r\n\n");
}

#[test]
fn each_language_has_its_interpreter() {
    for (language, program, flag) in [
        ("sh", "bash", "-c"),
        ("shell", "bash", "-c"),
        ("perl", "perl", "-e"),
        ("ruby", "ruby", "-e"),
        ("py", "python3", "-c"),
        ("javascript", "node", "-e"),
        ("zsh", "zsh", "-c"),
    ] {
        let expected =
            Command { program: program.into(), arguments: vec![flag.into(), "'\n".into()], environment: vec![] };
        assert_eq!(with_values(language, &pieces("'\r\n", ""), false), Ok(expected));
    }
}

#[test]
fn other_languages_take_plain_values_only() {
    let script = |value, raw| command("python", &pieces("print('{v}')", value), raw).map(|it| it.arguments[1].clone());
    assert_eq!(script("é 1_./:@%+=,-", false).unwrap(), "print('é 1_./:@%+=,-')");
    assert!(script("it's", false).unwrap_err().message.contains("`raw`"));
    assert_eq!(script("it's", true).unwrap(), "print('it's')");
}

#[test]
fn what_no_process_can_be_given_is_refused() {
    assert!(refusal("echo {v}", "a\0").starts_with("{v} holds a NUL"));
    assert!(refusal("echo \0", "").starts_with("This block holds a NUL"));
    let longest = "x".repeat(MAX_STRING_BYTES - "XMD_VALUE_1=".len());
    assert_eq!(printed("printf %s {v} {v}", &longest), longest.repeat(2));
    assert!(refusal("printf %s {v}", &(longest + "x")).contains("<File>"));
    assert_eq!(printed(&"#".repeat(MAX_STRING_BYTES - 200), ""), "");
    assert!(refusal(&"#".repeat(MAX_STRING_BYTES + 1), "").contains("<File>"));
}

/// Ways in which the value gets into the variable `n` without being plainly assigned to it.
const ROUTES: &[&str] = &[
    "n=$(echo {v})",
    "n=`echo {v}`",
    "printf -v n %s {v}",
    "printf -vn %s {v}",
    ": ${n:={v}}",
    ": ${n[0]:={v}}",
    "read -r n <<<{v}",
    "read -ran <<<{v}; n=${n[*]}",
    "read -r <<<{v}; n=$REPLY",
    "mapfile -t n <<<{v}",
    "f() { n=$1; }; f {v}",
    "set -- {v}; for n; do :; done",
    "getopts a: o -a {v}; n=$OPTARG",
    "[[ {v} =~ .* ]]; n=$BASH_REMATCH",
    ": {v}; n=$_",
    "m=n; read -r $m <<<{v}",
    "declare -n m=n; m={v}",
    "c=read; $c -r n <<<{v}",
    "m={v}; n=$(echo m)",
    "f() { echo {v}; }; n=$(f)",
    "n=$(< <(echo {v}))",
];

/// Places where bash evaluates what `n` holds.
const EVALUATIONS: &[&str] = &[
    ": $((n))",
    ": $(($n + 1))",
    "((n))",
    "let n",
    "[[ $n -gt 1 ]]",
    "s=abc; : ${s:n}",
    "b=(1); : ${b[n]}",
    "b[n]=1",
    "declare -i i=n",
    "declare -i i; read -r i <<<$n",
    "RANDOM=$n",
    ": ${!n}",
    "a=(1); unset \"$n\"",
    "read -r \"$n\" <<<1",
    "printf -v \"$n\" 1",
    "declare \"$n=1\"",
    "[ -v \"$n\" ]",
    "o=-v; [ \"$o\" \"$n\" ]",
    "b=(1); unset 'b[n]'",
    "trap ': $((n))' EXIT",
    ": ${n@P}",
];

#[test]
fn no_route_takes_a_value_to_where_bash_would_run_it() {
    for (route, evaluation) in ROUTES.iter().flat_map(|route| EVALUATIONS.iter().map(move |place| (route, place))) {
        let script = format!("{route}\n{evaluation}");
        for value in [ATTACK, "a[`touch ran`]", r#"a["]"$(touch ran)]"#] {
            assert!(refusal(&script, value).starts_with(V), "{script}");
        }
        assert!(command("bash", &pieces(&script, "7"), false).is_ok(), "{script}");
    }
}

#[test]
fn a_substitution_alone_is_refused_where_bash_would_expand_it() {
    for script in [
        "f() { a=(1); unset \"a[$1]\"; }; f {v}",
        "n=$(echo \"a[{v}]\"); : $((n))",
        "n={v}; : ${n@P}",
        "PS4={v}; set -x; :",
        "n={v}; echo >&$n",
        "n={v}; declare -a a=\"($n)\"",
        "compgen -W {v}",
    ] {
        assert!(refusal(script, "$(touch ran)").contains("would run"), "{script}");
    }
    assert!(refusal("n={v}; declare -a a=\"$n\"", "($(touch ran))").contains("would run"));
}

#[test]
fn scripts_that_count_still_take_any_value() {
    for script in [
        "i=0; i=$((i + 1)); printf %s {v}",
        "for ((i = 0; i < 1; i++)); do printf %s {v}; done",
        "for i in 1; do [[ $i -eq 1 ]] && printf %s {v}; done",
        "s={v}; [ -n \"$s\" ] && [ \"$s\" != x ] && (($# + ${#s} > 0)) && printf %s \"$s\"",
        "f() { local s=\"$1\"; printf %s \"$s\"; }; f {v}",
        "d=$(mktemp -d); trap \"rmdir $d\" EXIT; printf %s {v}",
        "s={v}; trap 'printf %s \"${s}\"' EXIT",
    ] {
        assert_eq!(printed(script, ATTACK), ATTACK, "{script}");
    }
    let counted = "n=$(printf %s {v} | wc -l); [[ $n -ge 0 ]] && printf %s {v}";
    for text in ["it's $(fine) `too`", "- [x] see [`a`](b) and `c`", "d[\"key\"] = x[0]; `y`"] {
        assert_eq!(printed(counted, text), text);
    }
}

#[test]
fn a_deferred_command_takes_plain_values_only() {
    for script in [
        "trap 'echo {v}' EXIT",
        "trap -- \"echo {v}\" EXIT",
        "s={v}; trap \"echo $s\" EXIT",
        "f() { trap \"echo $1\" EXIT; }; f {v}",
        "trap \"echo $(echo {v})\" EXIT",
        "shopt -s expand_aliases; alias e='echo {v}'\ne",
    ] {
        assert_eq!(printed(script, "a/b.c"), "a/b.c\n", "{script}");
        for value in ["a b", "*", "a;b", "$(touch ran)"] {
            assert!(refusal(script, value).contains("single quotes"), "{script}");
        }
    }
    assert_eq!(printed("trap 'echo \"{v}\"' EXIT", "a  b; *"), "a  b; *\n");
    assert!(refusal("trap 'echo \"{v}\"' EXIT", "$(touch ran)").contains("single quotes"));
}
