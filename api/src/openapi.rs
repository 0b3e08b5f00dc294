//! The OpenAPI document, made from the routes and types themselves.

use utoipa::openapi::{
    self, Content, Ref, ResponseBuilder,
    security::{Http, HttpAuthScheme, SecurityScheme},
};

use crate::routes;

/// Any route under `/v1` may answer with these.
const PROBLEMS: [(&str, &str); 6] = [
    ("400", "The request cannot be read"),
    ("401", "The key is missing, unknown, expired or revoked"),
    ("403", "The user lacks a right"),
    ("404", "There is no such thing, or it is someone else's"),
    ("429", "A quota is used up, or there are too many requests or connections"),
    ("503", "The database is unavailable"),
];

/// And any that changes something, with these.
const CHANGE_PROBLEMS: [(&str, &str); 4] = [
    ("408", "The body did not arrive in time"),
    ("409", "The version or plan is stale, or the task or review is past that point"),
    ("413", "The body is over 1 MiB"),
    ("422", "The body is not valid"),
];

/// Each with its method and path.
pub(crate) fn operations() -> impl Iterator<Item = (&'static str, String, openapi::path::Operation)> {
    document().paths.paths.into_iter().flat_map(|(path, item)| {
        let methods =
            [("GET", item.get), ("POST", item.post), ("PUT", item.put), ("PATCH", item.patch), ("DELETE", item.delete)];
        methods.into_iter().filter_map(move |(method, operation)| Some((method, path.clone(), operation?)))
    })
}

pub fn document() -> openapi::OpenApi {
    let mut document = routes::all().into_openapi();
    let key = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("key", key);
    for (_, item) in document.paths.paths.iter_mut().filter(|(path, _)| path.starts_with("/v1/")) {
        let changes =
            [&mut item.post, &mut item.put, &mut item.delete].map(|operation| (operation, &CHANGE_PROBLEMS[..]));
        for (operation, more) in changes.into_iter().chain([(&mut item.get, &[][..])]) {
            let Some(operation) = operation else { continue };
            for (status, meaning) in PROBLEMS.iter().chain(more) {
                let content = Content::new(Some(Ref::from_schema_name("Problem")));
                let response =
                    ResponseBuilder::new().description(*meaning).content("application/problem+json", content);
                operation.responses.responses.insert((*status).into(), response.into());
            }
        }
    }
    document
}
