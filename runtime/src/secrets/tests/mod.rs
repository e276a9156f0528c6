mod masking;
mod measure;
mod shapes;

use fastrand::Rng;
use proptest::prelude::*;
use shapes::{TOKENS, generate};

use super::rules::RULES;
use super::*;

/// `§` is the secret.
const CONTEXTS: &[&str] = &[
    "§",
    "Deploy with §.",
    "one\r\nexport TOKEN=§\r\nthree",
    "{\"note\":\"first\\n§\\nlast\"}",
    "client = Client('§', retries=3)",
    "| é`§`é |",
    "\u{1b}[1;32m§\u{1b}[0m",
    "next=%2Fhome%3Fkey%3D§&page=2",
];

fn made(shape: &str) -> String {
    generate(shape, &mut Rng::with_seed(7))
}

fn rule(text: &str, file_name: Option<&str>) -> Option<&'static str> {
    scan(text, file_name).unwrap().map(|hit| hit.rule)
}

/// Built in two parts, so that this file holds no such URL.
fn url(login: &str, host: &str) -> String {
    ["postgres://", login, "@", host].concat()
}

/// The lines, from 1, that are key material.
fn material(text: &str) -> Vec<usize> {
    let mut blocks = KeyBlocks::default();
    (1..).zip(text.lines()).filter(|(_, line)| blocks.is_key_material(line.as_bytes())).map(|(line, _)| line).collect()
}

#[test]
fn every_rule_finds_its_tokens_in_every_context() {
    let mut rng = Rng::with_seed(7);
    for rule in RULES {
        assert!(rule.prefixes.split(' ').all(|prefix| prefix.len() >= 3), "{} has a short prefix", rule.name);
        assert!(TOKENS.iter().any(|(name, _)| *name == rule.name), "{} has no shape", rule.name);
    }
    for &(rule, shape) in TOKENS {
        for context in CONTEXTS.iter().cycle().take(5 * CONTEXTS.len()) {
            let text = context.replace('§', &generate(shape, &mut rng));
            let line = 1 + context.split('§').next().unwrap().matches('\n').count();
            assert_eq!(scan(&text, None).unwrap(), Some(Hit { rule, line }), "{text}");
        }
    }
}

#[test]
fn the_manual_lists_every_rule() {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/secrets.md")).unwrap();
    for (rule, _) in TOKENS {
        assert!(manual.contains(&format!("`{rule}`")), "{rule}");
    }
}

#[test]
fn the_first_secret_is_reported_and_a_placeholder_hides_none() {
    let text = made(&format!("ghp_{}\n\nnpm_<a36>\nghp_<a36>", "x".repeat(36)));
    assert_eq!(scan(&text, None).unwrap(), Some(Hit { rule: "npm-token", line: 3 }));
    assert_eq!(rule(&made(&format!("ghp_{} ghp_<a36>", "x".repeat(36))), None), Some("github-token"));
}

#[test]
fn placeholders_examples_and_hashes_pass() {
    for text in [
        "API_KEY=sk-your-key-here",
        "sk-proj-put-your-own-project-key-in-this-place-before-running",
        "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "ghp_1234567890abcdefghijklmnopqrstuvwxyz",
        "glpat-YOUR_PERSONAL_ACCESS_TOKEN",
        "dapideadbeefdeadbeefdeadbeefdeadbeef",
        "AKIAIOSFODNN7EXAMPLE",
        "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
        "https://hooks.slack.com/services/T00000000/B00000000/XXXXXXXXXXXXXXXXXXXXXXXX",
        &made("ghp_16C7e42F292c6912<a20>"),
        &made("commit <h40>, sha256:<h64>, sha512-<b86>==, task-<h32>, sk_test_<a24>, pk_live_<a24>"),
    ] {
        assert_eq!(rule(text, None), None, "{text}");
    }
}

