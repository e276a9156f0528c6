//! The masking of what an agent reads, and of what a failed run printed.

use fastrand::Rng;

use super::shapes::{TOKENS, generate};
use crate::secrets::{KnownValues, MASK, Masker, mask_diffs, masked, scan};

const PASSWORD: &str = "q8Zt3vLm0Xw7Rk4N";

/// `§` is the password.
const PLACES: &[&str] = &[
    "production:\n  password: §\n  user: shop\n",
    "DB_PW=§\r\n",
    "# export PGPASSWORD='§' # old",
    "{\"clientSecret\":\"§\",\"next\":1}",
    r#""{\"api_key\": \"§\"}""#,
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "jdbc:postgresql://db/app?user=a&password=§&ssl=true",
    "url = \"postgres://app:§@db.acme.test:5432/app\"",
    "redis://:§@cache",
    "<password>§</password>",
    "<add key=\"DbPassword\" value=\"§\" />",
    "define('DB_PASSWORD', '§');",
    "$config['password'] = '§';",
    "'password' => '§',",
    "const API_KEY: &str = \"§\";",
    "secret := \"§\"",
    "client.setPassword(\"§\");",
    "mysql --password=§ shop",
    "machine acme.test login ann password §",
    "Authorization: Bearer §",
    "POSTGRES_PASSWORD: ${DB_PASSWORD:-§}",
    "- name: DB_PASSWORD\n  value: \"§\"\n",
    "secret_key_base:\n  §\n",
    "spring.datasource.password=§",
    "const password = config.first || config.second || \"§\";",
    "connect(process.env.DB_PASS ?? '§')",
    "value = os.getenv(\"API_TOKEN\") or \"§\"",
    "dsn := \"root:§@tcp(db:3306)/shop\"",
    "mysql://root:§@tcp(db:3306)/shop",
    "url=jdbc:oracle:thin:scott/§@db:1521:shop",
    "<property name=\"password\">§</property>",
    "variable \"db_password\" {\n  type = string\n  default = \"§\"\n}\n",
    "const apiKey: string =\n  \"§\";\n",
    "mysqldump -u root -p§ shop",
    "curl \\\n  -u admin:§ $URL",
    "curl --user 'admin:§' $URL",
    "CREATE USER ann IDENTIFIED BY '§';",
    "alter user ann identified with caching_sha2_password by '§';",
];

#[test]
fn a_generated_password_is_masked_in_each_usual_place_and_passes_the_gate() {
    for place in PLACES {
        for password in [
            PASSWORD,
            "9f3c71be04d85a26c7e1b0f4a93d6e58",
            "Xk7+p2Qw9z$Lm4!Rt8v=",
            "HARBOURw4Rk9",
            "c2hhcmVkIGtleQ8Zt3vLm0X=",
        ] {
            let (text, expected) = (place.replace('§', password), place.replace('§', MASK));
            assert_eq!(masked(&text), expected);
            assert_eq!(scan(&expected, Some(".env")).unwrap(), None, "{expected}");
            let mut masker = Masker::default();
            let by_line: String = text.split_inclusive('\n').map(|line| masker.mask_text(line)).collect();
            assert_eq!(by_line, expected);
        }
    }
}

#[test]
fn code_and_stand_ins_are_left_as_they_are() {
    let texts = [
        "password = getAccessToken()",
        "let token = utf8ToBase64(input);",
        "secret_key: x509::Key2048,",
        "password: ${DB_PASSWORD_2}",
        "password: changeme123",
        "\"jsonwebtoken\": \"^9.0.2-rc1\"",
        "password_file: /run/secrets/db2",
        "public_key = \"§\"",
        "token_id: §",
        "tokenizer: §",
        "Key = 9f3c71be04d85a26c7e1b0f4a93d6e58",
        "commit: §",
        "fail(\"no token \",l=(0,y.z)(u,6),D=l[0],p=l[1],\"\")",
        "Token::U8(253u8),",
        "# the password\n§\n",
        "password:\n  §: 1\n",
        "const name = config.name || \"§\";",
        "variable \"db_password\" {\n}\nvariable \"image\" {\n  default = \"§\"\n}\n",
        "mkdir -p§",
        "mysql -p §",
        "docker run -u 1000:1000 shop",
        "root:password@tcp(db:3306)/shop",
        "the commit identified by §",
        "ssh://git@acme.test:22/a.git",
    ];
    for text in texts.map(|text| text.replace('§', PASSWORD)) {
        assert_eq!(masked(&text), text);
    }
}

