//! The import of OpenAPI documents.

use leasehold_definitions::{
    files::{draft::Draft, source::SourceFile},
    openapi::{Options, import},
};

use super::mutation::cases;
use crate::support::*;

#[test]
fn any_document_is_refused_or_gives_definitions_that_pass_the_check_with_no_write_below_r3() {
    let text = std::fs::read_to_string(repository_file("shared/definitions/src/openapi/shop.yaml")).unwrap();
    let file = |text| SourceFile { name: "a.yaml".into(), text };
    let (sound, mut tools) = (file(text.clone()).parse_large().unwrap(), 0);
    for mut case in cases(60) {
        let damaged =
            if case.pick(&[true, true, false]) { Ok(case.json(&sound)) } else { file(case.text(&text)).parse_large() };
        let imported = damaged.ok().and_then(|document| import(&document, &Options::default()).ok());
        let Some(imported) = imported.filter(|it| it.tools > 0) else { continue };
        let files = [file(imported.yaml)];
        let problems = Draft::read(&files).and_then(Draft::check_offline).err();
        assert!(problems.is_none(), "{problems:?}\n{}", files[0].text);
        let read = files[0].parse::<Value>().unwrap();
        let read = read["tools"].as_object().unwrap();
        assert_eq!(read.len(), imported.tools, "{}", files[0].text);
        assert!(read.values().all(|tool| tool["risk"] == "R3" || tool["http"]["method"] == "GET"), "{}", files[0].text);
        tools += read.len();
    }
    assert!(tools > 60, "only {tools} were imported");
}
