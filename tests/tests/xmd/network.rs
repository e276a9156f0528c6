//! `<Fetch>` and the model APIs against servers and proxies on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use crate::support::*;

/// Answers each connection, and gives its address.
fn listen(answer: impl Fn(&mut TcpStream) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || listener.incoming().flatten().for_each(|mut stream| answer(&mut stream)));
    address
}

/// Reads a request, and gives its head.
fn request(stream: &TcpStream) -> String {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head).unwrap() > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    reader.read_exact(&mut vec![0; length.unwrap_or(0)]).unwrap();
    head
}

/// `status` may be followed by header lines.
fn serve(status: impl AsRef<[u8]>, body: impl AsRef<[u8]>) -> String {
    let response = [b"HTTP/1.1 ", status.as_ref(), b"\r\nConnection: close\r\n\r\n", body.as_ref()].concat();
    listen(move |stream| {
        request(stream);
        let _the_client_may_hang_up = stream.write_all(&response);
    })
}

fn echo(stream: &mut TcpStream) {
    let head = request(stream);
    write!(stream, "HTTP/1.1 200 OK\r\n\r\n{head}").unwrap();
}

fn fetch(variables: &str, address: &str, props: &str) -> Said {
    let document = format!("<Fetch url=\"http://{address}\" {props} as=\"r\" />{{r.body}}");
    Project::new().write("doc.md", document).shell(&format!("{variables} xmd run doc.md"))
}

/// The value of a Python expression.
fn bytes_of(expression: &str) -> Vec<u8> {
    let project = Project::new();
    project.write("make.py", format!("import gzip, zlib\nopen('made', 'wb').write({expression})"));
    project.shell("python3 make.py").ok();
    std::fs::read(project.path("made")).unwrap()
}

#[test]
fn a_compressed_body_is_read_within_the_same_bound_or_refused() {
    let fetched = |coding, body| fetch("", &serve(format!("200 OK\r\nContent-Encoding: {coding}"), bytes_of(body)), "");
    for (coding, body) in [
        ("GZIP", "gzip.compress(b'ti') + gzip.compress(b'de')"),
        ("deflate", "zlib.compress(b'tide')"),
        ("deflate", "zlib.compress(b'tide')[2:-4]"),
        ("deflate, gzip", "gzip.compress(zlib.compress(b'tide'))"),
        ("identity", "b'tide'"),
    ] {
        assert_eq!(fetched(coding, body).ok(), "tide", "{body}");
    }
    assert_eq!(fetched("gzip", "b''").ok(), "");
    fetched("gzip", "gzip.compress(b'tide')[:-6]").fails(1, "damaged");
    fetched("gzip", "gzip.compress(bytes(65 << 20), 1)").fails(1, "64 MiB");
    fetched("br", "b'tide'").fails(1, "compressed with br");
}

#[test]
fn a_charset_is_found_however_it_is_spelled() {
    for parameters in ["Charset=ISO-8859-1", "a=b;CHARSET=\"latin1\"", "charset=latin1;"] {
        let server = serve(format!("200 OK\r\nContent-Type: Text/Plain; {parameters}"), b"f\xfcr");
        assert_eq!(fetch("", &server, "").ok(), "für", "{parameters}");
    }
}

#[test]
fn a_location_is_followed_byte_for_byte_and_only_harmless_headers_go_along() {
    let target = listen(echo);
    for (path, sent) in [("/für?a=%20".as_bytes(), "GET /f%C3%BCr?a=%20 "), (b"/f\xfcr", "GET /f%FCr ")] {
        let moved = serve([format!("302 Found\r\nLocation: http://{target}").as_bytes(), path].concat(), "");
        let head = fetch("", &moved, "headers={{Accept: 'a/b', authorization: 'mine', 'x-key': 'mine'}}").ok();
        assert!(head.starts_with(sent) && head.contains("accept: a/b") && !head.contains("mine"), "{head}");
    }
}

#[test]
fn this_machine_is_reached_without_the_proxy_and_other_hosts_through_it() {
    let proxy = format!("HTTP_PROXY=http://{}", serve("200 OK", "proxy"));
    assert_eq!(fetch(&proxy, "far.invalid", "").ok(), "proxy");
    let near = serve("200 OK", "near");
    for address in [near.replace("127.0.0.1", "localhost"), near] {
        assert_eq!(fetch(&proxy, &address, "").ok(), "near");
    }
    let model = serve("200 OK", "data: {\"choices\":[{\"delta\":{\"content\":\"a\"},\"finish_reason\":\"stop\"}]}\n\n");
    let prompt = format!("{proxy} xmd -e '<Prompt>a</Prompt>' --agent openai --base-url http://{model}");
    assert_eq!(Project::new().shell(&prompt).ok(), "a");
}

#[test]
fn an_agent_is_told_to_reach_this_machine_without_the_proxy() {
    let project = Project::new();
    project.write("agent.sh", "echo \"$NO_PROXY $no_proxy\" > seen");
    let prompt =
        "HTTP_PROXY=http://127.0.0.1:1 no_proxy=a.test xmd -e '<Prompt>a</Prompt>' --agent-command 'sh agent.sh'";
    project.shell(prompt).fails(1, "stopped");
    assert_eq!(project.read("seen"), format!("{0} {0}\n", "a.test,localhost,127.0.0.1,::1"));
}

#[test]
fn a_socks_proxy_is_spoken_to() {
    let proxy = listen(|stream| {
        // No login is needed, and the connection is made.
        for reply in [&[5, 0][..], &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]] {
            assert!(stream.read(&mut [0; 512]).unwrap() > 0);
            stream.write_all(reply).unwrap();
        }
        echo(stream);
    });
    assert_has(&fetch(&format!("ALL_PROXY=socks5h://{proxy}"), "far.invalid", "").ok(), "host: far.invalid");
}

#[test]
fn an_error_names_the_proxy_and_not_its_password() {
    let prompt = "xmd -e '<Prompt>a</Prompt>' --agent openai --base-url http://far.invalid";
    for proxy in [listen(|_| ()), serve("407 Who", "")] {
        for command in ["xmd -e '<Fetch url=\"http://far.invalid\" />'", prompt] {
            let said = Project::new().shell(&format!("http_proxy=http://me:sesame@{proxy} {command}"));
            assert!(!said.fails(1, &format!("the proxy http://{proxy}")).stderr.contains("sesame"));
        }
    }
}
