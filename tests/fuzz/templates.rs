//! Templates with their rules, and the templates of URLs.

use leasehold_base::effort;
use leasehold_definitions::{http::HttpTool, template::Template};

use super::mutation::cases;
use crate::support::*;

const TEMPLATES: [&str; 6] = [
    "Pays ${{ args.cents / 100 }} to ${{ args.to }}.",
    "${{ {'a': {'b': args.lines[0].sku}} }}",
    "${{ args.lines.filter(it, it.count > 1).map(it, it.sku + '}}') }}",
    "${{ has(args.note) ? args.note : string(size(args.to)) }}",
    "${{ args.to.matches('^[a-z]+$') && args.cents % 7 in [1, 2u, 3.0] }}",
    "${{ timestamp('2026-01-01T00:00:00Z') + duration('90m') > timestamp(args.at) }}",
];

fn arguments() -> Value {
    json!({"cents": 1200, "to": "哪", "at": "2026-01-01T01:00:00Z", "lines": [{"sku": "a", "count": 2}]})
}

#[test]
fn a_template_is_refused_or_renders_or_says_why_not_and_never_reads_its_arguments_as_rules() {
    let (sound, mut rendered) = (arguments(), 0);
    let plain = Template::try_from(json!("<${{ args }}>")).unwrap();
    for mut case in cases(300) {
        let source = case.pick(&TEMPLATES);
        let (damaged, arguments) = (case.text(source), case.json(&sound));
        for (text, arguments) in [(source, &arguments), (&damaged, &sound)] {
            let Ok(template) = Template::try_from(json!(text)) else { continue };
            rendered += usize::from(effort::as_one_step(|| template.render(&[("args", arguments.into())])).is_ok());
        }
        assert_eq!(plain.render_text(&[("args", (&json!(damaged)).into())]), Ok(format!("<{damaged}>")));
    }
    assert!(rendered > 100, "only {rendered} were rendered");
}

#[test]
fn no_argument_changes_the_origin_or_the_depth_of_a_url() {
    let (sound, mut made) = ("https://shop.test:8443/orders/{id}/lines.{kind}?scope=own&q={q}", 0);
    for mut case in cases(600) {
        let url = if case.pick(&[true, false]) { sound.into() } else { case.text(sound) };
        let Ok(tool) = serde_json::from_value::<HttpTool>(json!({"url": url})) else { continue };
        let request = |arguments: &Value| tool.request(false, &[("args", arguments.into())]).ok();
        let plain = json!({"id": "7", "kind": "csv", "q": "x", "more": [1]});
        let Some((plain, odd)) = request(&plain).zip(request(&case.json(&plain))) else { continue };
        let shape = |url: &url::Url| (url.origin(), url.path_segments().map(Iterator::count), url.fragment().is_some());
        assert_eq!(shape(&odd.url), shape(&plain.url), "{url} gave {}", odd.url);
        made += 1;
    }
    assert!(made > 50, "only {made} were made");
}
