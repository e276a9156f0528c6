//! The client against small agents written in shell.

use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::adapters::agents::quote::tests::token;
use crate::ports::{MAX_REPLY_BYTES, Permission, Permissions, Usage};

/// `hear` logs a message, `answer` responds to it, `update` and `say` notify, and `finish` ends the turn.
const PRELUDE: &str = r#"
cd "$(dirname "$0")"; printf %s "$OLDPWD" > directory; echo $$ >> pids
hear() { IFS= read -r line; printf '%s\n' "$line" >> heard; }
answer() { id=$((id + 1)); printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }
update() { printf '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{%s}}}\n' "$1"; }
say() { update '"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"'"$1"'"}'"$2"; }
finish() { answer '"result":{"stopReason":"'"${1:-end_turn}"'"'"$2"'}'; }
ask() {
  printf '{"id":0,"method":"session/request_permission","params":{"sessionId":"s","toolCall":{%s},"options":[%s]}}\n' \
    "$1" "$(for kind in $2; do printf '{"optionId":"%s","name":"","kind":"%s"}\n' $kind $kind; done | paste -sd, -)"
  hear
}
open() {
  hear; answer '"result":{"protocolVersion":1,"agentInfo":{"name":"a","version":"1.0.0"}}'
  hear; answer '"result":{"sessionId":"s"'"$1"'}'
}
linger() { sleep 600 & echo $! >> pids; }
"#;

struct Rig {
    home: TempDir,
    conversation: Box<dyn Conversation>,
}

impl Rig {
    fn writer(script: &str) -> Self {
        Self::new("", script, Role::plan_writer("."))
    }

    fn new(recipe: &str, script: &str, role: Role) -> Self {
        let home = TempDir::new().unwrap();
        let path = home.path().join("agent.sh");
        fs::write(&path, format!("{PRELUDE}{script}")).unwrap();
        let mut recipe: Recipe =
            toml::from_str(&format!("name = 'a'\nprogram = 'sh'\nlogin = 'Log in'\n{recipe}")).unwrap();
        recipe.own_arguments = vec![path.to_str().unwrap().to_owned()];
        Self { home, conversation: AcpAgent::new(recipe, &Options::default()).unwrap().converse(role) }
    }

    async fn turn(&mut self, prompt: &str) -> Result<Reply, AgentError> {
        self.conversation.turn(prompt.into(), &Pulse::default()).await
    }

    async fn only_turn(mut self) -> Result<Reply, AgentError> {
        let outcome = self.turn("hello").await;
        self.close().await;
        outcome
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.home.path().join(name)).unwrap_or_default()
    }

    fn heard(&self) -> Vec<Value> {
        self.read("heard").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Checks that no process and no temporary directory is left.
    async fn close(&mut self) {
        self.conversation.close().await.unwrap();
        for pid in self.read("pids").lines() {
            let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
            assert!(matches!(state.trim_ascii(), [] | [b'Z', ..]), "process {pid} is left");
        }
        let directory = self.read("directory");
        assert!(directory == "/" || !Path::new(&directory).parent().is_some_and(Path::exists), "{directory} is left");
    }
}

#[tokio::test]
async fn turns_share_a_session_and_noise_is_no_part_of_a_reply() {
    let mut rig = Rig::writer(
        r#"open; hear; printf 'starting\n\377\n[1]\n{"a":1}\n'; update '"sessionUpdate":"not_invented_yet"'
        update '"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":"hm"}'; say o; say ne
        printf '%s\n' "$(finish end_turn ',"usage":{"totalTokens":9,"inputTokens":1,"outputTokens":2}'; say !)"
        id=3; hear; say two; finish; linger; wait"#,
    );
    let first = rig.turn("1").await.unwrap();
    assert_eq!((first.text.as_str(), first.usage), ("one!", Some(Usage::new(7, 2))));
    assert_eq!(rig.turn("2").await.unwrap().text, "two");
    let heard = rig.heard();
    assert_eq!(heard[1]["params"], json!({"cwd": rig.read("directory"), "mcpServers": []}));
    assert_eq!(heard[3]["params"], json!({"sessionId": "s", "prompt": [{"type": "text", "text": "2"}]}));
    rig.close().await;
}

