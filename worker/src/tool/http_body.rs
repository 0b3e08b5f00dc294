//! The body of a request to an HTTP tool, with its files streamed into it.

use leasehold_base::fault::Fault;
use leasehold_definitions::http::{Field, HttpBody};
use reqwest::{
    Body, Request, RequestBuilder,
    header::{CONTENT_LENGTH, CONTENT_TYPE},
    multipart::{Form, Part},
};

use crate::work_item::WorkItem;

pub(super) fn unbuildable(problem: impl ToString) -> Fault {
    Fault::permanent("invalid_request", problem.to_string())
}

/// Also gives the headers that describe the body.
pub(super) async fn add(
    item: &WorkItem,
    request: Request,
    body: HttpBody,
) -> Result<(Request, Vec<(String, String)>), Fault> {
    let request = RequestBuilder::from_parts(item.worker.http.plain.clone(), request);
    let request = match body {
        HttpBody::Text(media_type, text) => request.header(CONTENT_TYPE, media_type).body(text),
        HttpBody::Raw(id) => {
            let file = Box::pin(item.file(id)).await?;
            let request = request.header(CONTENT_TYPE, &file.info.media_type).header(CONTENT_LENGTH, file.info.size);
            request.body(Body::wrap_stream(Box::pin(item.bytes_of(&file)).await?))
        }
        HttpBody::Multipart(fields) => request.multipart(Box::pin(form(item, fields)).await?),
    };
    let request = request.build().map_err(unbuildable)?;
    let headers = request
        .headers()
        .iter()
        .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()));
    let headers = headers.collect();
    Ok((request, headers))
}

async fn form(item: &WorkItem, fields: Vec<(String, Field)>) -> Result<Form, Fault> {
    let mut form = Form::new();
    for (name, field) in fields {
        let part = match field {
            Field::Text(text) => Ok(Part::text(text)),
            Field::Json(text) => Part::text(text).mime_str("application/json"),
            Field::File(id) => {
                let file = item.file(id).await?;
                let part = Part::stream_with_length(Body::wrap_stream(item.bytes_of(&file).await?), file.info.size);
                part.file_name(file.info.name).mime_str(&file.info.media_type)
            }
        };
        form = form.part(name, part.map_err(unbuildable)?);
    }
    Ok(form)
}
