use xmd_actors::files::{FileChange, FileKind, FileVersion};
use xmd_actors::questions::Review;

use super::*;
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
fn press(view: &mut View, look: Look, keys: &str, comments: &mut Comments) -> Vec<String> {
    for key in [Key::Redraw].iter().chain(&typed(keys)) {
        assert_eq!(view.press(key, comments), Step::Stay, "{keys:?}");
        view.fit(look, HEIGHT, comments);
    }
    view.render().0
}

fn after(review: &Review, keys: &str) -> (Vec<String>, Comments) {
    let (screen, mut comments) = (Screen::of(review), Comments::default());
    (press(&mut View::new(&screen, LOOK, HEIGHT), LOOK, keys, &mut comments), comments)
}

fn under_the_cursor(rows: &[String]) -> &str {
    rows.iter().find_map(|row| row.strip_prefix('❯')).unwrap()
}

#[test]
fn keys_move_by_line_page_section_and_search() {
    for (keys, expected) in [
        ("jj\x1b[Bk", "Step 2 "),
        ("  b", "Step 9 "),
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
    let (review, mut comments) = (long_review(), Comments::default());
    let screen = Screen::of(&review);
    let mut view = View::new(&screen, LOOK, HEIGHT);
    let mut seen = view.render().0.concat();
    while view.press(&Key::Char(' '), &mut comments) == Step::Stay {
        seen += &view.render().0.concat();
    }
    assert!(review.draft.lines().all(|line| seen.contains(line)) && seen.contains("2 + two"));
}

#[test]
fn a_comment_stands_under_its_lines_and_can_be_changed_or_removed() {
    let review = long_review();
    let (rows, comments) = after(&review, "jvjcSwap\rc them\r");
    assert_eq!(rows[3], "     ┃ You, on lines 1-2 of the Plan: Swap them");
    assert!(comments.feedback("").starts_with("On lines 1-2 of the Plan:\n> Step 1 "));
    assert_eq!(after(&review, "jcOops\rc\x15\r").1.count(), 0);
    assert_eq!(after(&review, "jcNever mind\x1b").1.count(), 0);
    assert_eq!(after(&review, "\tjjcWhy?\r").1.feedback(""), "On the change to a.txt, at line 2:\n> +two\n\nWhy?");
}

#[test]
fn a_heading_and_the_last_draft_take_no_comment() {
    let mut review = long_review();
    assert!(after(&review, "c").0[HEIGHT - 1].starts_with("A comment is about lines"));
    review.can_revise = false;
    assert!(after(&review, "jc").0[HEIGHT - 1].contains("takes no comments"));
}

#[test]
fn a_resize_keeps_the_cursor_on_its_line() {
    let (review, mut comments) = (long_review(), Comments::default());
    let screen = Screen::of(&review);
    let mut view = View::new(&screen, LOOK, HEIGHT);
    press(&mut view, LOOK, "/step 50\r", &mut comments);
    let rows = press(&mut view, Look { width: 24, ..LOOK }, "", &mut comments);
    assert!(under_the_cursor(&rows).starts_with(" 50 │ Step 50"), "{rows:#?}");
}

#[test]
fn every_key_fills_every_window_exactly() {
    let review = long_review();
    let screen = Screen::of(&review);
    for (width, height) in [(1, 1), (2, 2), (5, 3), (20, 6), (200, 500)] {
        let (look, mut comments) = (Look { colour: true, width }, Comments::default());
        let mut view = View::new(&screen, look, height);
        for key in typed("jvjc日本語\x1b\rtext\r?x/none\rnNGjvgcdu\t\t[b a") {
            view.press(&key, &mut comments);
            view.fit(look, height, &comments);
            let (rows, _) = view.render();
            assert_eq!(rows.len(), height);
            assert!(rows.iter().all(|row| console::measure_text_width(row) <= width), "{width}: {rows:?}");
        }
    }
}
