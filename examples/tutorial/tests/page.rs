//! The tutorial shows only code that is compiled here.

#[test]
fn every_block_of_the_page_is_part_of_a_compiled_file() {
    let files = [
        include_str!("../design/src/lib.rs"),
        include_str!("../src/main.rs"),
        include_str!("../prices.py"),
        include_str!("../design/prices.yaml"),
    ];
    let blocks = include_str!("../../../docs/tutorial.md").split("```").skip(1).step_by(2);
    let blocks = blocks.filter_map(|block| block.split_once('\n'));
    let code: Vec<_> = blocks.filter(|(language, _)| !["sh", "text"].contains(language)).collect();
    assert!(code.len() >= files.len());
    for (_, block) in code {
        // A later step adds a line to an earlier block.
        let is_in = |file: &&str| {
            let mut lines = file.lines();
            block.lines().all(|line| lines.any(|it| it == line))
        };
        assert!(files.iter().any(is_in), "{block}");
    }
}
