//! Real OpenAPI documents through `import` and `diff`.

use std::process::Command;

use serde_json::Value;

use crate::{data, toolwright};

pub fn document(file: &str) -> String {
    let unpacked =
        Command::new("gzip").arg("-dc").arg(data(&format!("openapi/{file}.gz"))).output();
    String::from_utf8(unpacked.unwrap().stdout).unwrap()
}

#[test]
#[ignore = "needs TOOLWRIGHT_DATA"]
fn nearly_every_operation_is_accepted_and_each_other_is_named() {
    let index = std::fs::read_to_string(data("openapi/index.tsv")).unwrap();
    let (mut all, mut accepted) = (0, 0);
    for row in index.lines().skip(1).map(|row| Vec::from_iter(row.split('\t'))) {
        let text = document(row[0].trim_end_matches(".gz"));
        let ran = toolwright(&["import", "x", "--openapi", "file"], &[("file", &text)]);
        let (tools, operations) =
            (ran.json()["tools"].as_array().unwrap().len(), row[4].parse::<usize>().unwrap());
        assert_eq!(tools + ran.stderr.matches("left out tool").count(), operations, "{}", row[0]);
        (all, accepted) = (all + operations, accepted + tools);
    }
    println!("{accepted} of {all} operations accepted");
    assert!(accepted * 100 >= all * 98);
}

fn breaks(old: &str, new: &str) -> Vec<String> {
    let files = [("old", &*document(old)), ("new", &*document(new))];
    let changes = toolwright(&["diff", "old", "new", "--json"], &files).json()["changes"].take();
    let breaking = changes.as_array().unwrap().iter().filter(|it| it["impact"] == "breaking");
    let line = |it: &Value| {
        format!("{}: {}", it["tool"].as_str().unwrap(), it["message"].as_str().unwrap())
    };
    breaking.map(line).collect()
}

#[test]
#[ignore = "needs TOOLWRIGHT_DATA"]
fn releases_of_real_services_get_the_verdicts_that_their_documents_bear_out() {
    let qdrant = breaks("qdrant-1.16.json", "qdrant-1.19.json").join("\n");
    assert!(
        qdrant.contains("search_points: the tool was removed") && qdrant.contains("wait_timeout")
    );
    assert!(!qdrant.contains("must_not` was removed"), "{qdrant}");
    let adyen = breaks("adyen-checkout-v71.yaml", "adyen-checkout-v72.yaml").join("\n");
    assert!(
        adyen.contains("post-cancels: argument `body/enhancedSchemeData` was removed"),
        "{adyen}"
    );
}
