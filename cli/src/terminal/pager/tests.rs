use xmd_actors::files::{FileChange, FileKind, FileVersion};
use xmd_actors::questions::Review;

use super::*;
use crate::terminal::comments::Comments;
use crate::terminal::keys::typed;
use crate::terminal::look::Look;

const LOOK: Look = Look { colour: false, width: 80 };
const HEIGHT: usize = 12;

fn long_review() -> Review {
    let mut review = Review::default();
    review.draft = (1..=100).map(|line| format!("Step {line} of a Plan with a long way to go\n")).collect();
    let new = FileVersion::new(FileKind::Regular, "one\ntwo\n".as_bytes());
    review.preview.changes.push(FileChange::new("a.txt", None, Some(new)));
    (review.number, review.can_revise) = (1, true);
    review
}

/// Presses keys as the pager does, and gives the rows of the window.
fn press(view: &mut View, look: Look, keys: &str, progress: &mut Progress) -> Vec<String> {
    for key in [Key::Redraw].iter().chain(&typed(keys)) {
        assert_eq!(view.press(key, progress), Step::Stay, "{keys:?}");
        view.fit(look, HEIGHT, &progress.comments);
    }
    view.render().0
}

fn after(review: &Review, keys: &str) -> (Vec<String>, Comments) {
    let (screen, mut progress) = (Screen::of(review), Progress::default());
    let mut view = View::new(&screen, LOOK, HEIGHT, &mut progress);
    (press(&mut view, LOOK, keys, &mut progress), progress.comments)
}

fn under_the_cursor(rows: &[String]) -> &str {
    rows.iter().find_map(|row| row.strip_prefix('❯')).unwrap()
}

#[test]
fn keys_move_by_line_page_section_and_search() {
    for (keys, expected) in [
        ("jjjj\x1b[Bk", "Step 2 "),
        ("  b", "Step 7 "),
        ("sjj", "  2 │ Step 2 "),
        ("jjjsjjs", "│ Step 1 "),
        ("Gg", "Draft 1"),
        ("\t", "new a.txt"),
        ("\t[", "Draft 1"),
        ("/STEP 7\rn", "Step 70 "),
        ("/step 7\rN", "Step 79 "),
    ] {
        let (rows, _) = after(&long_review(), keys);
        assert!(under_the_cursor(&rows).contains(expected), "{keys:?}: {rows:#?}");
        assert_eq!(rows[HEIGHT - 2], "Summary: 1 file (1 new) +2 -0 · no commands");
    }
}

#[test]
fn paging_shows_every_row_before_it_leaves() {
    let (review, mut progress) = (long_review(), Progress::default());
    let screen = Screen::of(&review);
    let mut view = View::new(&screen, LOOK, HEIGHT, &mut progress);
    let mut seen = view.render().0.concat();
    while view.press(&Key::Char(' '), &mut progress) == Step::Stay {
        seen += &view.render().0.concat();
    }
    assert!(review.draft.lines().all(|line| seen.contains(line)) && seen.contains("2 + two"));
}

#[test]
fn a_comment_stands_under_its_lines_and_can_be_changed_or_removed() {
    let review = long_review();
    let (rows, comments) = after(&review, "jjjvjcSwap\rc them\r");
    assert_eq!(rows[5], "     ┃ You, on lines 1-2 of the Plan: Swap them");
    assert!(comments.feedback("").starts_with("On lines 1-2 of the Plan:\n> Step 1 "));
    assert_eq!(after(&review, "jjjcOops\rc\x15\r").1.count(), 0);
    assert_eq!(after(&review, "jjjcNever mind\x1b").1.count(), 0);
    assert_eq!(after(&review, "\tjjcWhy?\r").1.feedback(""), "On the change to a.txt, at line 2:\n> +two\n\nWhy?");
}

#[test]
fn a_heading_and_the_last_draft_take_no_comment() {
    let mut review = long_review();
    assert!(after(&review, "c").0[HEIGHT - 2].starts_with("! A comment is about lines"));
    review.can_revise = false;
    assert!(after(&review, "jc").0[HEIGHT - 2].contains("takes no comments"));
}

#[test]
fn a_resize_keeps_the_cursor_on_its_line() {
    let (review, mut progress) = (long_review(), Progress::default());
    let screen = Screen::of(&review);
    let mut view = View::new(&screen, LOOK, HEIGHT, &mut progress);
    press(&mut view, LOOK, "/step 50\r", &mut progress);
    let rows = press(&mut view, Look { width: 24, ..LOOK }, "", &mut progress);
    assert!(under_the_cursor(&rows).starts_with("│ Step 50"), "{rows:#?}");
}

#[test]
fn a_drop_that_cannot_be_made_says_why_and_stays() {
    let notice = |keys| after(&long_review(), keys).0.concat();
    assert!(notice("x").contains("go to its diff") && notice("z").contains("nothing to put back"));
    assert!(notice("\tjx").contains("! Nothing was dropped: "));
}

#[test]
fn the_directory_is_named_wherever_the_cursor_is() {
    let (review, mut progress) = (long_review(), Progress::default());
    let screen = Screen::of(&review).in_directory(Some("repos/tides"));
    let mut view = View::new(&screen, LOOK, HEIGHT, &mut progress);
    assert!(press(&mut view, LOOK, "G", &mut progress)[HEIGHT - 3].starts_with("── end · in repos/tides · "));
}

#[test]
fn every_key_fills_every_window_exactly() {
    let review = long_review();
    let screen = Screen::of(&review);
    for (width, height) in [(1, 1), (2, 2), (5, 3), (20, 6), (200, 500)] {
        let (look, mut progress) = (Look { colour: true, width }, Progress::default());
        let mut view = View::new(&screen, look, height, &mut progress);
        for key in typed("jvjc日本語\x1b\rtext\r?x/none\rnNGjvgcdu\t\t[b axXzwsGsw") {
            view.press(&key, &mut progress);
            view.fit(look, height, &progress.comments);
            let (rows, _) = view.render();
            assert_eq!(rows.len(), height);
            assert!(rows.iter().all(|row| console::measure_text_width(row) <= width), "{width}: {rows:?}");
        }
    }
}