#[test]
fn a_password_in_a_url_is_a_hit_unless_it_is_a_stand_in() {
    for login in ["app:Winter2031!", ":tr0ub4dor", "app:gl%40ss-h0use", "app:gl@ss-h0use", "me@shop.io:tr0ub4dor"] {
        assert_eq!(rule(&url(login, "db.internal"), None), Some("url-password"), "{login}");
    }
    assert_eq!(rule(&url(&made("app:<a20>"), "localhost"), None), Some("url-password"));
    for login in [
        "git",
        "user:password",
        "shopapp:shopapp",
        "app:mysecretpassword",
        "app:p%40ssw0rd",
        "app:${DB_PASSWORD}",
        "app:$DB_PASSWORD",
        "app:<password>",
        "app:{}",
        "app:********",
        "app:YOUR_DB_PASSWORD",
        "name[:phrase]",
        "(?P<name>.+):(?P<phrase>.+)",
    ] {
        assert_eq!(rule(&url(login, "db.internal"), None), None, "{login}");
    }
    assert_eq!(rule(&url("app:tr0ub4dor", "db.example.com/shop"), None), None);
    assert_eq!(rule("https://shop.io:443443/@someone", None), None);
}

#[test]
fn what_only_stands_where_a_password_would_is_none() {
    for (before, after) in [
        ("node:20-alpine", "sha256:<h64>"),
        ("node:20-alpine", "sha512:${DIGEST}"),
        ("${DEPLOY_TOKEN}:x-oauth-basic", "git.acme.test/r.git"),
        ("$TOKEN:x-token-auth", "git.acme.test"),
        ("app:%DB_PASS%", "db/app"),
        ("app:%env(DB_PASS)%", "db/app"),
        ("app:$env:DB_PASS", "db"),
        ("app:$$DB_PASS", "db"),
        ("app:@DB_PASS@", "db"),
        ("${DB_USER:-app}:${DB_PASS:-postgres}", "db"),
        ("acme.test:8080?email=someone", "acme.test"),
        ("api:${PORT}?id=<a16>&to=someone", "acme.test"),
        ("acme.test:8080#someone", "acme.test"),
        ("acme.test:8080,someone", "acme.test"),
        ("acme.test>mailto:someone", "acme.test"),
        ("one:27017,two:27017?appName=me", "work"),
        ("sql:1433;user=someone", "acme"),
        ("anonymous:someone", "ftp.acme.test"),
    ] {
        assert_eq!(rule(&made(&url(before, after)), None), None, "{before}");
    }
    for (before, after) in [
        ("<h40>:x-oauth-basic", "git.acme.test"),
        ("app:tr0ub4dor", "registry.acme.test/node@sha256:<h64>"),
        ("app:tr0ub4dor@node", "sha256:<h64>"),
        ("${DB_USER:-app}:tr0ub4dor", "db"),
        ("app:tr0ub#4dor?", "db"),
        ("app:2031#Winter", "db"),
        ("ann.lee:42#<a16>", "db"),
        ("acme.test;ann:<a16>", "db"),
    ] {
        assert_eq!(rule(&made(&url(before, after)), None), Some("url-password"), "{before}");
    }
}

#[test]
fn a_prompt_is_settled_at_once_and_no_secret_is_before_it_is_found() {
    for prompt in
        ["Password: ", "Continue? [y/N]", "Enter the path to a file", "Working...", "For 'https://me@a.test':"]
    {
        assert_eq!(super::settled(prompt), prompt.len(), "{prompt}");
    }
    for (name, shape) in TOKENS.iter().filter(|(name, _)| *name != PRIVATE_KEY) {
        let line = format!("Use {} now", made(shape));
        let without_body = made(&shape[..shape.rfind('<').unwrap()]).len() + "Use ".len();
        let shown = (0..=line.len()).map(|written| &line[..super::settled(&line[..written])]);
        let longest = shown.take_while(|shown| rule(shown, None).is_none()).map(str::len).max().unwrap();
        assert!(longest <= without_body, "{name}: {}", &line[..longest]);
    }
}

#[test]
fn a_dotenv_file_gives_its_secrets_away_by_name() {
    for line in [
        "DB_PASSWORD=Winter2031!",
        "export SMTP_PASS='correct horse battery'",
        "# OLD_TOKEN = \"<a20>\" # until May",
        "SECRET_KEY_BASE=<h64>",
        "MAPS_KEY=<a24>",
    ] {
        let text = made(&format!("PORT=80\r\n{line}\r\n"));
        for name in [".env", "web/.env.production", "prod.env", ".envrc"] {
            assert_eq!(scan(&text, Some(name)).unwrap(), Some(Hit { rule: "dotenv-secret", line: 2 }), "{line}");
        }
        assert_eq!([None, Some("notes.md"), Some("a.env.ts")].map(|name| rule(&text, name)), [None; 3]);
    }
    for line in [
        "DB_PASSWORD=",
        "DB_PASSWORD= # ask the team",
        "DB_PASSWORD=change-me-123",
        "DB_PASSWORD=${VAULT_PASSWORD}",
        "API_KEY=sk-your-key-here",
        "TOKEN=$(gh auth token)",
        "TOKEN=op://vault/item/field",
        "PASSWORD_FILE=secrets/db.txt",
        "TOKEN_TTL=3600000",
        "MAX_TOKENS=100000",
        "SORT_KEY=created_at",
        &made("STRIPE_PUBLISHABLE_KEY=<a24>"),
    ] {
        assert_eq!(rule(line, Some(".env")), None, "{line}");
    }
    assert_eq!(rule("DB_PASSWORD=ask-the-team", Some(".env.example")), None);
    assert_eq!(rule(&made("DB_PASSWORD=<a20>"), Some(".env.example")), Some("dotenv-secret"));
}

