use serde_json::{Value, json};

use super::{Imported, Options, import, operation::snake_case};
use crate::{files::source::SourceFile, tool::Tool};

const SHOP: &str = include_str!("shop.yaml");

fn file(text: &str) -> SourceFile {
    SourceFile { name: "api.yaml".into(), text: text.into() }
}

fn imported(options: Options) -> Result<Imported, String> {
    import(&file(SHOP).parse_large().unwrap(), &options)
}

fn tools(options: Options) -> Value {
    file(&imported(options).unwrap().yaml).parse::<Value>().unwrap()["tools"].take()
}

/// The request that these arguments make, or why they are refused.
fn sent(name: &str, arguments: Value) -> Result<String, String> {
    let tool: Tool = serde_json::from_value(tools(Options::default())[name].take()).unwrap();
    tool.parameters().check(&arguments)?;
    let request = tool.http.unwrap().request(tool.risk.is_write(), &[("args", (&arguments).into())])?;
    let body = match request.body {
        Some(crate::http::HttpBody::Text(_, text)) => text,
        other => other.map(|body| format!("{body:?}")).unwrap_or_default(),
    };
    Ok(format!("{} {} {:?} {body}", request.method, request.url, request.headers))
}

#[test]
fn a_body_of_bytes_takes_a_file() {
    let api = "
openapi: 3.0.3
servers: [{url: 'https://shop.test'}]
paths:
  /scan:
    post:
      operationId: form
      requestBody:
        content:
          multipart/form-data:
            schema: {type: object, properties: {pages: {type: array, items: {type: string, format: binary}}}}
    put: {operationId: raw, requestBody: {content: {application/pdf: {}}}}
";
    let yaml = import(&file(api).parse_large().unwrap(), &Options::default()).unwrap().yaml;
    let tools = file(&yaml).parse::<Value>().unwrap()["tools"].take();
    let (form, raw) = (&tools["form"], &tools["raw"]);
    assert_eq!((&form["http"]["encoding"], &raw["http"]["encoding"]), (&json!("multipart"), &json!("raw")));
    assert_eq!(form["parameters"]["properties"]["pages"]["items"]["required"], json!(["$file"]));
    assert_eq!(raw["parameters"]["properties"]["file"]["required"], json!(["$file"]));
}

#[test]
fn each_argument_goes_where_the_file_says() {
    let at = "https://eu.shop.test/v1/users/a%2Fb/orders/7";
    let read = json!({"path_user": "a/b", "id": 7, "expand": ["x", "y"], "fields": "a,b"});
    assert_eq!(sent("get_order", read), Ok(format!("GET {at}?expand=x&expand=y&fields=a%2Cb [] ")));
    let write = json!({"path_user": "a/b", "path_id": 7, "dry_run": true, "If-Match": "v1", "id": "o", "cents": 1});
    let expected = format!(r#"PUT {at}?dry_run=true [("If-Match", "v1")] {{"id":"o","cents":1}}"#);
    assert_eq!(sent("orders_replace", write), Ok(expected));
    assert_eq!(
        sent("delete_users_user_orders_id", json!({"path_user": "a/b", "id": 7})),
        Ok(format!("DELETE {at} [] "))
    );
    assert_eq!(
        sent("bulk", json!({"body": [{"cents": 2}]})),
        Ok(r#"POST https://eu.shop.test/v1/bulk [] [{"cents":2}]"#.into())
    );
}

#[test]
fn schemas_keep_their_meaning_through_references_and_recursion() {
    let fits = |order: Value| sent("bulk", json!({"body": [{"cents": 1, "replaces": order}]})).is_ok();
    assert!(fits(json!({"cents": 1, "note": null})));
    assert!(!fits(json!({"cents": 0})) && !fits(json!({"note": "x"})) && !fits(json!({"cents": 1, "note": 5})));
    let with_header =
        |value| sent("orders_replace", json!({"path_user": "a", "path_id": 7, "cents": 1, "If-Match": value}));
    assert!(with_header("a\r\nHost: b").unwrap_err().contains("one line of text"));
}

#[test]
fn reads_are_r1_all_else_is_r3_and_credentials_are_secrets() {
    let tools = tools(Options::default());
    let (read, write) = (&tools["get_order"], &tools["orders_replace"]);
    assert_eq!(
        json!([read["risk"], write["risk"], write["approval"]]),
        json!(["R1", "R3", {"permission": "shop:approve"}])
    );
    assert_eq!(read["http"]["headers"], json!({"Authorization": {"env": "SHOP_TOKEN", "prefix": "Bearer "}}));
    let client = &write["http"]["headers"]["Authorization"]["oauth"];
    assert_eq!(json!([client["token_url"], client["scope"]]), json!(["https://eu.shop.test/token", "write read"]));
}

#[test]
fn whatever_cannot_be_expressed_is_named() {
    let Imported { tools, left_out, notes, .. } = imported(Options::default()).unwrap();
    assert_eq!((tools, left_out), (5, 3));
    assert_eq!(
        self::tools(Options::default()).to_string().matches(r#""encoding":"raw""#).count(),
        1,
        "the image's upload"
    );
    for cause in ["`session` is in \"cookie\"", "HEAD /users", "key into the URL", "outside this file"] {
        assert!(notes.iter().any(|note| note.contains(cause)), "{cause} is not in {notes:#?}");
    }
    assert!(import(&json!({"swagger": "2.0"}), &Options::default()).unwrap_err().contains("Swagger 2"));
}

#[test]
fn filters_add_up_and_one_that_matches_nothing_is_refused() {
    let options = Options {
        tags: vec!["orders".into()],
        operations: vec!["b*".into()],
        prefix: "s_".into(),
        ..Options::default()
    };
    assert_eq!(Vec::from_iter(tools(options).as_object().unwrap().keys()), ["s_get_order", "s_bulk"]);
    let misspelt = imported(Options { tags: vec!["Order".into()], ..Options::default() });
    assert_eq!(misspelt.unwrap_err(), "no operation has the tag `Order`; did you mean `Orders`?");
    assert_eq!(snake_case("GetHTTPHeaders/v2-Beta"), "get_http_headers_v2_beta");
}

#[test]
fn numbers_stay_numbers_and_a_stated_server_also_gives_the_tokens() {
    let yaml = imported(Options { base_url: Some("https://staging.test".into()), ..Options::default() }).unwrap().yaml;
    assert!(yaml.contains("exclusiveMinimum: 0\n") && yaml.contains("https://staging.test/token"), "{yaml}");
    let open = json!({"openapi": "3.1.0", "info": {"title": "GitHub v3"}, "servers": [{"url": "https://a.test"}],
        "paths": {"/": {"get": {"parameters": [{"name": "Api-Key", "in": "header"}]}}}});
    let Imported { yaml, notes, .. } =
        import(&open, &Options { bearer: Some("GH".into()), ..Options::default() }).unwrap();
    assert!(yaml.contains("env: GH") && yaml.contains("github:read") && notes[0].contains("credential"), "{yaml}");
}
