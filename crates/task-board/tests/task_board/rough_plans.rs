//! Plans whose markup is broken, whose titles repeat, or that hold more than tasks to do.

use task_board::{Outline, Task};

use crate::Demo;

fn import(demo: &Demo, plan: &str) -> Vec<Task> {
    demo.board().import(&Outline::parse(plan, "plan").unwrap()).unwrap().added
}

fn titles(demo: &Demo, plan: &str) -> String {
    import(demo, plan).into_iter().map(|task| task.title).collect::<Vec<_>>().join(" ")
}

#[test]
fn broken_markup_hides_no_task() {
    for plan in [
        "- [ ] A\n  ```md\n  ```sh\n  make\n  ```\n  ```\n- [ ] B",
        "- [ ] A\n  ```sh\n  make\n- [ ] B",
        "## Task 1: A\n```markdown\n```sh\nmake\n```\n```\n## Task 2: B",
        "- [ ] A\n<!-- to do\n- [ ] B",
        "---\nGoal: x\n- [ ] A\n---\n- [ ] B",
    ] {
        assert_eq!(import(&Demo::new(), plan).len(), 2, "{plan}");
    }
    let unclosed = Outline::parse("- [ ] A\n\n```sh\nmake\n\n- [ ] B", "plan").unwrap_err();
    assert!(unclosed.to_string().contains("plan:3: this code block is never closed"), "{unclosed}");
}

#[test]
fn importing_again_tells_tasks_of_like_titles_apart() {
    let demo = Demo::new();
    import(&demo, "## API\n- [ ] Test\n- [ ] Support C++\n- [ ] fix: login");
    let again = "## Web\n- [ ] Test\n  in a browser\n## API\n- [ ] Test\n- [ ] Support C#\n\
        - [ ] Support C++\n- [ ] fix: login\n- [ ] fix: logout";
    let added = import(&demo, again);
    assert_eq!(added[0].description.as_deref(), Some("in a browser"));
    assert_eq!(
        added.iter().map(|it| &it.title).collect::<Vec<_>>(),
        ["Test", "Support C#", "fix: logout"]
    );
    assert_eq!(titles(&demo, again), "");
    assert_eq!(titles(&demo, &again.replace("Web", "Site")), "");
}

#[test]
fn cancelled_work_is_left_out() {
    let markdown = "- [ ] ~~Drop it~~ (cancelled)\n  - [ ] Part\n- [ ] T2: ~~Gone~~\n- [ ] Keep";
    let json = r#"[{"id":"a","title":"Drop","status":"cancelled"},{"title":"Keep","after":"a"}]"#;
    for plan in [markdown, json] {
        let added = import(&Demo::new(), plan);
        assert!(
            matches!(&added[..], [only] if only.title == "Keep" && only.dependencies.is_empty())
        );
    }
}

#[test]
fn a_worker_is_told_all_that_the_plan_says_of_its_task() {
    let cases = [
        (
            r#"[{"id":"a","title":"A","prompt":"Do it","acceptance_criteria":["Fast"]}]"#,
            "Do it\n\nAcceptance criteria:\n- Fast",
        ),
        ("- [ ] Add login\n  - [ ] a: A", "Part of: Add login"),
        ("- [ ] a: A\nand more", "and more"),
        ("- [ ] b: B\n- [ ] a: A <!-- after: b -->", "### b: B"),
    ];
    for (plan, expected) in cases {
        let demo = Demo::new();
        import(&demo, plan);
        let briefing = demo.board().briefing(&"a".parse().unwrap()).unwrap().to_string();
        assert!(briefing.contains(expected), "{briefing}");
    }
}