#[test]
fn the_body_of_a_key_is_material_however_it_is_dressed() {
    let marked = |label: &str, inside: &str| format!("-----BEGIN {label}-----\n{inside}\n-----END {label}-----");
    let body = "<b64>\n<b64>\n<b10>==";
    for (key, first) in [
        (marked("PRIVATE KEY", body), 2),
        (
            marked(
                "OPENSSH PRIVATE KEY",
                "b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAABAAAAMwAAAAtzc2gtZW\n<b70>\n<b8>",
            ),
            2,
        ),
        (marked("RSA PRIVATE KEY", &format!("Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,<H32>\n\n{body}")), 5),
        (marked("PGP PRIVATE KEY BLOCK", "Comment: a key\n\n<b64>\n<b20>\n=<b4>"), 4),
        (
            format!(
                "---- BEGIN SSH2 ENCRYPTED PRIVATE KEY ----\nComment: a key\n{body}\n---- END SSH2 ENCRYPTED PRIVATE KEY ----"
            ),
            3,
        ),
        (format!("Public-Lines: 1\n<b64>\nPrivate-Lines: 3\n{body}\nPrivate-MAC: none"), 4),
    ] {
        for dress in ["§", "    §\r", "# §", "  \"§\\n\" +", "b'§',", "out.push(\"§\\n\".to_owned());"] {
            let lines: Vec<_> = made(&key).lines().map(|line| dress.replace('§', line)).collect();
            let text = format!("{}\n{}", lines.join("\n"), made("after\n<b64>"));
            assert_eq!(material(&text), [first, first + 1, first + 2], "{text}");
            assert_eq!(scan(&text, None).unwrap(), Some(Hit { rule: PRIVATE_KEY, line: first }), "{text}");
        }
        for line_end in ["\\n", "\\r\\n", "\\\\n"] {
            assert_eq!(material(&format!("{{\n\"key\": \"{}\",\nnext\n}}", made(&key).replace('\n', line_end))), [2]);
        }
    }
    assert_eq!(rule(&made(&marked("EC PRIVATE KEY", body)).replace('\n', " "), None), Some(PRIVATE_KEY));
}

#[test]
fn a_mention_of_a_marker_taints_nothing() {
    for text in [
        "if line == \"-----BEGIN RSA PRIVATE KEY-----\" {\n    parseTheEncryptedPrivateKeyFromTheseBytes\n}\n<b64>",
        "A key starts with -----BEGIN PRIVATE KEY----- and goes on.\n<b64>",
        "-----BEGIN PRIVATE KEY-----\nMIIEvQ...\n-----END PRIVATE KEY-----\n<b64>",
        "-----BEGIN PRIVATE KEY-----\nXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXX\n-----END PRIVATE KEY-----",
        "-----BEGIN PUBLIC KEY-----\n<b64>\n-----END PUBLIC KEY-----",
    ] {
        assert_eq!((material(&made(text)), rule(&made(text), None)), (vec![], None), "{text}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(2_000))]

    #[test]
    fn no_text_hides_a_token_on_a_later_line(parts in prop::collection::vec(prop::sample::select(vec![
        "-----BEGIN ", "PRIVATE KEY", "-----", "://", ":", "@", "é", "\\n", "\"", "'", "PASS=", "%", "#", " ", "\n",
        "ghp_", "xxxxxxxxxxxxxxxxxx", "$",
    ]), 0..16)) {
        let text = parts.concat() + &made("\nghp_<a36>");
        prop_assert!(rule(&text, Some(".env")).is_some());
    }
}
