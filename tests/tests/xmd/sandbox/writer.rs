//! What an agent's own process can reach, as the writer of a Plan and as the worker of a `<Prompt>`.

use super::*;

#[test]
fn the_plan_writer_keeps_its_login_and_its_installation_and_sees_nothing_else_of_the_project() {
    if !has_sandbox() {
        return;
    }
    let files = [
        ("part/a", "in-project\n"),
        ("top", "in-project\n"),
        ("node_modules/agent/agent.py", AGENT),
        ("node_modules/library", "its-library\n"),
        ("dotfiles/settings", "its-settings\n"),
        ("../home/.claude/.credentials.json", "its-login\n"),
    ];
    let project = repository_with(&files);
    project.shell("ln -s \"$PWD/dotfiles/settings\" ~/.claude/settings.json").ok();
    let look = "echo \"# Seen\"; cd ~/../project; cat ~/.claude/.cred* ~/.claude/settings.json node_modules/library top part/a; \
                cat /proc/$XMD/cwd/a /proc/$XMD/root$PWD/top";
    let plan = format!(
        "cd part; XMD=$$ LOOK='{look}' exec xmd plan Look --yes --agent-command 'python3 ../node_modules/agent/agent.py'"
    );
    assert_eq!(project.shell(&plan).ok(), "# Seen\nits-login\nits-settings\nits-library\n");
    // Planning does not need confinement, and without it the agent could look.
    assert_eq!(with_broken_bubblewrap(&project, &plan).ok().matches("in-project").count(), 4);
}

#[test]
fn the_agent_of_a_prompt_works_in_the_sandbox_and_in_a_rehearsals_view() {
    if !has_sandbox() {
        return;
    }
    let project = repository_with(&[("../agent.py", AGENT), ("../home/.codex/auth.json", "its-login\n")]);
    project.write("../home/.ssh/id_made_up", "made-up\n");
    project.write("../plan.md", "<File path=\"given\">given\n</File><Prompt>Work.</Prompt>");
    let look = "cat given ~/.codex/auth.json ~/.ssh/*; echo worked > made; echo x > ../outside/made";
    let line = format!("LOOK='{look}' xmd run ../plan.md --allow-net --agent-command 'python3 ../agent.py'");
    let before = fingerprint(&project);
    for view in ["--rehearse", "--rehearse --no-overlay"] {
        assert_has(&project.shell(&format!("{line} {view}")).ok(), "+worked");
    }
    assert_eq!(fingerprint(&project), before);
    assert_eq!(project.shell(&format!("{line} --sandbox")).ok(), "given\nits-login\n");
    assert!(project.path("made").exists() && !project.path("../outside/made").exists());
}
