use std::sync::Arc;

use super::*;
use crate::catalog::{self, NoComponents, Vocabulary};
use crate::check::check;
use crate::generated::admit;
use crate::protocol::{Capability, Evaluation, Observation, Profile, Selection};
use crate::syntax::Source;

fn reading(profile: Profile) -> Selection {
    Selection::of(&profile, &["read".into()]).unwrap()
}

fn first_prompt(selection: &Selection) -> String {
    prompts::first("Tidy «up»", &Vocabulary::default().describe(None, None).unwrap(), &Briefing::default(), selection)
}

/// The text of each `xmd` fence that is a whole document.
fn examples(markdown: &str) -> Vec<String> {
    let mut lines = markdown.split_inclusive('\n');
    let mut examples = Vec::new();
    while let Some(opener) = lines.by_ref().find(|line| line.trim_start_matches('`') == "xmd\n") {
        examples.push(lines.by_ref().take_while(|line| *line != opener.replace("xmd", "")).collect());
    }
    examples
}

#[test]
fn a_reply_is_a_draft_only_if_its_first_block_is_a_title() {
    let drafts = [
        "# T",
        "\u{feff}# T",
        "\n\n   # T #\n",
        "T\n===\n",
        "two\nlines\n=\n",
        "# `code`\r\n",
        "# T\r<Nowhere />",
        "---\nk: v\n---\n\n# T",
        "--- \r\nk: [\r\n---\t\r\n# T",
    ];
    let candidates = [
        "",
        "#",
        "#T",
        "# <!-- c -->",
        "# &nbsp;",
        "## T",
        "T\n---\n",
        "    # T",
        "> # T",
        "Sure!\n\n# T",
        "<!-- c -->\n# T",
        "[a]: /b\n# T",
        "```\n# T\n```",
        "```\r# T\r```",
        "---\nk: v\n# T",
    ];
    drafts.iter().for_each(|reply| assert_eq!(classify(reply), Class::Draft, "{reply:?}"));
    candidates.iter().for_each(|reply| assert_eq!(classify(reply), Class::Candidate, "{reply:?}"));
}

#[test]
fn the_first_prompt_is_short_and_ends_with_the_prompt_as_it_was_given() {
    let prompt = first_prompt(&reading(Profile::searching()));
    assert!(prompt.len() < 9 << 10, "{} bytes", prompt.len());
    assert!(prompt.ends_with("\nTidy «up»\n"));
    assert!(catalog::ALL.iter().all(|builtin| prompt.contains(&format!("`<{}", builtin.name))));
}

#[test]
fn the_examples_of_the_first_prompt_work_under_each_profile() {
    let profiles = [
        (Profile::standard(), 4),
        (Profile::searching(), 7),
        (Profile::standard().admit("read", [Capability::Grep]), 6),
        (Profile::empty().admit("read", [Capability::Syntax]), 1),
    ];
    for (profile, reads) in profiles {
        let selection = reading(profile);
        let [plan, request] = &examples(&first_prompt(&selection))[..] else { panic!("one Plan and one request") };
        assert_eq!((classify(plan), classify(request)), (Class::Draft, Class::Candidate));
        assert_eq!(check(Source::new("example", plan.clone()), &NoComponents).diagnostics, []);
        admit(request.as_str().into(), &selection, &Vocabulary::default()).unwrap();
        assert_eq!(request.matches("/>").count(), reads);
    }
}

#[test]
fn the_first_prompt_says_outright_whether_a_request_may_search() {
    let without = first_prompt(&reading(Profile::standard()));
    let with = first_prompt(&reading(Profile::searching()));
    for denial in ["`<Grep>` and `outline` do not work", "cannot see git's history"] {
        assert!(without.contains(denial) && !with.contains(denial));
    }
    for offer in ["may hold `<File>`, `<Glob>`, `<Grep>`", "may also hold `<Git.Diff>`"] {
        assert!(with.contains(offer) && !without.contains(offer));
    }
}

#[test]
fn every_built_in_has_an_example_that_passes_the_check() {
    for builtin in catalog::ALL {
        assert!(builtin.documentation.contains("```xmd"), "{}", builtin.name);
        for example in examples(builtin.documentation) {
            assert_eq!(check(Source::new(builtin.name, example), &NoComponents).diagnostics, []);
        }
    }
}

#[test]
fn the_agent_is_told_how_to_send_a_plan_when_it_may_have_meant_to() {
    let told = |request, observations| {
        let result = Ok(Arc::new(Evaluation { observations, output: String::new() }));
        prompts::information(request, &result, 7).contains("To send a Plan")
    };
    let read = || vec![Observation::Syntax(String::new())];
    assert!(told("Which file do you mean?", Vec::new()));
    assert!(told("Here it is:\n\n# Title\n<Syntax />", read()));
    assert!(!told("<Syntax />", read()));
}