#[test]
fn a_vendors_token_is_left_for_the_gate() {
    let mut random = Rng::with_seed(3);
    for (rule, shape) in TOKENS.iter().filter(|(rule, _)| *rule != "url-password") {
        for place in ["token: §\n", "https://ann:§@acme.test/"] {
            let text = place.replace('§', &generate(shape, &mut random));
            assert!(scan(&masked(&text), None).unwrap().is_some(), "{rule} in {place}");
        }
    }
}

#[test]
fn a_line_of_nothing_but_keys_takes_linear_time() {
    for unit in
        ["key=", "password=\"", "pw", "://", "token:\n", "a://b:c", "variable \"pw\" {", "mysql -p", ":@tcp(", "pw||"]
    {
        let text = unit.repeat(20_000);
        assert_eq!(masked(&text), text);
    }
}

#[test]
fn the_lines_and_values_of_a_private_file_are_masked_and_the_rest_is_kept() {
    let file = "DB_USER=harbour\nDEBUG=true\nPIN=\"4711\"\nAnn Tern,91000,Pier 4\nThe merger with Gull and Sons closes in May\n";
    for (output, expected) in [
        ("+ DB_USER=harbour\n", "+ §\n"),
        ("no role \"harbour\", DB_USER is true", "no role \"§\", DB_USER is true"),
        ("harbours 14711 4711", "harbours 14711 §"),
        ("91000 is too much for Ann Tern", "§ is too much for §"),
        ("got \"The merger with Gull and Sons closes…\"", "got \"§…\""),
        (r#"got "DEBUG=true\nPI…""#, "got \"§…\""),
    ] {
        let mut known = KnownValues::in_text(output);
        known.add_file(file);
        assert_eq!(known.masked(), expected.replace('§', MASK));
    }
}

#[test]
fn stock_words_and_short_plain_values_are_kept_unless_they_are_a_password_of_ones_own() {
    let mut known = KnownValues::in_text("DEBUG test_user.py::test_shop on localhost: postgres refused tern");
    known.add_file("NODE_ENV=test\nDB_USER=user\nDB=shop\nLOG=DEBUG\nHOST=localhost\nPW=postgres\nADMIN_PASS=tern\n");
    assert_eq!(known.masked(), format!("DEBUG test_user.py::test_shop on localhost: postgres refused {MASK}"));
}

#[test]
fn the_hunks_of_a_hidden_file_are_masked_and_what_follows_is_kept() {
    let header = "--- a/pay\n+++ /dev/null\n";
    let rest = " FAILED\n--- a/open\n+++ b/open\n@@ -1 +1 @@\n-a\n+b\n";
    for hunk in [
        "@@ -2,2 +2,2 @@ Ann\n Bob\n--- Cy\n+++ Di\n",
        "\x1b[36m@@ -2,2 +2,2 @@\x1b[m\r\n\r\n\x1b[31m-Cy\x1b[m\r\n\\ No newline\r\n\x1b[32m+Di\x1b[m\r\n",
        "@@ -2,2 +2,2 @@\nBob\n[-Cy-]{+Di+}\n",
    ] {
        let masked = mask_diffs(&format!("{header}{hunk}{rest}"), |name| name == "a/pay");
        assert_eq!(masked, format!("{header}@@ -2,2 +2,2 @@\n{MASK}\n{rest}"));
    }
}