#[tokio::test]
async fn a_plan_writer_sees_nothing_of_the_checkout_and_is_denied_everything() {
    let mut rig = Rig::writer(
        r#"ls -A "$OLDPWD" > entries; env > environment; open; hear
        ask '"toolCallId":"t","kind":"read"' 'allow_once reject_once'; ask '"toolCallId":"t"' allow_once
        echo '{"id":"x","method":"fs/read_text_file","params":{}}'; hear; finish"#,
    );
    rig.turn("hello").await.unwrap();
    let heard = rig.heard();
    assert_eq!(heard[3]["result"]["outcome"]["optionId"], "reject_once");
    assert_eq!(heard[4]["result"]["outcome"]["outcome"], "cancelled");
    assert_eq!((&heard[5]["id"], &heard[5]["error"]["code"]), (&json!("x"), &json!(-32601)));
    assert!(!heard[0]["params"]["clientCapabilities"].to_string().contains("true"));
    assert_eq!(rig.read("entries"), "");
    assert!(!rig.read("environment").contains(env!("CARGO_MANIFEST_DIR")));
    rig.close().await;
}

#[tokio::test]
async fn a_completed_tool_call_stops_a_plan_writer_and_a_failed_one_does_not() {
    let call =
        |status| format!(r#"open; hear; update '"sessionUpdate":"tool_call_update","status":"{status}"'; finish"#);
    assert!(matches!(Rig::writer(&call("completed")).only_turn().await, Err(AgentError::UsedTool)));
    assert!(Rig::writer(&call("failed")).only_turn().await.is_ok());
}

#[derive(Default)]
struct ReadsOnly(Mutex<Vec<String>>);

#[async_trait]
impl Permissions for ReadsOnly {
    async fn allow(&self, request: Permission) -> bool {
        self.0.lock().unwrap().push(request.title);
        request.reads_only
    }
}

#[tokio::test]
async fn a_worker_keeps_its_tools_and_asks_each_time() {
    let permissions = Arc::new(ReadsOnly::default());
    let mut rig = Rig::new(
        "writer.session.tools = []",
        r#"open ',"modes":{"currentModeId":"auto","availableModes":[{"id":"default","name":""}]}'
        hear; answer '"result":null'; hear; say Looking.; all='allow_always allow_once reject_always reject_once'
        update '"sessionUpdate":"tool_call","toolCallId":"t","title":"Find","kind":"search"'
        ask '"toolCallId":"t"' "$all"; update '"sessionUpdate":"tool_call_update","toolCallId":"t","status":"completed"'
        ask '"toolCallId":"u","title":"Run","rawInput":{"command":"rm a"}' "$all"; say Done.; finish cancelled"#,
        Role::worker("/", permissions.clone()),
    );
    assert_eq!(rig.turn("hello").await.unwrap().text, "Looking.\n\nDone.");
    let heard = rig.heard();
    assert_eq!(heard[1]["params"], json!({"cwd": "/", "mcpServers": []}));
    assert_eq!(heard[2]["params"]["modeId"], "default");
    assert_eq!([4, 5].map(|at| heard[at]["result"]["outcome"]["optionId"].clone()), ["allow_once", "reject_once"]);
    assert_eq!(*permissions.0.lock().unwrap(), ["Find", "Run: rm a"]);
    rig.close().await;
}

#[tokio::test]
async fn each_way_to_fail_has_its_error() {
    let outcome = |script: &str| Rig::writer(&format!("open; hear; {script}")).only_turn();
    let no_login = outcome(r#"answer '"error":{"code":-32000,"message":"Who?"}'"#).await;
    assert!(matches!(no_login, Err(AgentError::NotLoggedIn(message)) if message.ends_with("Log in")));
    assert!(matches!(outcome("say a; finish max_tokens").await, Err(AgentError::CutOff(_))));
    let too_long = outcome(r#"answer '"error":{"code":-32603,"message":"Prompt is too long"}'"#).await;
    assert!(matches!(too_long, Err(AgentError::ContextOverflow(_))));
    for script in ["finish refusal", "finish cancelled", "finish unheard_of", r"say '\ud83d'; finish"] {
        assert!(matches!(outcome(script).await, Err(AgentError::Failed(_))), "{script}");
    }
    let missing = Recipe::for_command("./no/such/agent", &[]);
    let mut conversation = AcpAgent::new(missing, &Options::default()).unwrap().converse(Role::plan_writer("."));
    assert!(matches!(conversation.turn("".into(), &Pulse::default()).await, Err(AgentError::Unavailable(_))));
    conversation.close().await.unwrap();
}

#[tokio::test]
async fn an_exit_is_noticed_while_a_grandchild_holds_the_pipes() {
    let message =
        Rig::writer("open; hear; linger; echo out of fuel >&2; exit 7").only_turn().await.unwrap_err().to_string();
    assert!(message.contains("exit status: 7") && message.contains("out of fuel"), "{message}");
}

#[tokio::test]
async fn a_secret_in_what_the_agent_says_is_not_repeated() {
    let token = token();
    for script in [format!("echo {token} >&2"), format!(r#"hear; answer '"error":{{"code":1,"message":"{token}"}}'"#)] {
        let message = Rig::writer(&script).only_turn().await.unwrap_err().to_string();
        assert!(message.contains("withheld") && !message.contains(&token[4..]), "{message}");
    }
}

#[tokio::test]
async fn full_pipes_do_not_wait_for_each_other() {
    let mut rig = Rig::writer("open; seq 50000; seq 50000 >&2; head -n 1 > prompt; say read; finish");
    assert_eq!(rig.turn(&"x".repeat(1 << 20)).await.unwrap().text, "read");
    rig.close().await;
}

#[tokio::test]
async fn neither_a_reply_nor_a_line_grows_without_bound() {
    let chunks =
        |count| format!("open; hear; x=$(printf %065536d 0); for _ in $(seq {count}); do say $x; done; finish");
    let most = MAX_REPLY_BYTES >> 16;
    assert_eq!(Rig::writer(&chunks(most)).only_turn().await.unwrap().text.len(), MAX_REPLY_BYTES);
    for script in [chunks(most + 1), "open; cat /dev/zero".to_owned()] {
        assert!(matches!(Rig::writer(&script).only_turn().await, Err(AgentError::CutOff(_))));
    }
}

#[tokio::test]
async fn closing_cleans_up_wherever_a_turn_was_dropped() {
    let recipe = "probes = [{ arguments = ['version'], expect = '1' }]";
    let script = r#"[ "$1" ] && exec echo 1; open; linger; hear; wait"#;
    for polls in 1.. {
        let mut rig = Rig::new(recipe, script, Role::plan_writer("."));
        let mut turn = Box::pin(rig.turn("hello"));
        for _ in 0..polls {
            assert!(turn.as_mut().now_or_never().is_none());
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        drop(turn);
        rig.close().await;
        if rig.read("heard").contains("hello") {
            break;
        }
    }
}

#[tokio::test]
async fn what_ignores_sigterm_is_killed() {
    assert!(Rig::writer("trap '' TERM; open; linger; hear; finish; wait").only_turn().await.is_ok());
}

#[tokio::test]
async fn an_agents_own_words_are_kept_out_of_the_reply() {
    let outcome =
        |recipe, script| Rig::new(recipe, &format!("open; hear; {script}; finish"), Role::plan_writer(".")).only_turn();
    let prefixes = "quirks = { status_prefixes = ['Info: '], error_prefixes = ['Error: '] }";
    let mixed = outcome(prefixes, "say 'Info: hi'; say a; say 'Error: b'; say 'Info: c'");
    assert_eq!(mixed.await.unwrap().text, "aError: bInfo: c");
    assert!(outcome(prefixes, "say 'Error: 400'").await.unwrap_err().to_string().contains("400"));
    let ids = "quirks = { model_text_has_id = true, failure = ['/_meta/state', 'bad'] }";
    assert_eq!(outcome(ids, r#"say warning; say a ',"messageId":"m"'"#).await.unwrap().text, "a");
    let failed = outcome(ids, r#"update '"sessionUpdate":"session_info_update","_meta":{"state":"bad"}'; say 400"#);
    assert!(failed.await.unwrap_err().to_string().contains("400"));
}

async fn replies(recipe: &str, script: &str) -> [String; 2] {
    let worker = Role::worker("/", Arc::new(ReadsOnly::default()));
    let reply = async |role| Rig::new(recipe, &format!("open; hear; {script}"), role).only_turn().await.unwrap().text;
    [reply(Role::plan_writer(".")).await, reply(worker).await]
}

#[tokio::test]
async fn a_reset_replaces_the_message_in_progress_and_no_earlier_one() {
    let again = r#"say b ',"_meta":{"retry":true,"reset":true}'; say c; finish"#;
    assert_eq!(replies("", &format!("say half; {again}")).await, ["bc", "bc"]);
    let call = r#"say a; update '"sessionUpdate":"tool_call","toolCallId":"t"'"#;
    for broken in ["say half", ":"] {
        assert_eq!(replies("", &format!("{call}; {broken}; {again}")).await, ["bc", "a\n\nbc"]);
    }
}

#[tokio::test]
async fn a_plan_is_the_last_message_and_a_workers_messages_stay_apart() {
    let script = r#"say Hm. ',"messageId":"1"'; for text in a b; do say $text ',"messageId":"2"'; done; finish"#;
    assert_eq!(replies("", script).await, ["ab", "Hm.\n\nab"]);
    assert_eq!(replies("quirks.reply_spans_messages = true", script).await, ["Hm.ab", "Hm.ab"]);
    let blank_at_last =
        r#"say Hm. ',"messageId":"1"'; say 'a\n' ',"messageId":"2"'; say '' ',"messageId":"3"'; finish"#;
    assert_eq!(replies("", blank_at_last).await[0], "a\n");
}

#[tokio::test]
async fn the_models_text_counts_after_the_end_of_its_turn_and_the_agents_own_does_not() {
    let script = r#"id_=',"messageId":"m"'; say a $id_; printf '%s\n' "$(finish; say b $id_; say 'Update me')"; hear"#;
    assert_eq!(replies("", script).await, ["ab", "ab"]);
}

#[tokio::test]
async fn only_an_agent_that_is_known_to_lag_is_waited_for() {
    // With the clock stopped, any wait would show as time that has passed.
    for (recipe, waits) in [("", false), ("quirks.text_lags = true", true)] {
        let script = "open; hear; say a; finish; hear; say b; finish; hear";
        let mut rig = Rig::new(recipe, script, Role::plan_writer("."));
        rig.turn("1").await.unwrap();
        tokio::time::pause();
        let began = tokio::time::Instant::now();
        assert_eq!(rig.turn("2").await.unwrap().text, "b");
        assert_eq!(!began.elapsed().is_zero(), waits);
        tokio::time::resume();
        rig.close().await;
    }
    assert!(Recipe::for_command("/bin/opencode", &[]).quirks.text_lags);
}

#[tokio::test]
async fn notices_are_asked_for_and_are_no_part_of_a_reply() {
    let mut rig = Rig::writer(r#"open; hear; update '"sessionUpdate":"notice","title":"Mind"'; say a; finish"#);
    assert_eq!(rig.turn("hello").await.unwrap().text, "a");
    assert_eq!(rig.heard()[0]["params"]["clientCapabilities"]["session"], json!({"notices": {}}));
    rig.close().await;
}

#[tokio::test]
async fn what_an_agent_starts_in_a_session_of_its_own_ends_with_it() {
    let detach = r#"perl -MPOSIX -e 'setsid; open F, ">>pids"; print F "$$\n"; close F; close STDOUT; sleep 600'"#;
    let script = format!("open; hear; {detach} | {{ read -r _; say a; finish; }}");
    assert_eq!(Rig::writer(&script).only_turn().await.unwrap().text, "a");
}

#[tokio::test]
async fn a_running_total_of_usage_is_given_turn_by_turn() {
    let script =
        r#"open; for n in 1 3; do hear; finish end_turn ',"usage":{"totalTokens":'$n$n',"outputTokens":'$n}; done"#;
    let mut rig = Rig::new("quirks.usage_is_running_total = true", script, Role::plan_writer("."));
    assert_eq!(rig.turn("1").await.unwrap().usage, Some(Usage::new(10, 1)));
    assert_eq!(rig.turn("2").await.unwrap().usage, Some(Usage::new(20, 2)));
    rig.close().await;
}

#[tokio::test]
async fn probes_complete_a_recipe() {
    let mut rig = Rig::new(
        r#"writer.environment.FILES = "{files}"
        probes = [
            { arguments = ["list"], for_each = { at = "/all", add.arguments = ["--no={name}"] } },
            { arguments = ["list"], rewrite = { at = "/all", set = '{"tool":null}', file = "f" } },
        ]"#,
        r#"[ "$1" = list ] && exec echo '{"all":[{"name":"a b","tool":1}]}'
        printf %s "$1" | cat - "$FILES/f" > given; open; hear; finish"#,
        Role::plan_writer("."),
    );
    rig.turn("hello").await.unwrap();
    assert_eq!(rig.read("given"), r#"--no=a b{"all":[{"name":"a b","tool":null}]}"#);
    rig.close().await;
}

#[tokio::test]
async fn a_recipe_that_cannot_be_established_sends_no_prompt() {
    for recipe in [
        "package = { name = 'a', version = '1.1.0' }",
        "probes = [{ arguments = ['true'], expect = '2' }]",
        "probes = [{ arguments = ['true'], for_each = { at = '', add = {} } }]",
        "probes = [{ arguments = ['false'], expect = '1' }]",
    ] {
        let mut rig =
            Rig::new(recipe, r#"[ "$1" ] && echo 1 && exec "$1"; open; hear; finish"#, Role::plan_writer("."));
        assert!(matches!(rig.turn("hello").await, Err(AgentError::Unavailable(_))), "{recipe}");
        assert!(!rig.read("heard").contains("session/"));
        rig.close().await;
    }
}
